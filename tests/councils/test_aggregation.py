import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harnessctl.records.councils import COUNCILS, STANCES
from harnessctl.reviewers.vote_files import read_vote
from tests.support.reviewing import (
    BOTH_MET,
    finding,
    finish_tasks,
    revise_spec,
    ruling,
    script,
    start_change,
)

SEATS = COUNCILS["plan_council"].seats
SPEC_LINE = "Customers see what an order costs before they pay."


@pytest.fixture
def epic(project):
    return project.sound_epic()


def cast(project, epic, council="plan_council", word="ready", **files):
    votes = {seat: {"verdict": word, "criteria": BOTH_MET} for seat in COUNCILS[council].seats}
    for name, vote in (votes | {name.replace("_", "-"): vote for name, vote in files.items()}).items():
        if vote is not None:
            text = vote if isinstance(vote, str) else json.dumps(vote)
            project.write(f".harness/features/{epic}/councils/votes-{council}/{name}.json", text)
    return project.run("aggregate", council, epic, "--json")


@pytest.mark.parametrize(
    ("files", "word", "code"),
    [
        ({}, "READY", 0),
        ({"code_reviewer": '\ufeff{"Verdict": " Pass "}\r\n'}, "READY", 0),
        ({"code_reviewer": {"verdict": "READY_WITH_CONDITIONS"}}, "READY", 0),
        ({"code_reviewer": {"verdict": "revise"}}, "REVISE", 3),
        ({"code_reviewer": {"verdict": "FAIL"}}, "BLOCK", 1),
        ({"code_reviewer": {"verdict": "READY", "findings": [{"severity": "Critical"}]}}, "BLOCK", 1),
        ({"code_reviewer": None}, "INCOMPLETE", 4),
        ({"code_reviewer": '{"verdict": "REA'}, "INCOMPLETE", 4),
        ({"code_reviewer": {"verdict": "LGTM"}}, "INCOMPLETE", 4),
        ({"code_reviewer": '{"verdict": "BLOCK", "verdict": "READY"}'}, "INCOMPLETE", 4),
        ({"code_reviewer": {"verdict": "READY", "digest": "another"}}, "INCOMPLETE", 4),
        ({"code_reviewer": {"verdict": "READY", "epic_id": "sh-9-other"}}, "INCOMPLETE", 4),
        (
            {"code_reviewer": {"verdict": "READY", "findings": {"a": {"severity": "critical"}}}},
            "INCOMPLETE",
            4,
        ),
        ({"code_reviewer": None, "guest": {"verdict": "READY"}}, "INCOMPLETE", 4),
        ({"code_reviewer": None, "other": {"role": "Code Reviewer", "verdict": "READY"}}, "READY", 0),
        ({"second": {"role": "code-reviewer", "verdict": "BLOCK"}}, "BLOCK", 1),
        ({"guest": {"verdict": "REVISE"}}, "REVISE", 3),
        ({"guest": {"verdict": "READY", "criteria": [{"id": "coverage", "status": 80}, "fast"]}}, "READY", 0),
    ],
)
def test_votes_made_elsewhere(project, epic, files, word, code):
    result = cast(project, epic, **files)
    assert (result.json["verdict"], result.code) == (word, code)
    assert project.run("gate", "plan", epic).code == code


@pytest.mark.parametrize(
    ("word", "verdict"),
    [("REVISE", "NOT_READY"), ("FAIL", "NOT_READY"), ("CONDITIONAL_PASS", "RELEASE_WITH_CONDITIONS")],
)
def test_another_councils_word_maps_by_column(project, epic, word, verdict):
    finish_tasks(project, epic)
    assert cast(project, epic, "acceptance_council").code == 0
    assert cast(project, epic, "release_council", word).json["verdict"] == verdict


def test_votes_on_no_change_still_go_stale_when_the_code_moves(project, epic):
    finish_tasks(project, epic)
    project.commit()
    assert cast(project, epic, "acceptance_council").code == 0
    project.write("shop.py", "print('unreviewed')\n")
    project.commit()
    assert project.run("gate", "acceptance", epic).code == 4


def test_in_ci_votes_count_only_from_a_named_folder_and_with_a_digest(project, epic):
    cast(project, epic)
    folder, ci = f".harness/features/{epic}/councils/votes-plan_council", {"CI": "true"}
    assert project.run("aggregate", "plan", epic, env=ci).code == 4
    assert "no digest" in project.run("aggregate", "plan", epic, "--votes", folder, env=ci).out
    project.write(".harness/policy.toml", "accept_votes_without_digest = true\n")
    assert project.run("aggregate", "plan", epic, "--votes", folder, env=ci).code == 4
    project.commit()
    project.git("switch", "--quiet", "--create", "later")
    project.commit()
    assert project.run("aggregate", "plan", epic, "--votes", folder, env=ci).code == 0


def test_a_vote_with_no_digest_is_bound_to_what_it_was_first_counted_for(project, epic):
    assert cast(project, epic).code == 0
    revise_spec(project, epic, "Totals include tax.")
    assert project.run("aggregate", "plan", epic).code == 4
    digest = project.run("council", "plan", epic, "--dry-run", "--json").json["digest"]
    votes = {seat.replace("-", "_"): {"verdict": "ready", "digest": digest} for seat in SEATS}
    assert cast(project, epic, **votes).code == 0


def test_the_checks_run_whatever_the_votes_say(project, epic):
    project.commit()
    start_change(project, "def (:\n")
    checks = {found["check"] for found in cast(project, epic, "acceptance_council").json["blocking_findings"]}
    assert checks == {"syntax-error", "unfinished-task"}
    assert project.run("gate", "acceptance", epic).code == 1


