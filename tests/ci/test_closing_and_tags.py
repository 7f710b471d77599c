"""Closing an epic whose code is merged, and tagging it."""

import pytest

from tests.support.dossiers import blocks
from tests.support.jobs import commit
from tests.support.model_server import EMPTY_REVIEW, FAULTS
from tests.support.reviewing import (
    BUGGY,
    FIX,
    FIXED,
    finding,
    finish_tasks,
    open_with_finished_epic,
    revise_spec,
    ruling,
    script,
)

BROKEN = "def total(:\n"


@pytest.fixture
def closing(pipeline, project):
    """A pull request that only moves an epic past acceptance."""
    project.write(".harness/policy.toml", 'engine = "rules"\n')
    epic = project.sound_epic()
    state = f".harness/features/{epic}/state.json"
    project.edit_json(state, current_stage="EXECUTE", base_commit=project.commit())
    project.write("shop.py", FIXED)
    pipeline.open()
    project.edit_json(state, current_stage="BUILD")
    project.commit()
    return epic


def test_a_lock_file_does_not_displace_the_merged_work(pipeline, project, closing):
    project.write("uv.lock", "version = 2\n")
    project.commit()
    (verdict,) = pipeline.check().document["verdicts"]
    plain = pipeline.check("council", "acceptance", closing).document
    assert "shop.py" in [file["path"] for file in verdict["files"]]
    assert plain["digest"] == verdict["digest"]


def test_undoing_merged_work_is_reviewed_although_the_epics_change_does_not_show_it(
    pipeline, project, closing
):
    project.git("rm", "--quiet", "shop.py")
    project.write("CHANGELOG.md", "Totals.\n")
    accepted, reviewed = pipeline.push().document["verdicts"]
    assert ["shop.py" in [file["path"] for file in v["files"]] for v in (accepted, reviewed)] == [False, True]


def test_an_override_does_not_cover_code_that_lands_afterwards(pipeline, project, closing):
    assert pipeline.comment(f"/harness override {pipeline.pull()['head']['sha']} Read by hand").code == 0
    assert pipeline.check().outputs["verdict"] == "OVERRIDDEN"
    with pipeline.meanwhile():
        project.write("shop.py", BUGGY)
    project.git("rebase", "--quiet", "main")
    assert pipeline.check().outputs["verdict"] == "FAIL"


@pytest.mark.parametrize(("side", "code"), [("main", 0), ("totals", 1)])
def test_only_work_that_others_merge_may_join_a_receipt(pipeline, project, closing, side, code):
    finish_tasks(project, closing)
    project.commit()
    project.git("switch", "--quiet", side)
    project.write("shop_tax.py", "RATE = 20\n")
    project.commit()
    project.git("switch", "--quiet", "totals")
    project.git("rebase", "--quiet", "main")
    assert pipeline.check().code == code


def tag(project, name, **files):
    for stem, text in files.items():
        project.write(f"{stem}.py", text)
    commit = project.commit()
    project.git("tag", name)
    return commit


def test_a_refused_tag_hides_nothing_from_the_next_and_is_not_rerolled(pipeline, project, model):
    project.git("branch", "totals")
    released = tag(project, "v0", about="VERSION = 1\n")
    assert pipeline.pushed("refs/tags/v0").code == 0
    tag(project, "v1", shop=BUGGY)
    model.respond = script(logic_reviewer=[finding()])
    assert pipeline.pushed("refs/tags/v1").code == 1
    model.respond = script()
    assert pipeline.pushed("refs/tags/v1").code == 1
    tag(project, "backup")
    tag(project, "v2", about="VERSION = 2\n")
    (verdict,) = pipeline.pushed("refs/tags/v2").document["verdicts"]
    assert (verdict["verdict"], verdict["base"]) == ("FAIL", released)


def test_a_red_push_holds_the_default_branch_and_no_other_pull_request(pipeline, project, model):
    before = project.git("rev-parse", "main")
    project.write("shop.py", BUGGY)
    red = project.commit()
    model.respond = script(logic_reviewer=[finding()])
    assert pipeline.pushed("refs/heads/main", before).code == 1
    model.respond = script()
    pipeline.open()
    assert pipeline.push(shop=f"{BUGGY}\n\nTAX = 20\n").code == 0
    merged = pipeline.squash()
    assert pipeline.pushed("refs/heads/main", red).code == 1
    project.write("shop.py", FIXED)
    project.commit()
    model.respond = script(ruling("fixed", FIX))
    assert pipeline.pushed("refs/heads/main", merged).code == 0


