"""Running a council: reuse what still holds, ask for the rest, decide, and put it on record."""

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace

from harnessctl.councils.accept import Escalated
from harnessctl.councils.case import Case
from harnessctl.councils.concluding import conclude, conclude_unasked
from harnessctl.councils.decide import decide, findings_of, votes_of
from harnessctl.councils.failed_tests import raise_failed_tests, tests_of
from harnessctl.councils.outputs import remove_verdict
from harnessctl.councils.own_tests import with_own_tests
from harnessctl.councils.recording import record_blockers, record_rulings
from harnessctl.councils.reuse import (
    answers_in_full,
    checkout_fingerprint,
    has_unexamined,
    is_overridden_or_escalated,
    outside_objection,
    request_fingerprint,
    reusable,
)
from harnessctl.councils.run_facts import record_failed_work, run_facts
from harnessctl.engines.interface import Progress
from harnessctl.ledger.entries import Ballot, Judged
from harnessctl.records.base import fingerprint
from harnessctl.records.councils import INCOMPLETE, Council
from harnessctl.records.errors import HarnessError
from harnessctl.records.usage import Usage
from harnessctl.records.verdicts import Verdict
from harnessctl.records.votes import Problem, Vote
from harnessctl.reviewers.interface import Reviewer
from harnessctl.scope.evidence import record_evidence
from harnessctl.scope.model import Scope
from harnessctl.workspace.writing import locked

_UNFINISHED = Problem(kind="interrupted", cause="A later run began and did not finish", remedy="Run again.")


def run_lock(scope: Scope, council: Council, epic_id: str | None) -> AbstractContextManager[None]:
    """Held for a whole run, so that a second one waits and then replays it."""
    return locked(scope.local.state_dir / "locks" / fingerprint(scope.subject(epic_id), council.type)[:32])


def run_case(case: Case, progress: Progress) -> Verdict:
    case = with_own_tests(case)
    if is_overridden_or_escalated(case):
        return conclude_unasked(case)
    if objection := outside_objection(case):
        return conclude(case, objection, replayed=True)
    earlier = reusable(case)
    if earlier and answers_in_full(case, earlier):
        return conclude(case, earlier, replayed=True)
    for role in case.owed.roles:
        progress(role, "waiting")
    case, ballot, spent = _ask(case, case.seats, progress, earlier, is_whole=True)
    return conclude(case, ballot, spent=spent, replayed=earlier is not None and not spent.requests)


def run_seats(case: Case, roles: Sequence[str], progress: Progress) -> list[Vote]:
    """Finished votes of some seats. It is no round, but a blocker that it finds is a blocker."""
    if case.owed.loop.escalated:
        raise Escalated(case.owed)
    case = with_own_tests(case)
    seats = chosen_seats(case, roles)
    # Our own seats do not answer another tool's objection.
    is_whole = len(seats) == len(case.seats) and not outside_objection(case)
    case, ballot, spent = _ask(case, seats, progress, None, is_whole=is_whole)
    owed, asked = case.owed, {seat.role for seat in seats}
    findings = findings_of(owed, ballot)
    blocking = [found for found in findings if found.holds_up(owed.council)]
    followed = record_blockers(owed, case.history, ballot, blocking)
    facts = (
        run_facts(case, decide(owed, ballot), spent) | {"head": owed.head} if blocking else {"usage": spent}
    )
    case.scope.ledger.add(run := _unjudged(case, followed=followed, **facts))
    record_failed_work(case, run)
    if not tests_of(blocking):
        raise_failed_tests(case)  # Another seat answers for them, and may never sit.
    record_evidence(case.evidence, case.scope)
    if blocking:
        remove_verdict(case)
    case.scope.ledger.save()
    stamp = {"digest": owed.digest, "files": list(owed.files)}
    return [vote.model_copy(update=stamp) for vote in votes_of(owed, ballot, findings) if vote.role in asked]


def chosen_seats(case: Case, roles: Collection[str]) -> list[Reviewer]:
    owed, wanted = case.owed, {role.strip().lower() for role in roles}
    for role in sorted(wanted - set(owed.roles)):
        cause = f"{role!r} has no seat on this {owed.council.type} at {owed.risk} risk"
        raise HarnessError(cause, f"Its seats are: {', '.join(owed.roles)}.")
    return [seat for seat in case.seats if seat.role in wanted]


def _ask(
    case: Case, seats: Sequence[Reviewer], progress: Progress, earlier: Ballot | None, *, is_whole: bool
) -> tuple[Case, Ballot, Usage]:
    """The case as the ledger has it afterwards, the ballot, and what it cost."""
    # Loaded here so that a replay pays for neither the engines nor the checks.
    from harnessctl.councils.asking import CouncilRun

    ledger = case.scope.ledger
    # The replies on disk may be those that a second look was meant to replace.
    last = next(reversed(ledger.about(case.owed.content, Ballot)), None)
    was_cut_short = last is not None and any(vote.problem == _UNFINISHED for vote in last.votes)
    run = CouncilRun(case, seats, progress, warm_up=earlier is None, fresh=was_cut_short)
    earlier = earlier if earlier and run.would_see_the_same(earlier) else None
    if case.examiner and (
        has_unexamined(case, earlier) if earlier else run.context.parts or case.owed.blockers
    ):
        ledger.store.require_writable()
        if is_whole and not earlier:
            _withdraw_pass(case)
    ballot = run.ballot(earlier)
    looked_around = bool(
        case.dossier.change or (ballot.view and ballot.view.lookups) or run.context.ran_programs
    )
    if is_whole:
        ballot = ballot.model_copy(
            update={"asked": request_fingerprint(case), "exact": checkout_fingerprint(case) * looked_around}
        )
        ledger.add(ballot)
    stands = any(found.stands and not found.check and found.severity != "low" for found in ballot.findings)
    if case.examiner and (stands or case.owed.council.type != "acceptance_council"):
        ledger.add(run.snapshot(ballot))
    record_rulings(case.owed, case.history, ballot)
    if run.session.usage.requests:
        # A job that overlapped this one may have found more.
        ledger.store.refresh()
    return replace(case, owed=replace(case.owed, blockers=case.history.blockers())), ballot, run.session.usage


def _withdraw_pass(case: Case) -> None:
    """A pass must not outlive a second look that was cut short."""
    last = next((run for run in reversed(case.owed.loop.runs) if run.digest == case.owed.digest), None)
    if last and last.passed:
        votes = [Vote(role=role, problem=_UNFINISHED) for role in case.owed.roles]
        ballot = Ballot(
            topic=case.owed.content,
            votes=votes,
            engine=case.engine,
            asked=request_fingerprint(case),
            pipeline=case.scope.pipeline,
        )
        case.scope.ledger.add(ballot, _unjudged(case, digest=case.owed.digest, ballot=ballot.at))
        remove_verdict(case)
        case.scope.ledger.save(now=True)


def _unjudged(case: Case, **more: object) -> Judged:
    owed = case.owed
    fields: dict[str, object] = {
        "topic": case.subject,
        "council": owed.council.type,
        "content": owed.content,
        "risk": owed.stated_risk,
    }
    fields |= {"verdict": INCOMPLETE, "passed": False, "is_round": False}
    return Judged.model_validate(fields | {"results": owed.results, "reports": case.evidence.reports} | more)
