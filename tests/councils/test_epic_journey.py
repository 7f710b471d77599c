"""An epic from SPEC to release, through the real SDK."""

import pytest

from tests.support.model_server import FAULTS, SLOW_FAULTS
from tests.support.project import Project
from tests.support.reviewing import FIXED, finding, finish_tasks, script, seat_of, start_change
from tests.support.schemas import assert_valid_files


def pass_through(project, epic, council, stage):
    assert project.run("state", "transition", epic, stage).code == 4
    assert project.run("council", council, epic).code == 0
    assert project.run("state", "transition", epic, stage).code == 0


@pytest.fixture
def built(project, model):
    """An epic at VERIFY whose work is on a branch."""
    epic = project.sound_epic()
    assert project.run("state", "transition", epic, "SPEC").code == 0
    pass_through(project, epic, "light", "PLAN")
    project.commit()
    pass_through(project, epic, "plan", "EXECUTE")
    start_change(project, FIXED)
    finish_tasks(project, epic)
    assert project.run("state", "transition", epic, "VERIFY").code == 0
    return epic


def test_an_epic_goes_from_spec_to_a_passing_release_gate(project, model, built):
    pass_through(project, built, "acceptance", "DONE")
    project.commit()
    project.git("switch", "main")
    project.git("merge", "--squash", "totals")
    project.commit()

    assert project.run("gate", "release", built).code == 4
    assert project.run("council", "release", built, "--json").json["verdict"] == "RELEASE_READY"
    assert "Changed since acceptance: nothing" in model.requests[-1].shared
    project.commit()
    assert [project.run("gate", name, built).code for name in ("light", "plan", "acceptance", "release")] == [
        0
    ] * 4
    assert len(model.requests) == 3 + 5 + 5 + 3
    assert not any(seen.rejected for seen in model.requests)
    assert {"verdict", "vote", "state", "receipt"} <= assert_valid_files(project.root)

    project.write("README.md", "# Shop, edited\n")
    assert project.run("gate", "release", built).code == 4
    assert project.run("gate", "plan", built).code == 0


def test_release_needs_an_acceptance_that_a_model_passed(project, model, built):
    assert project.run("council", "release", built, "--json").json["verdict"] == "NOT_READY"
    assert project.run("council", "acceptance", built, "--engine", "rules").code == 0
    assert project.run("council", "release", built).code == 1
    assert project.run("council", "acceptance", built).code == 0
    assert project.run("council", "release", built).code == 0


def test_release_conditions_pass_unless_strict(project, model, built):
    project.run("override", "acceptance", built, "--reason", "Reviewed in person")
    model.respond = script(runtime_auditor=[finding("medium", "return sum(prices)", title="No rollback")])
    verdict = project.run("council", "release", built, "--json").json
    assert "Overridden by maintainer: Reviewed in person" in model.requests[-1].shared
    assert (verdict["verdict"], verdict["conditions"]) == (
        "RELEASE_WITH_CONDITIONS",
        ["No rollback: Add up every line."],
    )
    assert project.run("gate", "release", built).code == 0
    assert project.run("gate", "release", built, "--strict").code == 3
    assert project.run("council", "release", built, "--strict", "--fresh").code == 3


