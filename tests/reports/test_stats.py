from harnessctl.ledger.entries import Ballot, Disputed, Judged, Raised, Refuted
from harnessctl.records.disputes import Dispute
from harnessctl.records.findings import Finding
from harnessctl.records.usage import Usage
from harnessctl.records.votes import Vote
from harnessctl.reports.stats import stats_of
from harnessctl.reports.stats_sections import sections

COUNCIL = "acceptance_council"


def in_order(*entries):
    """Dated as given, and handed over backwards."""
    dated = [entry.model_copy(update={"at": f"2027-01-01T00:00:{n:02}Z"}) for n, entry in enumerate(entries)]
    return dated[::-1]


def run(content, passed, **more):
    about = {"topic": "web/.harness the default branch", "council": COUNCIL, "is_round": True}
    return Judged(content=content, passed=passed, verdict="PASS" if passed else "FAIL", **about, **more)


def test_each_pass_on_the_default_branch_ends_a_change():
    runs = in_order(run("a", False), run("b", True), run("b", True), run("c", True), run("d", False))
    pull = run("e", False).model_copy(update={"topic": "web/.harness pull request 1"})
    stats = stats_of([*runs, pull, run("e", True)], ())
    landed = stats.changes["default_branch"]
    assert (landed.total, landed.passed, landed.stopped) == (3, 1, 2)
    assert stats.rounds_to_pass == {1: 1, 2: 1}


def test_a_blocker_that_was_wrong_is_no_catch_and_its_dispute_is_paid_for():
    finding = Finding(severity="high", title="A gap", roles=["logic-reviewer"])
    raised = [Raised(topic=name, finding=finding, council=COUNCIL, content="a") for name in "1234"]

    def disputed(name, result):
        said = {"by": "ana", "reason": "", "explanation": "", "usage": Usage(requests=1, cost_usd=0.5)}
        return Disputed(topic=name, content="a", dispute=Dispute(finding=finding, result=result, **said))

    refuted = [Refuted(topic=name, council=COUNCIL, reason="") for name in "13"]
    stats = stats_of(in_order(*raised, disputed("1", "refuted"), disputed("2", "stands"), *refuted), {"4"})
    assert {fate for fate, count in stats.blockers.items() if count == 1} == {
        *("disputed", "open", "refuted", "waived")
    }
    seat = stats.seats["logic-reviewer"]
    assert (seat.own_catches, seat.wrong, stats.spend["2027-01"].cost_usd) == (2, 2, 1.0)


def test_an_unknown_price_is_never_shown_as_free():
    usage = Usage(requests=2, input_tokens=9, cost_usd=None)
    ballot = Ballot(topic="a", engine="openai", read=["a.py"], votes=[Vote(role="a", model="m", usage=usage)])
    *_, spend, seats = sections(stats_of(in_order(ballot, ballot, run("a", True, usage=usage)), ()))
    assert "leaves out 2 requests" in spend.note
    assert list(seats.rows[0].cells) == ["a", "1", "0", "0", "0", "unknown", "-"]
