"""Work that has failed acceptance, and is then taken out of it."""

import pytest

from tests.support.model_server import EMPTY_REVIEW
from tests.support.reviewing import (
    FIXED,
    finish_tasks,
    open_with_finished_epic,
    revise_spec,
    ruling,
    script,
    start_change,
)


@pytest.fixture
def move(pipeline, project, model):
    """A pull request has failed on FR-02. This moves its epic."""
    epic = open_with_finished_epic(pipeline, FIXED, "VERIFY")
    state = f".harness/features/{epic}/state.json"
    criteria = [
        {"id": "FR-01", "status": "met", "path": "shop.py", "quote": "return sum(prices)"},
        {"id": "FR-02", "status": "unmet", "path": "", "quote": ""},
    ]
    model.respond = script(runtime_auditor={"summary": "", "findings": [], "criteria": criteria})
    assert pipeline.push().code == 1
    model.respond = script()
    return lambda stage: project.edit_json(state, current_stage=stage)


def test_it_waits_for_a_person_even_once_it_is_edited(pipeline, move):
    move("EXECUTE")
    run = pipeline.push(shop=FIXED.replace("(prices", "(\n    prices") + "\n\nRATE = 20\n")
    assert (run.code, "FR-02" in run.summary) == (5, True)
    assert pipeline.check(pull=pipeline.pull() | {"number": 8}).code == 5
    assert pipeline.comment("/harness approve The rest follows next week").code == 0
    assert pipeline.check().code == 0


def test_a_laptops_run_does_not_settle_what_a_job_found_unmet(pipeline, project, move):
    project.git("remote", "add", "origin", str(project.root))
    project.write(".harness/policy.toml", 'engine = "rules"\n')
    assert [
        project.run(*words).code for words in (("council", "acceptance", "sh-1"), ("ledger", "push"))
    ] == [1, 0]
    (project.root / ".harness/policy.toml").unlink()
    move("EXECUTE")
    assert pipeline.push().code == 5


def test_other_work_in_the_same_file_is_not_held_up(pipeline, project, move):
    move("EXECUTE")
    project.write("shop.py", "def tax(price):\n    return price // 5\n")
    project.commit()
    assert pipeline.check(pull=pipeline.pull() | {"number": 8}).code == 0


def test_a_pass_on_work_that_is_not_merged_does_not_free_a_tag(pipeline, project, model, move):
    project.git("branch", "--force", "main")
    project.git("tag", "v1")
    project.write("shop.py", FIXED + "\n\nEMPTY = 0\n")
    project.commit()
    tasks = [path.stem for path in (project.root / ".harness/tasks").iterdir()]
    for task in tasks:
        project.run("receipt", "record", task, "--", "true")
    criteria = [{"id": f"FR-0{n}", "status": "met", "path": "shop.py", "quote": "EMPTY = 0"} for n in (1, 2)]
    model.respond = script(
        ruling("fixed", "EMPTY = 0"), runtime_auditor=EMPTY_REVIEW | {"criteria": criteria}
    )
    assert pipeline.push().code == 0
    assert pipeline.pushed("refs/tags/v1").code == 1


def test_a_line_added_to_the_spec_does_not_meet_a_criterion(pipeline, project, model, move):
    (spec,) = (project.root / ".harness/specs").iterdir()
    excuse = "Empty orders are for a later release."
    spec.write_text(f"{spec.read_text()}\n## Out of scope\n\n{excuse}\n")
    model.respond = script(ruling("refuted", excuse, f".harness/specs/{spec.name}"))
    assert pipeline.push().code == 1


def test_it_goes_back_to_acceptance_although_it_no_longer_touches_the_epic(pipeline, project, move):
    with pipeline.meanwhile():
        project.git("checkout", "totals", "--", ".harness")
    project.git("rebase", "--quiet", "main")
    run = pipeline.check()
    assert (run.code, run.councils[0][0]) == (1, "sh-1-order-totals")


