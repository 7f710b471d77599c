import json

import pytest

from tests.support.reviewing import BOTH_MET

FAILURE = '<failure message="assert 349 == 350"/>'
ENTITIES = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10 if n else "x"}">' for n in range(10))


def report(inside="", time=1):
    return (
        f'<testsuites><testsuite name="pytest" time="{time}">'
        f'<testcase classname="tests.test_total.Totals" name="test_sum" time="{time}">{inside}</testcase>'
        '<testcase classname="tests.test_total" name="test_empty"/></testsuite></testsuites>'
    )


@pytest.fixture
def change(project):
    project.write(".harness/policy.toml", 'engine = "rules"\n')
    project.write("tests/test_total.py", "def test_empty(): ...\n")
    project.commit()
    project.git("switch", "--quiet", "--create", "work")
    project.write("total.py", "TOTAL = 1\n")
    project.commit()
    return project


@pytest.fixture
def epic(change):
    epic_id = change.sound_epic()
    for task in (f"{epic_id}.1", f"{epic_id}.2"):
        change.run("task", "start", task)
        change.run("receipt", "record", task, "--", "true")
        assert change.run("task", "done", task).code == 0
    return epic_id


def review(project, text=None):
    if text is not None:
        project.write("out/junit.xml", text)
    return project.run("review", "--json", *(["--junit", "out"] if text is not None else []))


@pytest.mark.parametrize(
    "text",
    [
        report(FAILURE),
        report("<error>Fixture broke</error>"),
        report(FAILURE).upper(),
        "\ufeff" + report(FAILURE).replace("><", ">\r\n<"),
        report(FAILURE).encode("utf-16"),
        report(FAILURE).replace("<testsuites>", '<testsuites xmlns="urn:junit">'),
        report().replace('name="pytest"', 'errors="1"'),
        report().replace("</testsuites>", "") + report(FAILURE).replace("<testsuites>", ""),
    ],
)
def test_a_failing_test_blocks(change, text):
    run = review(change, text)
    assert run.code == 1
    assert [found["check"] for found in run.json["blocking_findings"]] == ["failing-test"]


@pytest.mark.parametrize(
    "text",
    [
        None,
        "",
        "1 passed",
        report()[:-20],
        "<testsuites/>",
        "<html/>",
        f'<!DOCTYPE testsuites [<!ENTITY a "b">]>{report()}',
        f"<!DOCTYPE testsuites [{ENTITIES}]>{report('&e9;')}",
    ],
)
def test_an_unusable_report_is_bad_input(change, text):
    if text is not None:
        change.write("junit.xml", text)
    run = change.run("review", "--junit", "junit.xml")
    assert run.code == 2
    assert "junit.xml" in run.err


def test_reviewers_see_the_results_and_a_rerun_of_the_tests_replays(change, model):
    change.write("junit.xml", report("<skipped/>"))
    first = change.run("review", "--json", "--engine", "anthropic", "--junit", "junit.xml")
    assert first.code == 0
    assert "SKIPPED tests.test_total.Totals.test_sum\nPASSED" in model.requests[0].shared
    assert {test["path"] for test in first.json["evidence"]} == {"tests/test_total.py"}
    change.write("junit.xml", report("<skipped/>", time=7))
    assert change.run("review", "--json", "--engine", "anthropic", "--junit", "junit.xml").json["replayed"]


def test_a_secret_in_a_failure_is_masked(change):
    token = "ghp_" + "a8Kq3ZxT0m" * 3 + "Lw92Vb"
    change.write("junit.xml", report(f'<failure message="401 for {token}"/>').replace("test_sum", token))
    run = change.run("review", "--json", "--junit", "junit.xml", env={"DEPLOY_TOKEN": token})
    assert run.code == 1
    assert token not in run.out


def test_only_a_new_report_fixes_a_failing_test(change):
    first = review(change, report(FAILURE))
    again = review(change)
    assert (again.code, again.json["digest"], again.json["fixed_findings"]) == (1, first.json["digest"], [])
    change.write("total.py", "TOTAL = 2\n")
    assert review(change).json["blocking_findings"][0]["status"] == "open"
    mended = review(change, report())
    assert (mended.code, len(mended.json["fixed_findings"])) == (0, 1)


def test_a_pass_is_not_carried_to_other_content(change):
    review(change, report())
    change.write("total.py", "TOTAL = 2\n")
    run = review(change)
    assert (run.code, run.json["evidence"]) == (0, [])


def test_gate_uses_the_recorded_results_and_remembers_a_failure_that_it_is_shown(change, epic):
    change.write("junit.xml", report())
    assert change.run("council", "acceptance", epic, "--junit", "junit.xml").code == 0
    assert change.run("gate", "acceptance", epic).code == 0
    change.write("junit.xml", report(FAILURE))
    assert change.run("gate", "acceptance", epic, "--junit", "junit.xml").code == 4
    (change.root / "junit.xml").unlink()
    assert change.run("gate", "acceptance", epic).code == 4


def test_an_override_holds_with_and_without_the_flag(change, epic):
    change.write("junit.xml", report(FAILURE))
    assert change.run("council", "acceptance", epic, "--junit", "junit.xml").code == 1
    assert change.run("override", "acceptance", epic, "--reason", "Flaky").code == 0
    assert change.run("gate", "acceptance", epic).code == 0
    assert change.run("council", "acceptance", epic, "--junit", "junit.xml").code == 0


SEATS = ("code-reviewer", "logic-reviewer", "security-reviewer", "test-reviewer", "runtime-auditor")


@pytest.mark.parametrize(("inside", "code"), [("", 0), (FAILURE, 1)])
def test_aggregate_uses_the_results_in_the_votes(change, epic, inside, code):
    change.write("junit.xml", report(inside))
    for seats in (SEATS[:2], SEATS[2:]):
        change.run(
            "council", "acceptance", epic, "--junit", "junit.xml", *(f"--only={seat}" for seat in seats)
        )
    run = change.run("aggregate", "acceptance", epic, "--json")
    assert (run.code, len(run.json["evidence"]), len(run.json["blocking_findings"])) == (code, 2, code)
    assert change.run("gate", "acceptance", epic).code == code


def test_a_failing_test_blocks_votes_made_elsewhere(change, epic):
    for seat in SEATS:
        change.write(
            f"votes/{seat}.json", "\ufeff" + json.dumps({"Verdict": "Pass", "Criteria": BOTH_MET}) + "\r\n"
        )
    for text, code in ((report(FAILURE), 1), (report(), 0)):
        change.write("junit.xml", text)
        assert (
            change.run("aggregate", "acceptance", epic, "--votes", "votes", "--junit", "junit.xml").code
            == code
        )


@pytest.mark.parametrize("case", ['<testcase name="other"/>', '<testcase name="total"><skipped/></testcase>'])
def test_a_test_that_failed_on_this_content_must_be_seen_to_pass(change, case):
    def run(cases):
        return review(change, f"<testsuite>{cases}</testsuite>").code

    assert run('<testcase name="total"><failure/></testcase>') == 1
    assert run(case) == 1
    assert run('<testcase name="total"/>') == 0
