"""A test that has failed is owed by that work, until it passes on that work."""

import pytest

from tests.support.forge_server import NUMBER
from tests.support.hooks import pre_push
from tests.support.jobs import MAIN, commit, in_another, pushed
from tests.support.model_server import FAULTS
from tests.support.reviewing import (
    BUGGY,
    FIXED,
    finding,
    finish_tasks,
    open_with_finished_epic,
    ruling,
    script,
)

FAILS = '<failure message="250 is not 350"/>'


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


@pytest.mark.parametrize("passes_unmerged", [False, True])
def test_a_test_that_fails_in_the_queue_is_owed_there(pipeline, project, report, passes_unmerged):
    def queued(result):
        base, head = project.git("rev-parse", "main", "totals").split()
        ref = f"refs/heads/gh-readonly-queue/main/pr-{NUMBER}-{base}"
        project.git("update-ref", ref, head)
        group = {"base_sha": base, "head_sha": head, "base_ref": MAIN, "head_ref": ref}
        return pipeline.job("merge_group", {"merge_group": group}, ref, report(result)).code

    pipeline.open()
    commit(project, shop=BUGGY)
    assert queued(FAILS) == 1
    if passes_unmerged:
        assert pipeline.check(*report("")).code == 0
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


def test_a_revert_that_is_never_merged_does_not_mend_the_default_branch(pipeline, project, report):
    before = commit(project, shop=FIXED)
    red = commit(project, shop=BUGGY)
    assert pushed(pipeline, MAIN, *report(FAILS), before=before) == 1
    project.git("switch", "--quiet", "--create", "totals")
    commit(project, shop=FIXED)
    assert pipeline.check(*report("")).code == 0
    project.git("switch", "--quiet", "main")
    commit(project, about="VERSION = 2\n")
    assert pushed(pipeline, MAIN, before=red) == 1


def test_the_default_branch_allows_a_skip_that_its_pull_request_was_allowed(pipeline, project, report):
    before = project.commit()
    for rate, result, code in ((1, FAILS, 1), (2, "", 0), (3, "<skipped/>", 0)):
        after = commit(project, tax=f"RATE = {rate}\n")
        assert pushed(pipeline, MAIN, *report(result), before=before) == code
        before = after


def test_the_hooks_let_an_attempt_at_a_fix_reach_the_job_that_runs_the_test(pipeline, project, report):
    pipeline.open()
    commit(project, shop=BUGGY)
    assert pipeline.check(*report(FAILS)).code == 1
    project.git("update-ref", "refs/remotes/origin/harness-ledger", "harness-ledger")
    assert pre_push(project) == 1
    commit(project, shop=FIXED)
    assert [project.run("review").code, pre_push(project)] == [1, 0]


def test_a_test_that_fails_while_the_council_is_escalated_stays_owed(pipeline, project, model, report):
    epic = open_with_finished_epic(pipeline, BUGGY, "VERIFY")
    model.respond = script(logic_reviewer=[finding()])
    assert [pipeline.push(tax=f"RATE = {rate}\n").code for rate in range(4)] == [1, 1, 1, 5]
    commit(project, shop=FIXED)
    assert pipeline.check(*report(FAILS)).code == 5
    assert pipeline.comment("/harness retry Once more").code == 0
    model.respond = script(ruling("fixed", "return sum(prices)"))
    commit(project, tax="RATE = 20\n")
    finish_tasks(project, epic)
    project.commit()
    verdict, *_ = pipeline.check(*report("<skipped/>")).document["verdicts"]
    assert [each["title"] for each in verdict["blocking_findings"]] == ["The test test_total fails"]


def test_an_override_outlasts_a_failure_that_has_been_waived(pipeline, project, model, report):
    pipeline.open()
    commit(project, shop=FIXED)
    (verdict,) = pipeline.check(*report(FAILS)).document["verdicts"]
    assert pipeline.comment(f"/harness waive {verdict['blocking_findings'][0]['id']} It is flaky").code == 0
    commit(project, shop=BUGGY)
    model.respond = script(logic_reviewer=[finding()])
    assert pipeline.check(*report("")).code == 1
    assert pipeline.comment("/harness override Seen").code == 0
    assert pipeline.check(*report(FAILS)).code == 0