def test_each_criterion_is_reported_and_an_unmet_one_blocks(project, model, built):
    project.write("tests/test_shop.py", "def test_total():\n    assert total([100, 250]) == 350\n")
    project.commit()
    finish_tasks(project, built)
    criteria = [
        {"id": "FR-01", "status": "met", "path": "shop.py", "quote": "return sum(prices)"},
        {"id": "FR-01", "status": "met", "path": "tests/test_shop.py", "quote": "total([100, 250]) == 350"},
        {"id": "FR-02", "status": "met", "path": "shop.py", "quote": "if not prices: return 0"},
    ]
    model.respond = script(runtime_auditor={"summary": "", "findings": [], "criteria": criteria})
    first, second = project.run("council", "acceptance", built, "--json").json["criteria"]
    assert (first["status"], first["code"], first["tests"]) == (
        "met",
        ["shop.py:3"],
        ["tests/test_shop.py:2"],
    )
    assert second["status"] == "unanswered"
    assert project.run("gate", "acceptance", built).code == 4

    criteria[2]["status"] = "unverifiable"
    assert project.run("council", "acceptance", built).code == 0
    (condition,) = project.run("council", "release", built, "--json").json["conditions"]
    assert "FR-02" in condition

    criteria[2]["status"] = "unmet"
    verdict = project.run("council", "acceptance", built, "--fresh", "--json").json
    assert (verdict["verdict"], verdict["criteria"][1]["status"]) == ("FAIL", "unmet")
    assert verdict["blocking_findings"][0]["path"].endswith(f"{built}.md")
    assert project.run("state", "transition", built, "DONE").code == 1


@pytest.mark.parametrize("fault", FAULTS)
def test_every_provider_failure_is_incomplete(project, model, fault):
    epic = project.sound_epic()
    if fault in SLOW_FAULTS:
        project.write(".harness/policy.toml", "[limits]\ndeadline_seconds = 0.5\n")
    model.respond = script(challenger=FAULTS[fault])
    result = project.run("council", "light", epic, "--json")
    assert (result.code, result.json["verdict"], result.json["round"]) == (4, "INCOMPLETE", 0)
    problem = result.json["reviewers"][0]["problem"]
    assert problem["cause"] and problem["remedy"]


def test_a_rerun_pays_only_for_the_missing_seat(project, model):
    epic = project.sound_epic()
    model.respond = script(test_reviewer=FAULTS["refusal"])
    assert "4 of 5 seats answered" in project.run("council", "plan", epic).out
    model.reset()
    model.respond = script()
    assert project.run("council", "plan", epic).code == 0
    assert list(map(seat_of, model.requests)) == ["test-reviewer"]


def test_missing_credentials_are_incomplete_and_replace_an_older_pass(project, model, monkeypatch):
    epic = project.sound_epic()
    assert project.run("council", "plan", epic).code == 0
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    result = project.run("council", "plan", epic, "--fresh")
    assert result.code == 4
    assert "ANTHROPIC_API_KEY" in result.out
    assert project.run("gate", "plan", epic).code == 4


@pytest.mark.parametrize(("risk", "seats"), [("low", 5), ("high", 7)])
def test_seats_follow_the_risk_and_share_one_prefix(project, model, risk, seats):
    verdict = project.run("council", "plan", project.sound_epic(risk), "--json").json
    assert len(verdict["reviewers"]) == len({seen.task for seen in model.requests}) == seats
    assert [bool(seen.cache_write) for seen in model.requests] == [True] + [False] * (seats - 1)
    assert verdict["usage"]["requests"] == seats


@pytest.mark.parametrize("arguments", [("plan", "sh-9"), ("plan", "../x"), ("planning", "sh-1")])
def test_bad_names_are_exit_2_and_write_nothing(project, arguments):
    project.sound_epic()
    project.commit()
    assert project.run("council", *arguments, "--engine", "rules").code == 2
    assert project.git("status", "--porcelain") == ""


def land_other_work(project):
    project.git("switch", "main")
    project.write("notes.txt", "Other work.\n")
    project.commit()


def test_a_rebase_and_a_busy_default_branch_do_not_block_tested_work(project, model, built):
    assert project.run("council", "acceptance", built).code == 0
    project.commit()
    land_other_work(project)
    project.git("rebase", "main", "totals")
    assert project.run("gate", "acceptance", built).code == 4
    assert project.run("council", "acceptance", built).code == 0
    project.commit()
    project.git("switch", "main")
    project.git("merge", "--squash", "totals")
    project.write("later.txt", "More of other people's work.\n")
    project.commit()
    verdict = project.run("council", "release", built, "--json").json
    assert verdict["verdict"] == "RELEASE_WITH_CONDITIONS"
    assert "Changed since acceptance: later.txt." in verdict["notices"]


