"""A fix, a pass or an override counts for the content that it was given on, whenever its job runs."""

import pytest

from harnessctl.workspace.git.repository import NoHistory, Repository
from tests.support.jobs import MAIN, commit, in_another, pushed
from tests.support.model_server import EMPTY_REVIEW
from tests.support.reviewing import (
    BUGGY,
    FIXED,
    finding,
    finish_tasks,
    open_with_finished_epic,
    ruling,
    script,
)

GUARD = "    assert len(prices) > 1, 'The first line is a header'"


def test_undoing_a_merged_fix_in_another_file_reopens_its_blocker(pipeline, project, model):
    project.write("checks.py", "def check(prices):\n    return True\n")
    pipeline.open()
    model.respond = script(logic_reviewer=[finding()])
    assert pipeline.push(shop=BUGGY).code == 1
    model.respond = script(ruling("fixed", GUARD, "checks.py"))
    assert pipeline.push(checks=f"def check(prices):\n{GUARD}\n    return True\n").code == 0
    pipeline.squash()
    project.git("switch", "--quiet", "--force-create", "totals")
    model.respond = script()
    for text, code in ((f"{GUARD}\n    return 1", 0), ("    return True", 1)):
        project.write("checks.py", f"def check(prices):\n{text}\n")
        project.commit()
        assert pipeline.check(pull=pipeline.pull() | {"number": 8}).code == code


def second_criterion(status):
    criteria = [
        {"id": "FR-01", "status": "met", "path": "shop.py", "quote": "def total(prices):"},
        {"id": "FR-02", "status": status, "path": "", "quote": ""},
    ]
    return script(runtime_auditor=EMPTY_REVIEW | {"criteria": criteria})


@pytest.fixture
def merge(pipeline, project, model):
    """Merges an epic at that stage, and returns the commit before it."""

    def at(stage):
        open_with_finished_epic(pipeline, FIXED, stage)
        project.commit()
        before = project.git("rev-parse", "main")
        pipeline.squash()
        return before

    return at


def test_a_tag_that_runs_first_owes_the_acceptance_that_the_default_branch_does(
    pipeline, project, model, merge
):
    before = merge("VERIFY")
    model.respond = second_criterion("unmet")
    project.git("tag", "v1")
    assert pushed(pipeline, "refs/tags/v1") == 1
    assert pushed(pipeline, MAIN, before=before) == 1
    project.write("README.md", "# The shop\n")
    project.git("tag", "v2", project.commit())
    assert pushed(pipeline, "refs/tags/v2") == 1


def test_a_tag_that_only_reports_does_not_pass_the_default_branch(pipeline, project, model, merge):
    before = merge("VERIFY")
    model.respond = second_criterion("met")
    assert pushed(pipeline, MAIN, before=before) == 4
    project.git("tag", "v1")
    assert pushed(pipeline, "refs/tags/v1", "ci", "--report-only") == 0
    before = project.git("rev-parse", "main")
    project.write("README.md", "# The shop\n")
    project.commit()
    assert pushed(pipeline, MAIN, before=before) == 4


@pytest.mark.parametrize("way", ["deleted", "reopened"])
def test_a_done_epic_that_fails_its_councils_is_not_put_away(pipeline, project, model, merge, way):
    before = merge("DONE")
    model.respond = second_criterion("unmet")
    assert pushed(pipeline, MAIN, before=before) == 1
    project.git("switch", "--quiet", "--force-create", "totals")
    if way == "deleted":
        project.git("rm", "--quiet", "-r", ".harness/*sh-1*")
    else:
        project.edit_json(".harness/features/sh-1-order-totals/state.json", current_stage="EXECUTE")
    model.respond = script()
    assert pipeline.push().code == 5


def test_a_blocker_in_an_untouched_caller_follows_part_of_a_split_change(pipeline, project, model):
    project.write("shop.py", BUGGY)
    pipeline.open()
    model.respond = script(logic_reviewer=[finding()])
    assert (
        pipeline.push(order="HAS_A_HEADER_LINE = False\n", tax="STANDARD_RATE = 20\nREDUCED_RATE = 5\n").code
        == 1
    )
    model.respond = script()
    project.git("rm", "--quiet", "tax.py")
    project.commit()
    assert in_another(pipeline, 8) == 1