def test_a_pass_before_the_commit_that_failed_does_not_mend_it(pipeline, project, report):
    start = project.commit()
    earlier = commit(project, rates="".join(f"RATE_OF_COUNTRY_{n} = {n}\n" for n in range(9)))
    broken = commit(project, shop=BUGGY)
    assert pushed(pipeline, MAIN, *report(FAILS), before=start) == 1
    payload = {"ref": MAIN, "before": start, "repository": {"default_branch": "main"}}
    project.git("branch", "earlier", earlier)
    assert pipeline.job("push", payload, "refs/heads/earlier", report(""), {"GITHUB_REF": MAIN}).code == 0
    commit(project, about="VERSION = 1\n")
    assert pushed(pipeline, MAIN, *report(None), before=broken) == 1


def test_a_pass_on_the_default_branch_mends_a_failure_in_its_history_for_the_tag(pipeline, project, report):
    pipeline.open()
    commit(project, shop=BUGGY)
    assert pipeline.check(*report(FAILS)).code == 1
    project.git("rm", "--quiet", "shop.py")
    commit(project, order="def amount(lines):\n    return sum(line.cents for line in lines)\n")
    assert in_another(pipeline, 8, *report("")) == 0
    before = project.git("rev-parse", "main")
    project.git("switch", "--quiet", "main")
    project.git("merge", "--quiet", "--no-ff", "--no-edit", "totals")
    assert pushed(pipeline, MAIN, *report(""), before=before) == 0
    project.git("tag", "v1")
    assert pushed(pipeline, "refs/tags/v1") == 0


@pytest.mark.parametrize("first", ["nothing", "an outage", "a draft"])
def test_the_seats_are_told_of_a_failing_test_that_a_revert_took_out(pipeline, project, model, report, first):
    project.write("tests/test_shop.py", "def test_other():\n    pass\n")
    pipeline.open()
    commit(project, shop=BUGGY)
    assert pipeline.check(*report(None)).code == 0
    project.write("tests/test_shop.py", "def test_other():\n    pass\n\n\ndef test_total():\n    pass\n")
    project.commit()
    assert pipeline.check(*report(FAILS)).code == 1
    project.git("revert", "--no-edit", "HEAD")
    if first != "nothing":
        model.respond = lambda seen: FAULTS["refusal"]
        assert pipeline.check(*report(None), pull=pipeline.pull() | {"draft": first == "a draft"}).code == 4
        model.respond = script()
    model.reset()
    assert pipeline.check(*report(None)).code == 0
    assert "250 is not 350" in model.requests[0].text


@pytest.mark.parametrize(("is_moved", "code"), [(False, 1), (True, 0)])
def test_a_namesake_in_another_file_is_no_pass(pipeline, project, model, tmp_path, is_moved, code):
    def check(**results):
        cases = (
            f'<testcase name="renders" file="{name}.test.js">{result}</testcase>'
            for name, result in results.items()
        )
        (path := tmp_path / "junit.xml").write_text(f"<testsuite>{''.join(cases)}</testsuite>")
        project.commit()
        return pipeline.check("ci", "--junit", path).code

    for name in ("cart", "user"):
        project.write(f"{name}.test.js", 'test("renders", () => {})\n')
    pipeline.open()
    project.write("shop.py", BUGGY)
    assert check(cart=FAILS, user="") == 1
    project.write("shop.py", FIXED)
    if is_moved:
        project.git("mv", "cart.test.js", "basket.test.js")
    assert check(user="", **{"basket": ""} if is_moved else {}) == code


def test_a_pass_in_a_work_tree_at_an_older_commit_does_not_mend_a_later_failure(project, model, report):
    def review(result):
        return project.run("review", *report(result)[1:]).code

    project.commit()
    project.git("switch", "--quiet", "--create", "totals")
    old = commit(project, tax="RATE = 20\n")
    failed = commit(project, shop=BUGGY)
    assert review(FAILS) == 1
    project.git("reset", "--quiet", "--hard", old)
    assert review("") == 0
    project.git("reset", "--quiet", "--hard", failed)
    commit(project, shop=f"# In cents.\n{BUGGY}")
    assert review(None) == 1
    assert review("") == 0