def test_foreign_votes_never_clear_an_open_blocker(project, model, epic):
    model.respond = script(logic_reviewer=[finding(quote=SPEC_LINE)])
    assert project.run("council", "plan", epic).code == 1
    revise_spec(project, epic, "Nothing that matters.")
    result = cast(project, epic)
    assert (result.code, result.json["blocking_findings"][0]["status"]) == (1, "open")


def test_a_job_per_seat_reaches_the_verdict_of_one_process(project, model, epic):
    def by_matrix():
        for seat in SEATS:
            project.run("council", "plan", epic, "--only", seat)
        return project.run("aggregate", "plan", epic, "--json").json

    model.respond = script(
        logic_reviewer=[finding(quote=SPEC_LINE)], code_reviewer=[finding(quote="Customers see what")]
    )
    project.run("council", "plan", epic, "--only", "logic-reviewer")
    assert project.run("gate", "plan", epic).code == 4
    verdict = by_matrix()
    (blocker,) = verdict["blocking_findings"]
    assert (verdict["verdict"], verdict["round"], len(blocker["roles"])) == ("BLOCK", 1, 2)

    spec = project.root / f".harness/specs/{epic}.md"
    spec.write_text(spec.read_text().replace(SPEC_LINE, "The total is shown before payment."))
    assert project.run("aggregate", "plan", epic).code != 0
    model.respond = script(ruling("fixed"))
    verdict = by_matrix()
    assert (verdict["verdict"], verdict["round"], verdict["engine"]) == ("READY", 2, "anthropic")


def test_rules_only_votes_make_a_rules_only_verdict(project, epic):
    project.run("council", "plan", epic, "--engine", "rules")
    assert project.run("aggregate", "plan", epic, "--json").json["engine"] == "rules"
    assert project.run("gate", "plan", epic).code == 4


KEYS = st.sampled_from(
    ["verdict", "severity", "role", "findings", "line", "schema_version", "digest", "warnings"]
)
WORDS = st.sampled_from(["PASS", "block", "high", "none", 1, None, True]) | st.text(max_size=5)
VALUES = st.recursive(
    WORDS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner), max_leaves=12
)


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(st.binary(max_size=20) | st.dictionaries(KEYS, VALUES).map(lambda value: json.dumps(value).encode()))
def test_any_file_is_a_vote_with_a_known_word_or_an_unanswered_seat(data):
    vote = read_vote(data, COUNCILS["plan_council"], name="seat", source="seat.json")
    assert vote.problem or vote.verdict in STANCES


def test_the_release_gate_wants_an_acceptance_behind_outside_votes(project, epic):
    finish_tasks(project, epic)
    assert cast(project, epic, "release_council").code == 1
    assert "no passing acceptance" in project.run("gate", "release", epic).out
    cast(project, epic, "acceptance_council")
    cast(project, epic, "release_council")
    assert project.run("gate", "release", epic).code == 0


@pytest.mark.parametrize(
    ("second", "code", "status"),
    [(None, 4, "unanswered"), ("unmet", 1, "unmet"), ("unverifiable", 0, "unverifiable")],
)
def test_votes_made_elsewhere_owe_each_criterion(project, epic, second, code, status):
    finish_tasks(project, epic)
    criteria = [BOTH_MET[0], *([{"id": "FR-02", "status": second}] if second else [])]
    votes = {seat: {"verdict": "pass"} for seat in COUNCILS["acceptance_council"].seats}
    votes["guest"] = {"verdict": "pass", "criteria": criteria}
    result = cast(project, epic, "acceptance_council", **votes)
    assert (result.code, [each["status"] for each in result.json["criteria"]]) == (code, ["met", status])
    assert project.run("gate", "acceptance", epic).code == code


def test_an_unknown_status_for_a_criterion_is_not_outweighed_by_another_vote(project, epic):
    finish_tasks(project, epic)
    guest = {"verdict": "pass", "criteria": [{"id": "fr-02", "status": "fail"}]}
    result = cast(project, epic, "acceptance_council", "pass", guest=guest)
    assert (result.code, "no known status for FR-02" in result.out) == (4, True)


@pytest.mark.parametrize("role", ["scanner", "security-reviewer"])
def test_our_own_seats_do_not_answer_another_tools_objection(project, model, epic, tmp_path, role):
    (votes := tmp_path / "votes").mkdir()
    (votes / f"{role}.json").write_text('{"verdict": "fail", "summary": "The spec names a broken cipher."}')
    assert project.run("aggregate", "plan", epic, "--votes", votes).code == 1
    assert project.run("council", "plan", epic).code == 1
    project.run("council", "plan", epic, *(word for seat in SEATS for word in ("--only", seat)))
    assert [project.run(command, "plan", epic).code for command in ("aggregate", "council")] == [1, 1]
    assert project.run("council", "plan", epic, "--fresh").code == 0
    assert project.run("council", "plan", epic).code == 0


def test_a_version_number_does_not_hide_a_votes_blockers(project, epic):
    vote = {"schema_version": 1, "verdict": "READY", "blocking_findings": [{"severity": "critical"}]}
    assert cast(project, epic, guest=vote).code == 1


@pytest.mark.parametrize(("word", "code"), [("pass", 0), ("revise", 4)])
def test_a_lone_vote_holds_the_council_only_if_it_would_fail_it(project, model, epic, tmp_path, word, code):
    vote = {"verdict": word, "findings": [{"severity": "high", "title": "The cipher is old"}]}
    (votes := tmp_path / "votes").mkdir()
    (votes / "scanner.json").write_text(json.dumps(vote))
    assert project.run("aggregate", "plan", epic, "--votes", votes).code == 4
    assert project.run("council", "plan", epic).code == code
