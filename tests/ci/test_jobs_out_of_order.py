"""A fix, a pass or an override counts for the content that it was given on, whenever its job runs."""

import pytest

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