def test_what_passed_in_a_pull_request_is_not_paid_for_again(pipeline, project, model):
    pipeline.open()
    assert pipeline.push(shop=FIXED).code == 0
    with pipeline.meanwhile():
        project.write("tax.py", "RATE = 20\n")
    pipeline.squash()
    project.git("tag", "v1")
    model.reset()
    assert pipeline.pushed("refs/tags/v1").code == 0
    assert [path for path, _ in blocks(model.requests[0].shared, "patch")] == ["tax.py"]


def test_a_loosening_that_was_pushed_holds_the_default_branch(pipeline, project, model):
    project.git("branch", "totals")
    before = project.git("rev-parse", "main")
    project.write(".harness/policy.toml", 'engine = "rules"\n')
    loosened = project.commit()
    assert pipeline.pushed("refs/heads/main", before).code == 5
    project.write("shop.py", BUGGY)
    project.commit()
    assert pipeline.pushed("refs/heads/main", loosened).code == 5


def test_a_hotfix_after_a_release_needs_no_new_receipts(pipeline, project, model):
    epic = project.sound_epic()
    project.edit_json(
        f".harness/features/{epic}/state.json", current_stage="DONE", base_commit=project.commit()
    )
    project.git("branch", "totals")
    project.write("shop.py", FIXED)
    project.commit()
    finish_tasks(project, epic)
    for name, text in (("v1", FIXED), ("v2", f"# In cents.\n{FIXED}")):
        tag(project, name, shop=text)
        payload = {"ref": f"refs/tags/{name}", "repository": {"default_branch": "main"}}
        run = pipeline.job("push", payload, payload["ref"], ["ci", "--strict", "--release", epic])
        assert run.code == 0, run.summary
    assert run.councils == [(epic, "release"), (None, "acceptance")]


def test_a_later_epic_does_not_hide_what_a_tag_was_refused_for(pipeline, project):
    project.write(".harness/policy.toml", 'engine = "rules"\n')
    project.git("branch", "totals")
    tag(project, "v0")
    refused = tag(project, "v1", tax=BROKEN)
    assert pipeline.pushed("refs/tags/v1").code == 1
    epic = project.sound_epic()
    project.edit_json(f".harness/features/{epic}/state.json", current_stage="DONE", base_commit=refused)
    project.write("shop.py", FIXED)
    project.commit()
    finish_tasks(project, epic)
    tag(project, "v2")
    verdicts = pipeline.pushed("refs/tags/v2").document["verdicts"]
    assert [verdict["verdict"] for verdict in verdicts] == ["PASS", "NOT_READY", "FAIL"]


def test_a_tag_sits_acceptance_again_once_the_risk_is_raised(pipeline, project, model):
    epic = project.sound_epic()
    state = f".harness/features/{epic}/state.json"
    project.edit_json(state, current_stage="DONE", base_commit=project.commit())
    project.git("branch", "totals")
    project.write("shop.py", FIXED)
    project.commit()
    finish_tasks(project, epic)
    assert project.run("council", "acceptance", epic).code == 0
    project.git("remote", "add", "origin", str(project.root))
    assert project.run("ledger", "push").code == 0
    project.edit_json(state, risk_level="high")
    tag(project, "v1")
    run = pipeline.pushed("refs/tags/v1")
    assert (run.code, run.councils) == (0, [(epic, "acceptance"), (epic, "release")])


@pytest.fixture
def done(pipeline, project, model):
    """A pull request that takes an epic to DONE."""
    epic = open_with_finished_epic(pipeline, BUGGY, "DONE")
    project.commit()
    return epic


def test_an_override_in_a_comment_releases_no_epic_unread(pipeline, project, model, done):
    model.respond = lambda seen: FAULTS["refusal"]
    assert pipeline.check().code != 0
    assert pipeline.comment("/harness override An outage").code == 0
    assert pipeline.check().code == 0
    project.git("tag", "v1", pipeline.squash())
    model.respond = script(logic_reviewer=[finding()])
    assert pipeline.pushed("refs/tags/v1").code == 1


