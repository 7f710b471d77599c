"""Blockers follow their text, whichever council, branch or pull request it turns up in."""

import pytest

from tests.support.linked_specs import FILES, SPEC_KIT
from tests.support.model_server import ToolUse
from tests.support.reviewing import BUGGY, FIX, FIXED, finding, finish_tasks, ruling, script

INDEX = "An inverted index in memory."


def blockers(run):
    return [found["title"] for verdict in run.document["verdicts"] for found in verdict["blocking_findings"]]


def test_a_plan_blocker_follows_its_spec_when_it_is_renumbered_and_then_linked(pipeline, project, model):
    pipeline.open()
    for name in ("spec.md", "plan.md", "tasks.md"):
        path = f"{SPEC_KIT}/{name}"
        project.write(path, FILES[path].replace("Add paging", "Add paging (FR-002)"))
    model.respond = script(logic_reviewer=[finding(quote=INDEX, path=f"{SPEC_KIT}/plan.md", title="Lost")])
    assert blockers(pipeline.push()) == ["Lost"]
    model.respond = script()
    project.git("mv", SPEC_KIT, "specs/002-search")
    assert blockers(pipeline.push()) == ["Lost"]

    assert project.run("epic", "link", "specs/002-search").code == 0
    plan = project.root / "specs/002-search/plan.md"
    assert blockers(pipeline.push()) == ["Lost"]
    plan.write_text(plan.read_text().replace(INDEX, "An index on disk."))
    model.respond = script(examiner=ruling("fixed", "An index on disk.", "specs/002-search/plan.md"))
    assert pipeline.push().code == 0


@pytest.fixture
def state(pipeline, project):
    """Of an epic that the pull request moves to VERIFY with its tasks undone."""
    path = f".harness/features/{project.sound_epic()}/state.json"
    project.edit_json(path, current_stage="EXECUTE")
    pipeline.open()
    project.edit_json(path, current_stage="VERIFY")
    return path


def test_reverting_an_early_move_keeps_only_the_findings_on_code(pipeline, project, model, state):
    spec = finding(quote="Customers see what an order costs", path=".harness/specs/sh-1-order-totals.md")
    model.respond = script(logic_reviewer=[finding(), spec | {"title": "Nothing shows the total yet"}])
    assert len(blockers(pipeline.push(shop=BUGGY))) == 4
    model.respond = script()
    project.git("restore", "--source", "main", state)
    reverted = pipeline.push()
    assert (reverted.councils, blockers(reverted)) == ([(None, "acceptance")], [finding()["title"]])
    model.respond = script(examiner=ruling("fixed", FIX))
    assert pipeline.push(shop=FIXED).code == 0


@pytest.mark.parametrize("move", ["nothing", "rename", "another file", "cherry-pick"])
def test_a_blocker_follows_its_text_into_a_new_pull_request(pipeline, project, model, blocked, move):
    faulty = project.git("rev-parse", "totals")
    project.git("switch", "--quiet", "--force-create", "totals", "main")
    if move == "cherry-pick":
        project.write("notes.txt", "Other work.\n")
        project.commit()
        project.git("cherry-pick", faulty)
    else:
        path = {"nothing": "shop.py", "rename": "store.py"}.get(move, "orders/totals.py")
        project.write(path, f"import os\n\n\n{BUGGY}" if move == "another file" else BUGGY)
    project.write("README.md", "# Shop, with totals\n")
    project.commit()
    model.respond = script(ruling("refuted", "def total(prices):"))
    assert blockers(pipeline.check(pull=pipeline.pull() | {"number": 8})) == [finding()["title"]]


def test_a_common_line_in_other_work_is_not_that_blocker(pipeline, project, model):
    model.respond = script(logic_reviewer=[finding(quote="return None")])
    pipeline.open()
    assert pipeline.push(shop="def total(prices):\n    return None\n").code == 1
    project.git("switch", "--quiet", "--force-create", "totals", "main")
    project.write("shop.py", "def coupon(order):\n    if not order:\n        return None\n    return 5\n")
    project.commit()
    model.respond = script()
    assert pipeline.check(pull=pipeline.pull() | {"number": 8}).code == 0


def test_a_job_that_a_push_overtakes_still_records_its_blocker(pipeline, project, model):
    pipeline.open()
    project.write("shop.py", BUGGY)
    project.commit()
    overtaken = pipeline.pull()
    project.write("README.md", "# Shop, with totals\n")
    project.commit()
    model.respond = script(logic_reviewer=[finding()])
    assert (pipeline.check(pull=overtaken).code, pipeline.forge.comments) == (1, [])
    model.respond = script()
    assert pipeline.check().code == 1


def test_reverting_a_finished_epic_is_an_ordinary_change(pipeline, project, model, state):
    project.write("shop.py", FIXED)
    project.commit()
    finish_tasks(project, "sh-1")
    project.edit_json(state, current_stage="DONE")
    assert pipeline.push().code == 0
    pipeline.squash()
    project.git("switch", "--quiet", "--force-create", "totals")
    project.git("revert", "--no-edit", "HEAD")
    run = pipeline.check()
    assert (run.code, run.councils) == (0, [(None, "acceptance")])


def test_the_merge_queue_asks_again_if_the_seats_looked_at_what_has_changed(pipeline, project, model):
    project.write("rates.txt", "20\n")
    pipeline.open()
    model.respond = lambda seen: None if seen.tool_results else ToolUse("read_file", {"path": "rates.txt"})
    assert pipeline.push(shop=FIXED).code == 0
    for path, is_asked in (("notes.txt", False), ("rates.txt", True)):
        with pipeline.meanwhile():
            project.write(path, "25\n")
        base, ref = project.git("rev-parse", "main"), "refs/heads/gh-readonly-queue/main/pr-7-0"
        merged = project.git("merge-tree", "--write-tree", "main", "totals")
        project.git("update-ref", ref, head := project.git("commit-tree", "-p", base, "-m", "Queue", merged))
        model.reset()
        run = pipeline.job(
            "merge_group", {"merge_group": {"base_sha": base, "head_sha": head, "head_ref": ref}}, ref
        )
        assert (run.code, bool(model.requests)) == (0, is_asked)


def test_an_override_of_the_plan_council_leaves_the_code_to_review(pipeline, project, model):
    pipeline.open()
    epic = project.sound_epic()
    project.edit_json(f".harness/features/{epic}/state.json", current_stage="PLAN")
    spec = finding(quote="Customers see what an order costs", path=f".harness/specs/{epic}.md")
    model.respond = script(logic_reviewer=[spec])
    assert pipeline.push().code == 1
    project.write("shop.py", BUGGY)
    project.commit()
    model.respond = script(logic_reviewer=[finding()])
    assert pipeline.check("override", "plan", epic, "--reason", "Seen", env={"GITHUB_ACTOR": "ana"}).code == 0
    assert [each["verdict"] for each in pipeline.check().document["verdicts"]] == ["GO", "OVERRIDDEN", "FAIL"]
