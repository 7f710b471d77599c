import pytest

from tests.support.model_server import EMPTY_REVIEW
from tests.support.reviewing import finding, script, seat_of, start_change


def test_each_seat_is_told_what_the_others_cover_and_a_removed_one_keeps_its_checks(project, model):
    project.write(".harness/policy.toml", '[councils.acceptance]\nremove = ["logic-reviewer"]\n')
    project.commit()
    start_change(project, "def total(:\n")
    verdict = project.run("review", "--json").json
    assert [found["check"] for found in verdict["blocking_findings"]] == ["syntax-error"]
    tasks = {seat_of(seen): seen.task for seen in model.requests}
    assert len(tasks) == len(verdict["reviewers"]) == 4
    assert "- attacks" in tasks["code-reviewer"] and "- attacks" not in tasks["security-reviewer"]
    assert "- wrong results" not in tasks["code-reviewer"]


@pytest.mark.parametrize(
    ("seats", "cause"),
    [
        ('["test-reviewer"]', "no built-in seat"),
        ('["challenger", "requirement-analyst", "impact-analyst"]', "must keep one"),
    ],
)
def test_a_removal_that_makes_no_sense_is_refused(project, seats, cause):
    project.write(".harness/policy.toml", f"[councils.light]\nremove = {seats}\n")
    result = project.run("review")
    assert result.code == 2 and cause in result.err


@pytest.mark.parametrize(
    ("path", "policy", "requests"),
    [
        ("guide.md", "", 1),
        ("guide.md", "[councils.acceptance]\njoint = false\n", 5),
        ("requirements.txt", "", 5),
        ("shop.py", '[councils.acceptance]\njoint = true\n[seats.test-reviewer]\neffort = "low"\n', 2),
    ],
)
def test_when_one_request_answers_for_the_seats(project, model, path, policy, requests):
    project.write(".harness/policy.toml", policy)
    project.commit()
    project.git("switch", "--quiet", "--create", "work")
    project.write(path, "words\n")
    project.commit()
    verdict = project.run("review", "--json").json
    assert (verdict["verdict"], len(verdict["reviewers"]), len(model.requests)) == ("PASS", 5, requests)


def test_a_joint_finding_goes_to_the_seat_that_it_names(project, model):
    project.write(".harness/policy.toml", "[councils.acceptance]\njoint = true\n")
    project.commit()
    start_change(project)
    named = finding() | {"explanation": "[Logic-Reviewer] It totals 250."}
    unnamed = finding(quote="    return total(prices) == 0") | {"explanation": "[0] is skipped."}
    model.respond = script(code_reviewer=EMPTY_REVIEW | {"findings": [named, unnamed]})
    blockers = project.run("review", "--json").json["blocking_findings"]
    assert [(found["roles"], found["explanation"]) for found in blockers] == [
        (["logic-reviewer"], "It totals 250."),
        (["code-reviewer"], "[0] is skipped."),
    ]
