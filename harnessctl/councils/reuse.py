"""When the ledger already holds the answer, so that no reviewer need be asked."""

from importlib.metadata import version

from harnessctl.councils.case import Case
from harnessctl.councils.decide import decide
from harnessctl.ledger.entries import Ballot
from harnessctl.records.base import fingerprint
from harnessctl.records.councils import STANCES, Stance
from harnessctl.records.findings import rank, unsettled
from harnessctl.records.votes import Vote


def is_overridden_or_escalated(case: Case) -> bool:
    """A person has decided, or has to, so no reviewer is asked."""
    return case.owed.override is not None or case.owed.loop.escalated


def last_ballot(case: Case) -> Ballot | None:
    runs = (run for run in reversed(case.owed.loop.runs) if run.content == case.owed.content and run.ballot)
    return next(map(case.ballot_of, runs), None)


def reusable(case: Case) -> Ballot | None:
    """The models' last answer to this question, if it was whole. Checks and programs can run again."""
    scope, asked, terms = case.scope, request_fingerprint(case), None
    # A fork is reviewed in a job that has none of its test results.
    if scope.event and scope.event.outside and not scope.event.privileged:
        terms = reading_terms(case)
    ballots = (b for b in reversed(scope.ledger.about(case.owed.content, Ballot)) if scope.believes(b))
    ballots = (b for b in ballots if b.at > case.owed.read_after)
    ballot = next((b for b in ballots if b.asked == asked or b.terms == terms), None)
    programs = {seat.role for seat in case.seats if not seat.choice}
    votes = (vote for vote in (ballot.votes if ballot else ()) if vote.role not in programs)
    if scope.fresh or ballot is None or any(vote.problem or unsettled(vote.criteria) for vote in votes):
        return None
    change = case.dossier.change
    return ballot if not change or ballot.covers.issuperset(file.path for file in change.readable) else None


def reading_terms(case: Case) -> str:
    """All that a reading depends on besides the files. On a new base, what they use may differ."""
    owed = case.owed
    return fingerprint(
        version("harnessctl"), owed.standard, owed.spec, owed.range and owed.range.base, case.models
    )


def outside_objection(case: Case) -> Ballot | None:
    """Votes made elsewhere have failed this content, under any name. Only `--fresh` asks for other ones."""
    ballots = case.scope.ledger.about(case.owed.content, Ballot)
    ballot = next(filter(case.scope.believes, reversed(ballots)), None)
    if ballot is None or case.scope.fresh or not any(map(objects, ballot.votes)):
        return None
    # It must be enough to fail the content whatever the seats that have not voted would say.
    absent = set(case.owed.roles) - {vote.role for vote in ballot.votes}
    word = case.owed.council.word(Stance.PASS)
    at_best = [*ballot.votes, *(Vote(role=role, verdict=word) for role in absent)]
    return None if decide(case.owed, ballot.model_copy(update={"votes": at_best})).passed else ballot


def objects(vote: Vote) -> bool:
    """In a ballot, only a vote made elsewhere has findings of its own."""
    is_against = STANCES.get(vote.verdict, Stance.PASS) >= Stance.REVISE
    return any(is_against or rank(finding.severity) > rank("medium") for finding in vote.findings)


def answers_in_full(case: Case, ballot: Ballot) -> bool:
    if ballot.asked != request_fingerprint(case) or any(vote.problem for vote in ballot.votes):
        return False
    reported = {finding.id for finding in ballot.findings}
    unreported = (
        each for each in case.owed.blockers if each.finding.check and each.finding.id not in reported
    )
    # A check that has objected since must look again.
    if any(each.raised[-1].at > ballot.at for each in unreported):
        return False
    return ballot.exact in ("", ballot.exact and checkout_fingerprint(case)) and not has_unexamined(
        case, ballot
    )


def has_unexamined(case: Case, ballot: Ballot) -> bool:
    owed = case.owed
    pending = (b for b in owed.blockers if b.state == "held" and not b.was_upheld_on(owed.content))
    claims = [*(blocker.finding for blocker in pending), *(f for f in ballot.findings if not f.examined)]
    is_owed = any(not claim.check and owed.waiving.applied(claim).holds_up(owed.council) for claim in claims)
    return case.examiner is not None and (is_owed or any(vote.unexamined for vote in ballot.votes))


def request_fingerprint(case: Case) -> str:
    return fingerprint(version("harnessctl"), case.question, case.models, bool(case.owed.criteria))


def checkout_fingerprint(case: Case) -> str:
    """The checks also read the commits and the bookkeeping."""
    return fingerprint(case.owed.head, case.tree and case.tree.id)
