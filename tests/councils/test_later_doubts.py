"""What an earlier pass, vote or waiver must not be taken to cover."""

import json
import shutil

import pytest

from harnessctl.records.councils import COUNCILS
from tests.support.model_server import EMPTY_REVIEW
from tests.support.reviewing import (
    BOTH_MET,
    BUGGY,
    FIX,
    FIXED,
    finding,
    finish_tasks,
    revise_spec,
    ruling,
    script,
    start_change,
)

CRITERION = "FR-02: An order with no lines has a total of 0."


@pytest.fixture
def epic(project, model):
    epic = project.sound_epic()
    project.edit_json(f".harness/features/{epic}/state.json", current_stage="BUILD")
    project.commit()
    start_change(project)
    finish_tasks(project, epic)
    return epic


def test_a_blocker_from_one_seat_withdraws_a_pass(project, model, epic):
    assert project.run("council", "acceptance", epic).code == 0
    model.respond = script(logic_reviewer=[finding()])
    assert project.run("council", "acceptance", epic, "--only", "logic-reviewer", "--fresh").code == 1
    assert project.run("gate", "acceptance", epic).code == 1
    assert project.run("state", "transition", epic, "DONE").code == 1


def test_older_votes_cannot_argue_a_proven_blocker_away(project, model, epic, tmp_path):
    seats = [word for seat in COUNCILS["acceptance_council"].seats for word in ("--only", seat)]
    model.respond = script(ruling("refuted", "def total(prices):"), logic_reviewer=[finding()])
    assert project.run("council", "acceptance", epic, *seats).code == 0
    votes = project.root / f".harness/features/{epic}/councils/votes-acceptance_council"
    older = shutil.copytree(votes, tmp_path / "votes")
    model.respond = script(logic_reviewer=[finding()])
    assert project.run("council", "acceptance", epic, "--fresh").code == 1
    assert project.run("aggregate", "acceptance", epic, "--votes", older).code == 1

    # Nor once it has been fixed, and the same content has come back.
    project.write("shop.py", FIXED)
    model.respond = script(ruling("fixed", FIX))
    assert project.run("council", "acceptance", epic, "--json").json["fixed_findings"]
    project.write("shop.py", BUGGY)
    verdict = project.run("aggregate", "acceptance", epic, "--votes", older, "--json").json
    assert finding()["title"] in [found["title"] for found in verdict["blocking_findings"]]


@pytest.mark.parametrize(("text", "code"), [(BUGGY, 1), (FIXED, 0)])
def test_votes_made_elsewhere_do_not_pass_an_undone_fix(project, model, epic, tmp_path, text, code):
    model.respond = script(logic_reviewer=[finding()])
    assert project.run("council", "acceptance", epic).code == 1
    project.write("shop.py", FIXED)
    finish_tasks(project, epic)
    model.respond = script(ruling("fixed", FIX))
    assert project.run("council", "acceptance", epic).code == 0
    project.write("shop.py", f"# Totals.\n{text}")
    finish_tasks(project, epic)
    (votes := tmp_path / "votes").mkdir()
    for seat in COUNCILS["acceptance_council"].seats:
        (votes / f"{seat}.json").write_text(json.dumps({"verdict": "pass", "criteria": BOTH_MET}))
    assert project.run("aggregate", "acceptance", epic, "--votes", votes).code == code


@pytest.mark.parametrize("as_criterion", [True, False])
def test_waiving_a_requirements_wording_does_not_waive_the_requirement(project, model, epic, as_criterion):
    def waive_blocker(council):
        verdict = project.run("council", council, epic, "--json").json
        (blocker,) = verdict["blocking_findings"]
        assert project.run("waive", blocker["id"], "--reason", f"Accepted at {council}").code == 0
        assert project.run("council", council, epic).code == 0

    place = {"quote": CRITERION, "path": f".harness/specs/{epic}.md"}
    model.respond = script(logic_reviewer=[finding(**place, title="It names no currency")])
    waive_blocker("plan")
    project.commit()
    said = {"FR-01": "met", "FR-02": "unmet"}
    criteria = [{"id": name, "status": said[name], "path": "shop.py", "quote": "def total"} for name in said]
    unmet = EMPTY_REVIEW | {"criteria": criteria}
    model.respond = script(runtime_auditor=unmet if as_criterion else [finding(**place, title="Not built")])
    waive_blocker("acceptance")
    assert project.run("gate", "plan", epic).code == 0


