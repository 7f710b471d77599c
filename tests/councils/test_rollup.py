import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harnessctl.councils.rollup import decided, roll_up
from harnessctl.records.councils import COUNCILS, INCOMPLETE, RISK_LEVELS, STANCES, Stance
from harnessctl.records.errors import ExitCode
from harnessctl.records.findings import SEVERITIES, Finding, rank
from harnessctl.records.verdicts import exit_code_for
from harnessctl.records.votes import Problem, Vote

LIGHT, PLAN, ACCEPTANCE, RELEASE = COUNCILS.values()
SILENT = Problem(kind="timeout", cause="No answer")
quick = settings(max_examples=200, deadline=None, derandomize=True, database=None)


def strictness(word):
    return 2.5 if word == INCOMPLETE else STANCES[word]


def vote(council, role, stance, severity="none"):
    if stance is None:
        return Vote(role=role, severity=severity, problem=SILENT)
    return Vote(role=role, verdict=council.word(stance), severity=severity)


def votes_by(council, roles):
    stances = st.sampled_from([Stance.PASS] * 6 + [*Stance, None])
    severities = st.sampled_from(["none"] * 6 + list(SEVERITIES))
    return st.builds(vote, st.just(council), st.sampled_from(roles), stances, severities)


@st.composite
def sittings(draw):
    council = draw(st.sampled_from(list(COUNCILS.values())))
    votes = [draw(votes_by(council, [role])) for role in council.seats]
    votes += draw(st.lists(votes_by(council, [*council.seats, "guest", "visitor"]), max_size=3))
    return council, draw(st.sampled_from(RISK_LEVELS)), votes


@quick
@given(sittings(), st.data())
def test_order_does_not_matter(sitting, data):
    council, risk, votes = sitting
    shuffled = data.draw(st.permutations(votes))
    assert roll_up(council, risk, council.seats, shuffled) == roll_up(council, risk, council.seats, votes)


@quick
@given(sittings(), st.data())
def test_a_stricter_vote_never_softens_the_verdict(sitting, data):
    council, risk, votes = sitting
    index = data.draw(st.integers(0, len(votes) - 1))
    old = votes[index]
    stricter = [
        candidate
        for stance in [*Stance, None]
        for severity in SEVERITIES[rank(old.severity) :]
        if strictness((candidate := vote(council, old.role, stance, severity)).verdict)
        >= strictness(old.verdict)
    ]
    changed = [*votes[:index], data.draw(st.sampled_from(stricter)), *votes[index + 1 :]]
    before, after = (roll_up(council, risk, council.seats, cast).word for cast in (votes, changed))
    assert strictness(after) >= strictness(before)


@quick
@given(sittings(), st.data())
def test_a_further_vote_can_only_tighten(sitting, data):
    council, risk, votes = sitting
    extra = data.draw(votes_by(council, [*council.seats, "guest", "stranger"]))
    before, after = (roll_up(council, risk, council.seats, cast).word for cast in (votes, [*votes, extra]))
    assert strictness(after) >= strictness(before)


@quick
@given(sittings(), st.data())
def test_an_unanswered_seat_or_unread_file_never_passes(sitting, data):
    council, risk, votes = sitting
    role = data.draw(st.sampled_from(council.seats))
    others = [cast for cast in votes if cast.role != role]
    for outcome in (
        roll_up(council, risk, council.seats, others),
        roll_up(council, risk, council.seats, [*votes, vote(council, role, None)]),
        roll_up(council, risk, council.seats, votes, unread=True),
    ):
        assert exit_code_for(outcome.word) is not ExitCode.PASSED


@pytest.mark.parametrize(
    ("council", "risk", "cast", "word"),
    [
        (PLAN, "medium", [], "READY"),
        (PLAN, "medium", [(Stance.REVISE, "medium")], "REVISE"),
        (PLAN, "low", [(Stance.REVISE, "medium")] * 2, "READY"),
        (PLAN, "low", [(Stance.REVISE, "medium")] * 3, "REVISE"),
        (PLAN, "low", [(Stance.REVISE, "high")], "REVISE"),
        (PLAN, "low", [(Stance.BLOCK, "low"), (None, "none")], "BLOCK"),
        (PLAN, "low", [(Stance.PASS, "critical")], "BLOCK"),
        (PLAN, "high", [(Stance.PASS, "high")], "REVISE"),
        (PLAN, "medium", [(Stance.REVISE, "medium"), (None, "none")], "INCOMPLETE"),
        (LIGHT, "medium", [(Stance.BLOCK, "high")], "HOLD"),
        (ACCEPTANCE, "high", [(Stance.PASS, "high")], "FAIL"),
        (ACCEPTANCE, "high", [(Stance.PASS, "medium")], "PASS"),
        (RELEASE, "medium", [(Stance.CONDITIONS, "medium")], "RELEASE_WITH_CONDITIONS"),
    ],
)
def test_the_first_rule_that_matches_wins(council, risk, cast, word):
    cast = cast + [(Stance.PASS, "none")] * len(council.seats)
    votes = [vote(council, role, *said) for role, said in zip(council.seats, cast, strict=False)]
    assert roll_up(council, risk, council.seats, votes).word == word


@pytest.mark.parametrize(
    ("severity", "words"),
    [
        ("low", ["GO", "READY", "PASS", "RELEASE_READY"]),
        ("medium", ["REVISE", "REVISE", "PASS", "RELEASE_WITH_CONDITIONS"]),
        ("high", ["HOLD", "BLOCK", "FAIL", "NOT_READY"]),
    ],
)
def test_the_worst_standing_finding_decides_the_vote(severity, words):
    findings = [
        Finding(severity=severity, title="real"),
        Finding(severity="critical", title="x", demoted="no"),
    ]
    seat = Vote(role="seat")
    assert [decided(council, seat, findings).verdict for council in COUNCILS.values()] == words