def test_an_edit_since_acceptance_meets_that_councils_added_seats(project, model, built):
    def release_seats():
        verdict = project.run("council", "release", built, "--json").json
        return [seat["role"] for seat in verdict["reviewers"]]

    project.write(".harness/policy.toml", '[councils.acceptance]\nadd = ["project-reviewer"]\n')
    project.commit()
    finish_tasks(project, built)
    assert project.run("council", "acceptance", built).code == 0
    assert "project-reviewer" not in release_seats()
    project.write("later.txt", "More work.\n")
    project.commit()
    assert "project-reviewer" in release_seats()


def test_a_narrow_base_is_not_kept_for_later_runs(project, model, built):
    project.commit()
    project.git("switch", "main")
    project.git("merge", "totals")
    project.write("notes.txt", "A last touch.\n")
    project.commit()
    project.run("council", "acceptance", built, "--base", "HEAD~1")
    files = project.run("council", "acceptance", built, "--json").json["files"]
    assert "shop.py" in [file["path"] for file in files]


def test_nothing_gets_past_an_acceptance_that_has_since_failed(project, model, built):
    pass_through(project, built, "acceptance", "BUILD")
    model.respond = script(logic_reviewer=[finding(quote="return sum(prices)")])
    assert project.run("council", "acceptance", built, "--fresh").code == 1
    assert project.run("state", "transition", built, "DONE").code == 1
    for seat in ("logic-reviewer", "security-reviewer", "runtime-auditor"):
        project.write(f"votes/{seat}.json", '{"verdict": "pass"}')
    assert project.run("aggregate", "release", built, "--votes", "votes").code == 1


def test_release_does_not_rest_on_a_lapsed_waiver(project, model, built):
    model.respond = script(code_reviewer=[finding(quote="return sum(prices)")])
    (blocker,) = project.run("council", "acceptance", built, "--json").json["blocking_findings"]
    project.run("waive", blocker["id"], "--reason", "For now")
    assert project.run("council", "acceptance", built).code == 0
    assert project.run("council", "release", built).code == 0
    (project.root / ".harness/waivers.json").unlink()
    assert project.run("council", "release", built).code == 1


def test_an_override_does_not_cover_later_edits_to_an_unread_file(project, model, built):
    project.write("draft.py", "x = 1\n")
    project.run("override", "acceptance", built, "--reason", "Seen")
    assert project.run("gate", "acceptance", built).code == 0
    project.write("draft.py", "x = 1000\n")
    assert project.run("gate", "acceptance", built).code == 4


def test_a_run_that_settles_no_criterion_is_incomplete(project, model, built):
    criteria = [
        {"id": name, "status": "unverifiable", "path": "", "quote": ""} for name in ("FR-01", "FR-02")
    ]
    model.respond = script(runtime_auditor={"summary": "", "findings": [], "criteria": criteria})
    assert project.run("council", "acceptance", built).code == 4


def test_an_edit_after_acceptance_needs_a_review_before_the_next_move(project, model, built):
    pass_through(project, built, "acceptance", "BUILD")
    project.write("shop.py", f"{FIXED}\nTAX = 20\n")
    assert project.run("state", "transition", built, "DONE").code == 4
    assert project.run("review", "--engine", "rules").code == 0
    assert project.run("state", "transition", built, "DONE").code == 4
    assert project.run("review").code == 0
    assert project.run("state", "transition", built, "DONE").code == 0