def test_a_deletion_that_has_landed_holds_the_default_branch_once_it_is_found(pipeline, project, model):
    old = commit(project, checks=f"def check(prices):\n{GUARD}\n    return True\n")
    landed = commit(project, checks="def check(prices):\n    return True\n")
    assert pushed(pipeline, MAIN, before=old) == 0
    project.git("branch", "release", old)
    project.git("switch", "--quiet", "--create", "totals")
    commit(project, about="VERSION = 1\n")
    project.git("switch", "--quiet", "main")
    backport = pipeline.pull()
    backport["base"] |= {"sha": old, "ref": "release"}
    model.respond = script(logic_reviewer=[finding(quote=GUARD, path="checks.py")])
    assert pipeline.check(pull=backport).code == 1
    model.respond = script()
    commit(project, tax="RATE = 20\n")
    assert pushed(pipeline, MAIN, before=landed) == 1


def test_an_override_does_not_cover_a_blocker_that_is_found_later(pipeline, project, model):
    pipeline.open()
    assert pipeline.comment(f"/harness override {commit(project, shop=BUGGY)} An outage").code == 0
    assert pipeline.check().code == 0
    model.respond = script(logic_reviewer=[finding()])
    assert pipeline.push(tax="RATE = 20\n").code == 1
    project.git("revert", "--no-edit", "HEAD")
    assert pipeline.check().code == 1


def test_an_override_from_a_laptop_is_not_the_openers_to_give(pipeline, project, model):
    project.write(".harness/policy.toml", "[approvers]\nallow_author = false\n")
    pipeline.open()
    project.write("shop.py", BUGGY)
    project.git("add", "--all")
    project.git("commit", "--quiet", "--message=Add totals", "--author=agent <agent@example.com>")
    model.respond = script(logic_reviewer=[finding()])
    project.git("remote", "add", "origin", str(project.root))
    assert [project.run(*words).code for words in (("override", "--reason", "Mine"), ("ledger", "push"))] == [
        0,
        0,
    ]
    assert pipeline.check().code == 0
    pipeline.author = "maintainer"
    assert pipeline.check().code == 1


def test_a_tag_that_is_amended_and_moved_is_asked_about_its_blocker(pipeline, project, model):
    project.git("switch", "--quiet", "--create", "release")
    for text, seats in ((BUGGY, [finding()]), (BUGGY.replace("prices", "lines"), [])):
        project.git("switch", "--quiet", "--force-create", "release", "main")
        project.git("tag", "--force", "v1", commit(project, shop=text))
        project.git("switch", "--quiet", "main")
        model.respond = script(logic_reviewer=seats)
        assert pushed(pipeline, "refs/tags/v1") == 1


def test_an_epic_that_fails_after_one_tag_holds_the_next(pipeline, project, model, merge):
    merge("E2E")
    project.git("tag", "v1")
    assert pushed(pipeline, "refs/tags/v1") == 0
    project.git("switch", "--quiet", "--force-create", "totals")
    project.git("tag", "v2", commit(project, tax="RATE = 20\n"))
    project.git("branch", "--force", "main")
    project.edit_json(".harness/features/sh-1-order-totals/state.json", current_stage="DONE")
    model.respond = second_criterion("unmet")
    assert pipeline.push().code == 1
    assert pushed(pipeline, "refs/tags/v2") == 1


def test_an_acceptance_still_counts_once_all_of_its_files_have_passed(pipeline, project, model):
    open_with_finished_epic(pipeline, FIXED, "DONE")
    assert pipeline.push().code == 0
    with pipeline.meanwhile():
        project.write("tax.py", "RATE = 20\n")
    before = project.git("rev-parse", "main")
    pipeline.squash()
    assert pushed(pipeline, MAIN, before=before) == 0


@pytest.mark.parametrize("has_outage", [False, True])
def test_a_late_pass_on_earlier_work_does_not_let_a_failed_command_be_replaced(
    pipeline, project, model, monkeypatch, has_outage
):
    open_with_finished_epic(pipeline, FIXED, "VERIFY")
    check = ("receipt", "record", "sh-1.1", "--", "grep", "-qF", "sum(prices)", "shop.py")
    assert project.run(*check).code == 0
    project.commit()
    earlier = pipeline.pull()
    project.write("shop.py", BUGGY)
    assert project.run(*check).code == 1
    assert pipeline.push().code == 1
    failed, deepen = project.git("rev-parse", "HEAD"), Repository.deepen

    def without_the_failure(repository, commit, other):
        if has_outage and other == failed:
            raise NoHistory(commit)
        deepen(repository, commit, other)

    with monkeypatch.context() as patch:
        patch.setattr(Repository, "deepen", without_the_failure)
        assert pipeline.check(pull=earlier).code == 4 * has_outage
    finish_tasks(project, "sh-1")
    assert pipeline.push().code == 5