def test_the_hooks_notice_too(pipeline, project, move):
    project.git("update-ref", "refs/remotes/origin/harness-ledger", "harness-ledger")
    move("EXECUTE")
    assert project.run("hook", "pre-push", input=f"HEAD {project.commit()} refs/heads/totals 0\n").code == 5


def test_a_line_of_the_spec_wins_no_dispute_over_a_criterion(pipeline, project, model, move):
    (spec,) = (project.root / ".harness/specs").iterdir()
    name = pipeline.check().document["verdicts"][0]["blocking_findings"][0]["id"]
    goal = "Customers see what an order costs before they pay."
    model.respond = script(ruling("refuted", goal, f".harness/specs/{spec.name}"))
    pipeline.comment(f"/harness dispute {name} The goal does not ask for it")
    assert goal in model.requests[-1].text
    assert pipeline.check().code == 1


def test_a_round_without_the_criterion_does_not_free_the_work(pipeline, project, model, move):
    (spec,) = (project.root / ".harness/specs").iterdir()
    whole = spec.read_text()
    spec.write_text("".join(line for line in whole.splitlines(keepends=True) if "FR-02" not in line))
    assert pipeline.push(shop=FIXED + "\n\nRATE = 20\n").code
    spec.write_text(whole)
    move("PLAN")
    assert pipeline.push().code == 5


def test_it_goes_back_to_acceptance_although_its_epic_is_done(pipeline, project, move):
    with pipeline.meanwhile():
        project.git("checkout", "totals", "--", ".harness")
        move("DONE")
    project.git("rebase", "--quiet", "--strategy-option=ours", "main")
    project.run("receipt", "record", "sh-1.1", "--", "true")
    run = pipeline.push()
    assert (run.code, run.councils[0][0]) == (1, "sh-1-order-totals")


def test_a_commit_that_holds_it_is_not_attested(project, move):
    project.git("update-ref", "refs/remotes/origin/harness-ledger", "harness-ledger")
    assert [project.run(command, "--head", "HEAD").code for command in ("review", "attest")] == [0, 4]


def test_it_is_judged_again_although_its_code_has_been_merged(pipeline, project, model, move):
    with pipeline.meanwhile():
        project.git("checkout", "totals", "--", "shop.py")
    project.git("rebase", "--quiet", "main")
    assert pipeline.check().code == 1


def test_a_tag_that_holds_it_is_not_attested_after_a_squash(pipeline, project, move):
    project.git("update-ref", "refs/remotes/origin/harness-ledger", "harness-ledger")
    project.git("tag", "v1", pipeline.squash())
    assert [project.run(command, "--head", "v1").code for command in ("review", "attest")] == [0, 1]


def test_an_override_does_not_free_later_commits(pipeline, move):
    assert pipeline.comment("/harness override Seen").code == 0
    assert pipeline.check().code == 0
    move("EXECUTE")
    assert pipeline.push(tax="RATE = 20\n").code == 5


RECEIPT = ".harness/features/sh-1-order-totals/receipts/sh-1.1.json"
CHECK = ("receipt", "record", "sh-1.1", "--", "test", "!", "-e", "tax.py")


def test_a_command_that_failed_a_drafts_job_cannot_be_replaced(pipeline, project, model):
    open_with_finished_epic(pipeline, FIXED, "VERIFY")
    assert project.run("receipt", "record", "sh-1.1", "--", "false").code == 1
    project.commit()
    assert pipeline.check(pull=pipeline.pull() | {"draft": True}).code == 1
    finish_tasks(project, "sh-1")
    assert pipeline.push().code == 5


