"""`next`, and the keys that every JSON result has."""

import pytest

from tests.support.linked_specs import SPEC_KIT, link
from tests.support.project import SOUND_SPEC
from tests.support.reviewing import BUGGY, FIX, FIXED, finding, ruling, script, start_change


def next_(project, *words):
    result = project.run("next", "sh-1", "--json", *words)
    assert result.json["exit_code"] == result.code
    return result.json


def test_idea_to_release_through_every_gate(project, model):
    project.git("switch", "--quiet", "--create", "totals")
    project.run("init")
    created = project.run("epic", "create", "Order totals", "--json").json
    assert created["next"]["command"] == ["harnessctl", "next", created["id"]]
    assert "no acceptance criteria" in next_(project)["problems"][0]["cause"]
    assert not model.requests

    project.write(f".harness/specs/{created['id']}.md", SOUND_SPEC)
    planning = next_(project)
    assert (planning["stage"], planning["exit_code"]) == ("PLAN", 3)
    assert "task create" in planning["next"]["text"]
    project.run("task", "create", "sh-1", "Add up", "--criterion", "FR-01, FR-02: Tests show 350 and 0.")
    assert "sh-1.1 (Add up)" in next_(project)["problems"][0]["cause"]

    project.write("shop.py", BUGGY)
    assert "does not track shop.py" in next_(project, "--", "true")["problems"][0]["cause"]
    project.git("add", "shop.py")
    assert next_(project, "--", "false")["problems"][0]["kind"] == "tests"
    assert next_(project)["stage"] == "EXECUTE"
    model.respond = script(logic_reviewer=[finding()])
    blocked = next_(project, "--", "true")
    assert (blocked["stage"], blocked["exit_code"], blocked["next"]["action"]) == ("VERIFY", 1, "fix")

    project.write("shop.py", FIXED)
    model.respond = script(ruling("fixed", FIX))
    done = next_(project, "--", "true")
    assert [verdict["verdict"] for verdict in done["verdicts"]] == ["PASS", "RELEASE_READY"]
    assert (done["stage"], done["exit_code"], done["next"]["action"]) == ("DONE", 0, "none")
    assert [
        project.run("gate", name, "sh-1").code for name in ("light", "plan", "acceptance", "release")
    ] == [0] * 4

    model.reset()
    assert "RELEASE_READY" in project.run("next", "sh-1").out
    assert project.run("hook", "stop").out == ""
    assert not model.requests


@pytest.mark.parametrize("flags", [(), ("--engine", "rules")])
def test_it_does_not_move_on_without_a_pass_that_counts(project, flags):
    project.sound_epic()
    stopped = next_(project, *flags)
    assert (stopped["exit_code"], stopped["next"]["action"]) == (4, "fix")
    assert len(stopped["problems"]) == 1
    assert project.run("state", "get", "sh-1", "--field", "current_stage").out == "SPEC\n"


def test_a_program_can_follow_next_from_an_error(project, model):
    assert project.run("status", "--json").json["next"]["command"] == ["harnessctl", "init"]
    project.sound_epic()
    command, followed = ["harnessctl", "gate", "light", "sh-1"], []
    while (result := project.run(*command[1:], "--json").json)["next"]["action"] == "run":
        command = result["next"]["command"]
        followed.append(command[1])
    assert (followed, result["stage"]) == (["council", "next"], "EXECUTE")


def test_a_usage_error_has_the_same_keys(project):
    result = project.run("gate", "--json").json
    assert (result["exit_code"], result["problems"][0]["kind"], result["next"]["action"]) == (
        2,
        "bad_input",
        "fix",
    )


def test_a_linked_epic_waits_until_the_tests_that_failed_have_passed(project, model):
    epic = link(project, SPEC_KIT, lambda text: text.replace("- [ ]", "- [x]"))
    project.edit_json(f".harness/features/{epic}/state.json", current_stage="EXECUTE")
    project.commit()
    start_change(project, FIXED)
    assert next_(project, "--", "false")["stage"] == "EXECUTE"
    project.git("switch", "--quiet", "--create", "another")
    project.write("README.md", "# The shop\n")
    assert next_(project)["stage"] == "EXECUTE"
    assert next_(project, "--", "true")["stage"] != "EXECUTE"


