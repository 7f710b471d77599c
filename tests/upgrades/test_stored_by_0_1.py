"""Each file in `written_by_0_1` holds what that version left in the situation that it is named after."""

import json
from pathlib import Path

import pytest

from tests.support.reviewing import BUGGY, FIX, FIXED, revise_spec, ruling, script, start_change

EPIC = "sh-1-order-totals"
TITLE = "The first line is left out"


@pytest.fixture(autouse=True)
def seats_that_miss(model):
    model.respond = script()


def stored(name):
    return json.loads((Path(__file__).with_name("written_by_0_1") / f"{name}.json").read_text())


def restore(project, name):
    for path, text in stored(name)["files"].items():
        project.write(path, text)


def pull_request(pipeline, name, *flags):
    for login, body in stored(f"{name}_pull_request")["comments"]:
        pipeline.forge.say(login, body)
    pipeline.open()
    pipeline.project.write("shop.py", BUGGY)
    pipeline.project.commit()
    return pipeline.check(*flags)


def titles(verdict):
    return [finding["title"] for finding in verdict["blocking_findings"]]


def test_a_blocker_in_the_state_folder_holds_until_it_is_fixed(project, model):
    start_change(project)
    restore(project, "blocked_review")
    project.git("branch", "--move", "sums")
    assert titles(project.run("review", "--json").json) == [TITLE]

    project.write("shop.py", FIXED)
    model.respond = script(ruling("fixed", FIX))
    assert project.run("review").code == 0


def test_a_waiver_still_holds(project):
    start_change(project)
    restore(project, "waived_review")
    result = project.run("review", "--json")
    assert result.code == 0
    assert [(each["title"], each["waived"]) for each in result.json["advisory_findings"]] == [(TITLE, True)]


def test_an_epic_keeps_its_blocker_and_its_round(project):
    restore(project, "blocked_plan")
    revise_spec(project, EPIC, "Another remark.")
    verdict = project.run("council", "plan", EPIC, "--json").json
    assert (titles(verdict), verdict["round"], verdict["unapproved"]) == (["No currency is named"], 2, [])


def test_an_escalation_still_needs_a_person(project, model):
    restore(project, "escalated_plan")
    assert [project.run(command, "plan", EPIC).code for command in ("gate", "council")] == [5, 5]
    assert not model.requests
    assert len(project.read_json(f".harness/features/{EPIC}/state.json")["interrupts"]) == 1

    assert project.run("retry", "plan", EPIC, "--reason", "We have agreed on euros.").code == 0
    assert titles(project.run("council", "plan", EPIC, "--json").json) == ["No currency is named"]


def test_a_retry_still_gives_a_new_set_of_rounds(project):
    restore(project, "retried_plan")
    revise_spec(project, EPIC, "Another remark.")
    verdict = project.run("council", "plan", EPIC, "--json").json
    assert (verdict["round"], verdict["escalated"], titles(verdict)) == (5, False, ["No currency is named"])
    assert "We have agreed on euros." in project.run("ledger", "show", EPIC).out


def test_an_override_passes_its_content_and_no_other(project):
    restore(project, "overridden_plan")
    assert project.run("gate", "plan", EPIC).code == 0
    assert "Euros are understood." in project.run("ledger", "show", EPIC).out
    revise_spec(project, EPIC, "Another remark.")
    assert project.run("gate", "plan", EPIC).code == 4


def test_importing_twice_adds_nothing_and_leaves_the_old_files(project):
    restore(project, "escalated_plan")
    first, second = (project.run("ledger", "import", "--json").json["imported"] for _ in range(2))
    assert first > 4 and second == 0
    for path, text in stored("escalated_plan")["files"].items():
        assert (project.root / path).read_text() == text


def test_a_blocker_outlives_the_comment_that_held_it(pipeline):
    assert titles(pull_request(pipeline, "blocked").document["verdicts"][0]) == [TITLE]
    pipeline.forge.comments.clear()
    assert titles(pipeline.push(about="NAME = 'Shop'\n").document["verdicts"][0]) == [TITLE]


@pytest.mark.parametrize(("name", "after_a_push"), [("waived", 0), ("overridden", 1)])
def test_a_decision_made_in_a_comment_keeps_its_reach(pipeline, name, after_a_push):
    assert pull_request(pipeline, name).code == 0
    assert pipeline.check().code == 0
    assert pipeline.push(about="NAME = 'Shop'\n").code == after_a_push


def test_an_override_in_a_comment_still_covers_a_failing_test(pipeline, tmp_path):
    report = tmp_path / "junit.xml"
    report.write_text('<testsuite><testcase name="test_total"><failure/></testcase></testsuite>')
    assert pull_request(pipeline, "overridden", "ci", "--junit", report).code == 0


def test_a_decision_that_is_edited_into_the_comment_later_does_not_count(pipeline):
    assert pull_request(pipeline, "blocked").code == 1
    pipeline.forge.comments.clear()
    for login, body in stored("overridden_pull_request")["comments"]:
        pipeline.forge.say(login, body)
    assert pipeline.check().code == 1


def test_a_comment_cannot_speak_for_named_approvers(pipeline):
    pipeline.project.write(".harness/policy.toml", '[approvers]\nwaive = ["maintainer"]\n')
    assert pull_request(pipeline, "waived").code == 1


def test_a_comment_that_could_not_be_read_keeps_its_blockers_for_the_next_job(pipeline):
    pipeline.forge.faults["GET", "/comments$"] = [(403, {}), None]
    assert pull_request(pipeline, "blocked").code == 4
    assert titles(pipeline.check().document["verdicts"][0]) == [TITLE]