def test_a_tag_that_strict_refuses_does_not_count_as_released(pipeline, project, model, done):
    criteria = [
        {"id": "FR-01", "status": "met", "path": "shop.py", "quote": "def total(prices):"},
        {"id": "FR-02", "status": "unverifiable", "path": "", "quote": ""},
    ]
    model.respond = script(runtime_auditor={"summary": "", "findings": [], "criteria": criteria})
    before = project.git("rev-parse", "main")
    pipeline.squash()
    assert pipeline.pushed("refs/heads/main", before).code == 0
    for name in ("v1", "v2"):
        project.write("README.md", f"# The shop, {name}\n")
        project.git("tag", name, project.commit())
        payload = {"ref": f"refs/tags/{name}", "repository": {"default_branch": "main"}}
        assert pipeline.job("push", payload, payload["ref"], ["ci", "--strict"]).code == 3


def test_a_tag_judges_the_criteria_again_once_what_met_them_is_edited(pipeline, project, model):
    criteria = [{"id": name, "status": "met", "path": "shop.py", "quote": FIX} for name in ("FR-01", "FR-02")]
    model.respond = script(runtime_auditor=EMPTY_REVIEW | {"criteria": criteria})
    epic = open_with_finished_epic(pipeline, FIXED, "VERIFY")
    assert pipeline.push().code == 0
    pipeline.squash()
    project.git("tag", "v2", commit(project, shop=FIXED.replace(FIX, "    return 0")))
    run = pipeline.pushed("refs/tags/v2", "0" * 40)
    assert (run.code, run.councils[0][0]) == (1, epic)


@pytest.mark.parametrize("name", ["v1", "refs/tags/v1"])
def test_a_first_tags_base_may_be_a_tag_that_the_checkout_lacks(pipeline, project, model, name):
    project.git("tag", "--annotate", "--message", "Old", "v1", commit(project, shop=BUGGY))
    project.git("tag", "v2", commit(project, tax="RATE = 20\n"))
    payload = {"ref": "refs/tags/v2", "before": "0" * 40, "repository": {"default_branch": "main"}}
    run = pipeline.job("push", payload, "refs/tags/v2", ("ci", "--base", name))
    assert (run.code, [file["path"] for file in run.document["verdicts"][0]["files"]]) == (0, ["tax.py"])


def weaken_a_criterion(project, epic):
    spec = project.root / f".harness/specs/{epic}.md"
    spec.write_text(spec.read_text().replace("has a total of 0", "has any total"))
    return project.commit()


@pytest.fixture
def landed(pipeline, project, model):
    """An epic that is done on `main`, since the last tag."""
    project.git("branch", "totals")
    tag(project, "v0", about="VERSION = 1\n")
    assert pipeline.pushed("refs/tags/v0").code == 0
    project.git("branch", "--delete", "totals")
    epic = open_with_finished_epic(pipeline, FIXED, "DONE")
    project.commit()
    assert pipeline.check("council", "plan", epic).code == 0
    assert pipeline.check().code == 0
    pipeline.squash()
    return epic


@pytest.mark.parametrize(("is_shipped", "code"), [(False, 5), (True, 0)])
def test_the_criteria_of_a_done_epic_bind_until_a_tag_ships_it(pipeline, project, landed, is_shipped, code):
    if is_shipped:
        project.git("tag", "v1")
        assert pipeline.pushed("refs/tags/v1").code == 0
    project.git("switch", "--quiet", "-C", "totals")
    weaken_a_criterion(project, landed)
    assert pipeline.check().code == code


def test_a_tag_waits_for_a_person_to_approve_a_reworded_criterion(pipeline, project, landed):
    project.git("tag", "v1", weaken_a_criterion(project, landed))
    assert pipeline.pushed("refs/tags/v1").code == 5
    project.git("remote", "add", "origin", str(project.root))
    assert project.run("approve", "--reason", "Out of scope").code == 0
    assert project.run("ledger", "push").code == 0
    assert pipeline.pushed("refs/tags/v1").code == 0


def test_a_failing_plan_holds_the_tag(pipeline, project, model, landed):
    before = project.git("rev-parse", "main")
    revise_spec(project, landed, "Totals are free.")
    project.git("tag", "v1", project.commit())
    model.respond = script(
        logic_reviewer=[finding(quote="Totals are free.", path=f".harness/specs/{landed}.md")]
    )
    assert pipeline.pushed("refs/heads/main", before).code == 1
    model.respond = script()
    run = pipeline.pushed("refs/tags/v1")
    assert (run.code, run.councils[0]) == (1, (landed, "plan"))