def test_the_seats_are_told_of_a_deleted_test_although_the_files_have_passed(
    pipeline, project, model, report
):
    before = project.commit()
    red = commit(project, shop=BUGGY)
    assert pushed(pipeline, MAIN, *report(None), before=before) == 0
    assert pushed(pipeline, MAIN, *report(FAILS), before=before) == 1
    pipeline.open()
    project.write("tests/test_shop.py", "def test_other():\n    pass\n")
    assert pipeline.push().code == 0
    pipeline.squash()
    model.reset()
    assert pushed(pipeline, MAIN, *report(None), before=red) == 0
    assert "250 is not 350" in model.requests[0].text
    model.reset()
    assert pushed(pipeline, MAIN, *report(None), before=red) == 0
    assert not model.requests


@pytest.mark.parametrize(
    ("count", "which", "result"), [(30, 0, "<skipped/>"), (110, -1, "<skipped/>"), (110, -1, None)]
)
def test_each_of_many_failures_follows_its_work(pipeline, project, model, tmp_path, count, which, result):
    names = [f"test_{number:03}" for number in range(count)]
    project.write("tests/test_shop.py", "".join(f"def {name}():\n    pass\n" for name in names))

    def check(number, results):
        cases = (
            f'<testcase name="{name}">{text}</testcase>' for name, text in results.items() if text is not None
        )
        (path := tmp_path / "junit.xml").write_text(f"<testsuite>{''.join(cases)}</testsuite>")
        return in_another(pipeline, number, "ci", "--junit", path)

    pipeline.open()
    commit(project, shop=BUGGY)
    assert check(NUMBER, dict.fromkeys(names, FAILS)) == 1
    commit(project, conftest="SKIPPED = 1\n")
    passes = dict.fromkeys([*names, "test_new"], "")
    assert [check(8, passes | {names[which]: result}), check(8, passes)] == [1, 0]


def test_a_test_that_is_left_out_is_noticed_among_many_that_were_deleted(pipeline, project, model, tmp_path):
    def check(written, reported, result):
        project.write("tests/test_shop.py", "".join(f"def {name}():\n    pass\n" for name in written))
        project.commit()
        cases = (f'<testcase name="{name}">{result}</testcase>' for name in reported)
        (path := tmp_path / "junit.xml").write_text(f"<testsuite>{''.join(cases)}</testsuite>")
        return pipeline.check("ci", "--junit", path).code

    names = [f"test_{number:03}" for number in range(205)]
    pipeline.open()
    assert [check(names, names, FAILS), check([*names[:100], names[-1]], names[:100], "")] == [1, 1]


def test_a_failure_follows_a_change_that_only_deletes(pipeline, project, report):
    marker = project.write("shop/__init__.py", "")
    pipeline.open()
    marker.unlink()
    project.commit()
    assert pipeline.check(*report(FAILS)).code == 1
    commit(project, tax="RATE = 20\n")
    assert in_another(pipeline, 8, *report("<skipped/>")) == 1


def test_a_failure_follows_most_of_its_edits_whichever_file_comes_first(pipeline, project, report):
    pipeline.open()
    project.write("CHANGELOG.md", "".join(f"- This is note number {number}\n" for number in range(40)))
    commit(project, shop="".join(f"PRICE_OF_ITEM_{number} = 1\n" for number in range(400)))
    assert pipeline.check(*report(FAILS)).code == 1
    project.git("rm", "--quiet", "CHANGELOG.md")
    project.commit()
    assert in_another(pipeline, 8, *report(None)) == 1


def test_a_failure_that_only_another_seats_job_saw_stays_owed(pipeline, project, report):
    pipeline.open()
    commit(project, shop=BUGGY)
    pipeline.check(*report(FAILS), "--only", "security-reviewer")
    commit(project, tax="RATE = 20\n")
    assert pipeline.check(*report(None)).code == 1