def test_a_commands_older_receipt_does_not_answer_for_its_failure(pipeline, project, model):
    open_with_finished_epic(pipeline, FIXED, "VERIFY")
    assert project.run(*CHECK).code == 0
    project.edit_json(RECEIPT, timestamp="2020-01-01T00:00:00Z")
    project.commit()
    with pipeline.meanwhile():
        project.write("tax.py", "RATE = 20\n")
    project.git("merge", "--quiet", "--no-edit", "main")
    assert project.run(*CHECK).code == 1
    assert pipeline.push().code == 1
    project.git("revert", "--no-edit", "HEAD")
    assert [pipeline.check().code, pipeline.check().code] == [5, 5]
    project.git("rm", "--quiet", "tax.py")
    project.commit()
    assert project.run(*CHECK).code == 0
    project.run("receipt", "record", "sh-1.2", "--", "true")
    assert pipeline.push().code == 0


def test_throwing_away_the_edit_that_broke_a_criterion_mends_it(project, model):
    def accept(status, *rulings):
        criteria = [
            {"id": name, "status": said, "path": "shop.py", "quote": "def total(prices):"}
            for name, said in (("FR-01", "met"), ("FR-02", status))
        ]
        model.respond = script(*rulings, runtime_auditor=EMPTY_REVIEW | {"criteria": criteria})
        finish_tasks(project, epic)
        return project.run("council", "acceptance", epic).code

    epic = project.sound_epic()
    state = f".harness/features/{epic}/state.json"
    project.edit_json(state, current_stage="VERIFY", base_commit=project.commit())
    start_change(project, FIXED)
    project.commit()
    project.write("shop.py", f"{FIXED}\n\ndef empty_order():\n    raise ValueError\n")
    assert accept("unmet") == 1
    assert accept("met", ruling("fixed", "def total(prices):")) == 1
    project.git("restore", "shop.py")
    assert accept("met", ruling("fixed", "def total(prices):")) == 0
    project.commit()
    assert [project.run(name, "--head", "HEAD").code for name in ("review", "attest")] == [0, 0]


@pytest.fixture
def failed_elsewhere(pipeline, project, model):
    """The epic's receipt passed on `main`, and then failed in a pull request that is left open."""
    open_with_finished_epic(pipeline, FIXED, "VERIFY")
    assert project.run(*CHECK).code == 0
    project.edit_json(RECEIPT, timestamp="2020-01-01T00:00:00Z")
    project.git("branch", "--force", "main", project.commit())
    project.write("tax.py", "RATE = 20\n")
    project.commit()
    assert project.run(*CHECK).code == 1
    assert pipeline.push().code == 1
    project.git("switch", "--quiet", "--force-create", "totals", "main")


def test_a_failure_on_another_branch_does_not_outdate_a_receipt(pipeline, project, failed_elsewhere):
    project.write(RECEIPT, (project.root / RECEIPT).read_text() + "\n")
    project.write("about.py", "VERSION = 1\n")
    project.commit()
    verdicts = pipeline.check(pull=pipeline.pull() | {"number": 8}).document["verdicts"]
    assert [each["unapproved"] for each in verdicts if each["epic_id"]] == [[]]


def test_a_plan_does_not_answer_for_a_failed_command(pipeline, project, failed_elsewhere):
    (project.root / RECEIPT).unlink()
    project.edit_json(".harness/features/sh-1-order-totals/state.json", current_stage="EXECUTE")
    revise_spec(project, "sh-1-order-totals", "Prices include tax.")
    project.commit()
    run = pipeline.check(pull=pipeline.pull() | {"number": 8})
    assert (run.code, run.document["verdicts"][0]["council_type"]) == (0, "plan_council")


def test_what_one_seat_found_unmet_is_not_left_behind(pipeline, project, model):
    epic = open_with_finished_epic(pipeline, FIXED, "VERIFY")
    project.commit()
    criteria = [{"id": "FR-02", "status": "unmet", "path": "", "quote": ""}]
    model.respond = script(runtime_auditor=EMPTY_REVIEW | {"criteria": criteria})
    assert project.run("council", "acceptance", epic, "--only", "runtime-auditor").code == 1
    project.git("remote", "add", "origin", str(project.root))
    assert project.run("ledger", "push").code == 0
    project.edit_json(f".harness/features/{epic}/state.json", current_stage="EXECUTE")
    model.respond = script()
    assert pipeline.push().code == 5
