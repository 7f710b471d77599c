"""A fix, a pass or an override counts for the content that it was given on, whenever its job runs."""

import pytest

from tests.support.forge_server import NUMBER
from tests.support.model_server import EMPTY_REVIEW
from tests.support.reviewing import BUGGY, FIXED, finding, open_with_finished_epic, ruling, script

MAIN, FAILS = "refs/heads/main", '<failure message="250 is not 350"/>'
GUARD = "    assert len(prices) > 1, 'The first line is a header'"


@pytest.fixture
def report(project, model, tmp_path):
    """The flags of a job in which `test_total` has that result. With None it is left out."""
    project.write("tests/test_shop.py", "def test_total():\n    pass\n\n\ndef test_other():\n    pass\n")

    def flags(result):
        case = "" if result is None else f'<testcase name="test_total">{result}</testcase>'
        (path := tmp_path / "junit.xml").write_text(
            f'<testsuite><testcase name="test_other"/>{case}</testsuite>'
        )
        return "ci", "--junit", path

    return flags


def pushed(pipeline, ref, *flags, before="0" * 40):
    payload = {"ref": ref, "before": before, "repository": {"default_branch": "main"}}
    return pipeline.job("push", payload, ref, flags).code


def test_an_old_job_that_runs_again_does_not_mend_a_later_failure(pipeline, project, report):
    pipeline.open()
    project.write("tax.py", "RATE = 20\n")
    project.commit()
    old = pipeline.pull()
    project.write("shop.py", BUGGY)
    project.commit()
    assert pipeline.check(*report(FAILS)).code == 1
    assert pipeline.check(*report(""), pull=old).code == 0
    project.write("shop.py", f"# In cents.\n{BUGGY}")
    project.commit()
    assert pipeline.check(*report(None)).code == 1


def test_a_fix_that_is_not_merged_does_not_mend_the_failure_that_is(pipeline, project, report):
    pipeline.open()
    project.write("shop.py", BUGGY)
    failed = project.commit()
    assert pipeline.check(*report(FAILS)).code == 1
    project.write("shop.py", FIXED)
    project.commit()
    assert pipeline.check(*report("")).code == 0
    project.git("switch", "--quiet", "main")
    project.write("README.md", "# The shop\n")
    before = project.commit()
    assert pushed(pipeline, MAIN, before=project.git("rev-parse", "main^")) == 0
    project.git("merge", "--quiet", "--no-edit", failed)
    assert pushed(pipeline, MAIN, before=before) == 1


@pytest.mark.parametrize(("first", "code"), [("", 1), (FAILS, 0)])
def test_an_override_covers_only_the_tests_that_had_failed(pipeline, project, model, report, first, code):
    pipeline.open()
    project.write("shop.py", BUGGY)
    project.commit()
    model.respond = script(logic_reviewer=[finding()])
    assert pipeline.check(*report(first)).code == 1
    assert pipeline.comment("/harness override Seen").code == 0
    assert pipeline.check(*report(FAILS)).code == code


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


def test_a_tag_that_ran_first_does_not_hide_a_failed_acceptance_from_the_next(
    pipeline, project, model, merge
):
    before = merge("VERIFY")
    project.git("tag", "v1")
    assert pushed(pipeline, "refs/tags/v1") == 0
    model.respond = second_criterion("unmet")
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


def commit(project, **files):
    for name, text in files.items():
        project.write(f"{name}.py", text)
    return project.commit()


def test_a_fix_on_the_default_branch_does_not_mend_a_tag_that_lacks_it(pipeline, project, report):
    before = project.commit()
    red = commit(project, shop=BUGGY)
    assert pushed(pipeline, MAIN, *report(FAILS), before=before) == 1
    commit(project, shop=FIXED)
    assert pushed(pipeline, MAIN, *report(""), before=red) == 0
    project.git("switch", "--quiet", "--create", "release", red)
    project.git("tag", "v1", commit(project, about="VERSION = 1\n"))
    project.git("switch", "--quiet", "main")
    assert pushed(pipeline, "refs/tags/v1") == 1


def test_a_failure_on_a_release_branch_is_that_branchs_alone(pipeline, project, report):
    before = project.commit()
    project.git("branch", "release")
    for name, text, result in (("v1", BUGGY, FAILS), ("v2", f"# In cents.\n{BUGGY}", None)):
        project.git("switch", "--quiet", "release")
        project.git("tag", name, commit(project, shop=text))
        project.git("switch", "--quiet", "main")
        assert pushed(pipeline, f"refs/tags/{name}", *report(result)) == 1
        after = commit(project, about=f"NAME = '{name}'\n")
        assert pushed(pipeline, MAIN, *report("" if result else None), before=before) == 0
        before = after


def in_another(pipeline, number, *flags):
    return pipeline.check(*flags, pull=pipeline.pull() | {"number": number}).code


@pytest.mark.parametrize("path", ["shop.py", "uv.lock"])
def test_a_failure_follows_its_work_although_other_work_has_mended_its_own(pipeline, project, report, path):
    pipeline.open()
    project.write(path, BUGGY)
    first = project.commit()
    assert pipeline.check(*report(FAILS)).code == 1
    project.git("reset", "--quiet", "--hard", "main")
    for rate, result, code in ((2, FAILS, 1), (20, "", 0)):
        commit(project, tax=f"STANDARD_RATE_OF_TAX = {rate}\n")
        assert in_another(pipeline, 8, *report(result)) == code
    project.git("reset", "--quiet", "--hard", first)
    commit(project, about="NAME = 'Shop'\n")
    assert in_another(pipeline, 9, *report(None)) == 1


def test_a_mended_test_stays_mended_on_a_branch_that_builds_on_it(pipeline, project, report):
    pipeline.open()
    commit(project, shop=BUGGY)
    assert pipeline.check(*report(FAILS)).code == 1
    commit(project, shop=FIXED)
    assert pipeline.check(*report("")).code == 0
    assert [in_another(pipeline, 8), in_another(pipeline, 8)] == [0, 0]


def test_a_test_that_only_the_queue_runs_is_owed_there(pipeline, project, report):
    def queued(result):
        base, head = project.git("rev-parse", "main", "totals").split()
        ref = f"refs/heads/gh-readonly-queue/main/pr-{NUMBER}-{base}"
        project.git("update-ref", ref, head)
        group = {"base_sha": base, "head_sha": head, "base_ref": MAIN, "head_ref": ref}
        return pipeline.job("merge_group", {"merge_group": group}, ref, report(result)).code

    pipeline.open()
    commit(project, shop=BUGGY)
    assert queued(FAILS) == 1
    commit(project, shop=FIXED)
    assert [pipeline.check(*report(None)).code, queued(None), queued("")] == [0, 1, 0]


@pytest.mark.parametrize(("message", "code"), [("Timed out after 31 s", 0), ("250 is not 350", 1)])
def test_a_waiver_of_a_test_covers_that_kind_of_failure(pipeline, project, report, message, code):
    pipeline.open()
    commit(project, shop=FIXED)
    (verdict,) = pipeline.check(*report('<failure message="Timed out after 30 s"/>')).document["verdicts"]
    assert pipeline.comment(f"/harness waive {verdict['blocking_findings'][0]['id']} It is flaky").code == 0
    commit(project, shop=BUGGY)
    assert pipeline.check(*report(f'<failure message="{message}"/>')).code == code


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