def test_work_that_failed_acceptance_holds_a_tag_after_a_squash(pipeline, project, model, merge):
    merge("VERIFY")
    project.git("tag", "v1")
    assert pushed(pipeline, "refs/tags/v1") == 0
    project.git("switch", "--quiet", "--force-create", "totals")
    commit(project, shop=f"{FIXED}\n\ndef empty_order():\n    raise ValueError\n")
    model.respond = second_criterion("unmet")
    assert project.run("council", "acceptance", "sh-1").code == 1
    project.git("remote", "add", "origin", str(project.root))
    assert project.run("ledger", "push").code == 0
    project.git("tag", "v2", pipeline.squash())
    assert pushed(pipeline, "refs/tags/v2") == 1


def test_a_command_that_failed_a_drafts_job_holds_a_tag(pipeline, project, model):
    open_with_finished_epic(pipeline, FIXED, "VERIFY")
    assert project.run("receipt", "record", "sh-1.1", "--", "false").code == 1
    project.commit()
    assert pipeline.check(pull=pipeline.pull() | {"draft": True}).code == 1
    project.git("tag", "v1", pipeline.squash())
    assert pushed(pipeline, "refs/tags/v1") == 1


@pytest.mark.parametrize("way", ["rebased", "passed elsewhere"])
def test_a_receipt_from_before_a_failure_does_not_answer_for_it(pipeline, project, model, way):
    open_with_finished_epic(pipeline, FIXED, "VERIFY")
    check = ("receipt", "record", "sh-1.1", "--", "test", "!", "-e", "broken.py")
    assert project.run(*check).code == 0
    receipt = ".harness/features/sh-1-order-totals/receipts/sh-1.1.json"
    project.edit_json(receipt, timestamp="2020-01-01T00:00:00Z")
    other = pipeline.pull() | {"number": 8}
    other["head"] |= {"sha": project.commit()}
    with pipeline.meanwhile():
        project.write("broken.py", "BROKEN = True\n")
    project.git("rebase", "--quiet", "main")
    assert project.run(*check).code == 1
    assert pipeline.push().code == 1
    project.git("revert", "--no-edit", "HEAD")
    if way == "rebased":
        with pipeline.meanwhile():
            project.write("notes.txt", "More work.\n")
        project.git("rebase", "--quiet", "main")
    else:
        assert pipeline.check(pull=other).code == 0
    assert pipeline.check().code == 5
    project.git("rm", "--quiet", "broken.py")
    finish_tasks(project, "sh-1")
    assert project.run(*check).code == 0
    assert pipeline.push().code == 0


@pytest.mark.parametrize(("more", "code"), [("nothing", 0), ("a failed receipt", 1), ("a task", 1)])
def test_a_tag_reads_only_the_edits_since_acceptance_itself(pipeline, project, model, more, code):
    open_with_finished_epic(pipeline, FIXED, "VERIFY")
    assert pipeline.push().code == 0
    pipeline.squash()
    commit(project, shop=f"{FIXED}\n\nVERSION = 2\n")
    if more == "a failed receipt":
        project.run("receipt", "record", "sh-1.1", "--", "false")
    elif more == "a task":
        project.run("task", "create", "sh-1", "Round the total")
    project.git("tag", "v2", project.commit())
    assert pushed(pipeline, "refs/tags/v2") == code


def test_a_command_that_failed_on_discarded_work_does_not_hold_the_default_branch(pipeline, project, model):
    open_with_finished_epic(pipeline, FIXED, "VERIFY")
    check = ("receipt", "record", "sh-1.1", "--", "grep", "-qF", "sum(prices)", "shop.py")
    assert project.run(*check).code == 0
    receipt = ".harness/features/sh-1-order-totals/receipts/sh-1.1.json"
    project.edit_json(receipt, timestamp="2020-01-01T00:00:00Z")
    project.commit()
    project.write("shop.py", BUGGY)
    assert [project.run(*words).code for words in (check, ("council", "acceptance", "sh-1"))] == [1, 1]
    project.git("checkout", "--", ".")
    project.git("remote", "add", "origin", str(project.root))
    assert project.run("ledger", "push").code == 0
    assert pipeline.check().code == 0
    project.git("switch", "--quiet", "main")
    before = commit(project, tax="RATE = 20\n")
    project.git("merge", "--quiet", "--no-edit", "totals")
    assert pushed(pipeline, MAIN, before=before) == 0