def test_an_id_that_blocks_two_councils_is_waived_in_one_at_a_time(project, model, epic):
    place = {"quote": CRITERION, "path": f".harness/specs/{epic}.md"}
    for council in ("plan", "acceptance"):
        model.respond = script(logic_reviewer=[finding(**place, title=f"Wrong at {council}")])
        (blocker,) = project.run("council", council, epic, "--json").json["blocking_findings"]
    for _ in range(2):
        assert project.run("waive", blocker["id"], "--reason", "Accepted").code == 0
    waivers = project.read_json(".harness/waivers.json")["waivers"]
    assert [waiver["council_type"] for waiver in waivers] == ["plan_council", "acceptance_council"]


def test_release_hears_of_an_edited_spec_and_needs_acceptance_at_the_present_risk(project, model, epic):
    assert project.run("council", "acceptance", epic).code == 0
    revise_spec(project, epic, "Totals include tax.")
    assert project.run("council", "release", epic).code == 0
    assert "Changed since acceptance: the spec" in model.requests[-1].shared
    assert project.run("state", "set-risk", epic, "high").code == 0
    assert project.run("council", "release", epic).code == 1
    assert [project.run("council", name, epic).code for name in ("acceptance", "release")] == [0, 0]


@pytest.mark.parametrize(
    ("globs", "risk"),
    [
        (["auth/**"], "high"),
        (["svc/auth/**"], "high"),
        (["web/**"], "medium"),
        (["*.py", "!svc/auth/**", "!shop.py"], "medium"),
    ],
)
def test_a_sub_projects_risk_rule_may_start_at_its_folder(project, globs, risk):
    project.write("svc/.harness/policy.toml", f"[[risk]]\npaths = {globs}\n")
    project.commit()
    project.write("svc/auth/login.py", "attempts = 3\n")
    start_change(project)
    assert project.run("-C", "svc", "review", "--dry-run", "--json").json["risk_level"] == risk


def test_runs_that_ask_nobody_do_not_put_a_blocker_out_of_mind(project, model, epic, monkeypatch):
    monkeypatch.setattr("harnessctl.councils.opening._OVERLAPPING_RUNS", 1)
    model.respond = script(logic_reviewer=[finding()])
    assert project.run("council", "acceptance", epic).code == 1
    project.write("shop.py", "def total(prices):\n    return sum(prices[1 : len(prices)])\n")
    assert project.run("override", "acceptance", epic, "--reason", "The shop is down").code == 0
    project.write("shop.py", "def total(prices):\n    return sum(list(prices)[1 : len(prices)])\n")
    finish_tasks(project, epic)
    model.respond = script(ruling("stands", "    return sum(list(prices)[1 : len(prices)])"))
    assert project.run("council", "acceptance", epic).code == 1


@pytest.mark.parametrize(
    ("path", "code"),
    [("AGENTS.md", 1), ("docs/rules.md", 1), ("docs/adr/0001-money.md", 1), ("docs/adr/0002-totals.md", 0)],
)
def test_a_rule_that_the_change_adds_fixes_none_of_its_blockers(project, model, path, code):
    project.write("docs/adr/0001-money.md", "# Money\n\nTotals hold every line.\n")
    project.write("docs/rules.md", "Every amount is in cents.\n")
    project.write("CLAUDE.md", "@docs/rules.md\n")
    project.commit()
    start_change(project)
    model.respond = script(logic_reviewer=[finding()])
    assert project.run("review", "--policy-ref", "main").code == 1
    rule = "A total leaves out the first line, which is a header."
    project.write(path, f"{rule}\n")
    project.commit()
    model.respond = script(ruling("fixed", rule, path))
    assert project.run("review", "--policy-ref", "main").code == code