def test_a_linked_epics_failed_tests_hold_its_council_too(project, model):
    epic = link(project, SPEC_KIT, lambda text: text.replace("- [ ]", "- [x]"))
    project.edit_json(f".harness/features/{epic}/state.json", current_stage="VERIFY")
    project.commit()
    start_change(project, FIXED)
    assert project.run("council", "acceptance", epic).code == 0
    next_(project, "--", "false")
    assert [project.run(command, "acceptance", epic).code for command in ("council", "gate")] == [4, 4]


def test_a_linked_epics_failed_command_cannot_be_swapped_once_a_council_has_seen_it(project, model):
    epic = link(project, SPEC_KIT, lambda text: text.replace("- [ ]", "- [x]"))
    project.edit_json(f".harness/features/{epic}/state.json", current_stage="VERIFY")
    project.commit()
    start_change(project, FIXED)
    next_(project, "--", "test", "-e", "mended")
    assert project.run("council", "acceptance", epic).code == 4
    assert next_(project, "--", "true")["exit_code"] == 5
    project.write("mended", "Yes.\n")
    project.commit()
    assert next_(project, "--", "test", "-e", "mended")["exit_code"] == 0


def test_a_plan_that_fails_after_its_gate_stops_the_epic(project, model):
    epic = project.sound_epic()
    project.edit_json(f".harness/features/{epic}/state.json", current_stage="EXECUTE")
    project.commit()
    start_change(project, FIXED)
    wrong = finding(quote="Customers see what an order costs", path=f".harness/specs/{epic}.md")
    model.respond = script(test_reviewer=[wrong])
    code = project.run("council", "plan", epic).code
    model.respond = script()
    stopped = next_(project, "--", "true")
    assert code and (stopped["exit_code"], stopped["stage"]) == (code, "EXECUTE")


def test_a_linked_epics_tests_that_failed_on_another_branch_hold_nothing_here(project, model):
    epic = link(project, SPEC_KIT, lambda text: text.replace("- [ ]", "- [x]"))
    project.edit_json(f".harness/features/{epic}/state.json", current_stage="VERIFY")
    project.commit()
    start_change(project, FIXED)
    assert next_(project, "--", "true")["exit_code"] == 0
    project.commit()
    project.git("switch", "--quiet", "--create", "scratch")
    project.write("shop.py", BUGGY)
    assert next_(project, "--", "false")["exit_code"] == 1
    project.git("switch", "--quiet", "--force", "totals")
    assert project.run("council", "acceptance", epic).code == 0
    next_(project, "--", "true")
    project.git("switch", "--quiet", "--force", "scratch")
    project.write("shop.py", f"# In cents.\n{BUGGY}")
    assert "The tests failed" in next_(project)["problems"][0]["cause"]


def test_a_test_that_failed_the_command_cannot_be_skipped(project, model, tmp_path):
    epic = project.sound_epic()
    project.edit_json(f".harness/features/{epic}/state.json", current_stage="EXECUTE")
    project.commit()
    start_change(project, FIXED)
    for result, command in (("<failure/>", "false"), ("<skipped/>", "true")):
        cases = f'<testcase name="other"/><testcase name="total">{result}</testcase>'
        (report := tmp_path / "junit.xml").write_text(f"<testsuite>{cases}</testsuite>")
        assert next_(project, "--junit", report, "--", command)["exit_code"] == 1


def test_a_linked_epics_failure_stays_with_its_code(project, model):
    epic = link(project, SPEC_KIT, lambda text: text.replace("- [ ]", "- [x]"))
    project.edit_json(f".harness/features/{epic}/state.json", current_stage="EXECUTE")
    project.commit()
    start_change(project)
    next_(project, "--", "grep", "-qF", FIX, "shop.py")
    project.write("shop.py", FIXED)
    assert next_(project, "--", "grep", "-qF", FIX, "shop.py")["exit_code"] == 0
    project.git("switch", "--quiet", "--create", "another")
    project.write("shop.py", BUGGY)
    project.write(f"{SPEC_KIT}/notes.md", "Done.\n")
    project.commit()
    assert "The tests failed" in next_(project)["problems"][0]["cause"]