@pytest.mark.parametrize("dropped", ["criterion", "task"])
def test_dropping_what_the_plan_promised_needs_a_person(project, model, built, dropped):
    spec = project.root / f".harness/specs/{built}.md"
    if dropped == "criterion":
        spec.write_text(spec.read_text().replace("has a total of 0", "is allowed"))
    else:
        project.edit_json(f".harness/tasks/{built}.1.json", status="cancelled")
        project.edit_json(f".harness/tasks/{built}.2.json", acceptance_criteria=["FR-01, FR-02: Tests pass."])
    verdict = project.run("council", "acceptance", built, "--json")
    assert (verdict.code, len(verdict.json["unapproved"])) == (5, 1)
    assert project.run("state", "transition", built, "DONE").code == 5
    model.reset()
    assert project.run("approve", "--reason", "Agreed with the customer").code == 0
    assert (project.run("council", "acceptance", built).code, model.requests) == (0, [])
    assert project.run("state", "transition", built, "DONE").code == 0


def test_release_is_told_when_the_plans_verdict_is_stale(project, model, built):
    project.edit_json(f".harness/tasks/{built}.1.json", title="Add up the lines, in cents")
    assert [project.run("council", name, built).code for name in ("acceptance", "release")] == [0, 0]
    assert "plan_council: no verdict that counts (stale)" in model.requests[-1].shared


def test_a_replay_keeps_what_the_run_cost(project, model, built):
    first, again = (project.run("council", "acceptance", built, "--json").json for _ in range(2))
    assert (again["replayed"], again["usage"], first["usage"]["requests"]) == (True, first["usage"], 5)


def test_going_back_to_plan_sheds_no_criterion(project, model, built):
    project.edit_json(f".harness/features/{built}/state.json", current_stage="PLAN")
    spec = project.root / f".harness/specs/{built}.md"
    spec.write_text(spec.read_text().replace("has a total of 0", "is allowed"))
    assert project.run("council", "plan", built).code == 5


def test_release_judges_the_criteria_again_if_their_evidence_was_edited(project, model, built):
    pass_through(project, built, "acceptance", "DONE")
    project.write("shop.py", FIXED.replace("sum(prices)", "max(prices)"))
    project.commit()
    assert project.run("review").code == 0
    criteria = [{"id": "FR-01", "status": "unmet", "path": "shop.py", "quote": "return max(prices)"}]
    model.respond = script(runtime_auditor={"summary": "", "findings": [], "criteria": criteria})
    assert project.run("council", "release", built).code == 1


def test_a_receipt_that_fails_after_acceptance_holds_the_next_move(project, model, built):
    pass_through(project, built, "acceptance", "BUILD")
    project.run("receipt", "record", f"{built}.1", "--", "false")
    assert project.run("state", "transition", built, "DONE").code == 4


def test_a_receipt_is_outdated_by_new_work_that_was_pushed_to_the_default_branch(project, built, tmp_path):
    project.commit()
    project.git("switch", "--quiet", "--force-create", "main")
    project.write("tax.py", "RATE = 20\n")
    project.commit()
    project.git("init", "--quiet", "--bare", str(tmp_path / "origin.git"))
    project.git("remote", "add", "origin", str(tmp_path / "origin.git"))
    project.git("push", "--quiet", "origin", "main")
    assert project.run("council", "acceptance", built).code == 1
    finish_tasks(project, built)
    assert project.run("council", "acceptance", built).code == 0


def test_a_receipt_is_not_outdated_by_what_a_pull_brings_to_the_default_branch(project, built, tmp_path):
    project.commit()
    project.git("switch", "--quiet", "--force-create", "main")
    identity = ("--config=user.name=colleague", "--config=user.email=colleague@example.com")
    project.git("clone", "--quiet", *identity, ".", str(tmp_path / "colleague"))
    colleague = Project(tmp_path / "colleague")
    colleague.write("tax.py", "RATE = 20\n")
    colleague.commit()
    project.git("remote", "add", "origin", str(colleague.root))
    project.git("pull", "--quiet", "origin", "main")
    assert project.run("council", "acceptance", built).code == 0
