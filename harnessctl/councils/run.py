"""Running a council: reuse what still holds, ask for the rest, decide, and put it on record."""

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from importlib.metadata import version
from operator import attrgetter

from harnessctl.councils.accept import Escalated
from harnessctl.councils.case import Case
from harnessctl.councils.decide import as_run, decide, findings_of, votes_of
from harnessctl.councils.interrupts import log_escalations
from harnessctl.councils.outputs import remove_verdict, write_verdict, write_votes
from harnessctl.councils.recording import record_blockers, record_rulings, record_verdict
from harnessctl.councils.testing import with_own_tests
from harnessctl.engines.interface import Progress
from harnessctl.ledger.entries import Ballot, Judged
from harnessctl.ledger.store import LedgerError
from harnessctl.records.base import fingerprint
from harnessctl.records.councils import INCOMPLETE, Council
from harnessctl.records.errors import HarnessError
from harnessctl.records.findings import unsettled
from harnessctl.records.usage import Usage
from harnessctl.records.verdicts import Verdict
from harnessctl.records.votes import Problem, Vote
from harnessctl.reviewers.interface import Reviewer
from harnessctl.scope.evidence import record_evidence
from harnessctl.scope.landed_edits import record_unapproved
from harnessctl.scope.promises import promised_by
from harnessctl.scope.resolve import Scope
from harnessctl.workspace.writing import locked

# A run that repeats the last one in all of these is not recorded again.
_ESSENCE = attrgetter("digest", "ballot", "verdict", "head", "report_only")
_UNFINISHED = Problem(kind="interrupted", cause="A later run began and did not finish", remedy="Run again.")


def taking_turns(scope: Scope, council: Council, epic_id: str | None) -> AbstractContextManager[None]:
    """Held for a whole run, so that a second one waits and then replays it."""
    return locked(scope.local.state_dir / "locks" / fingerprint(scope.subject(epic_id), council.type)[:32])


def run_case(case: Case, progress: Progress) -> Verdict:
    if is_foregone(case):
        return conclude(case, last_ballot(case))
    case = with_own_tests(case)
    if objection := _outside_objection(case):
        return conclude(case, objection, replayed=True)
    earlier = reusable(case)
    if earlier and _answers_in_full(case, earlier):
        return conclude(case, earlier, replayed=True)
    for role in case.owed.roles:
        progress(role, "waiting")
    case, ballot, spent = _asked(case, case.seats, progress, earlier)
    return conclude(case, ballot, spent=spent, replayed=earlier is not None and not spent.requests)


def run_seats(case: Case, roles: Sequence[str], progress: Progress) -> list[Vote]:
    """Finished votes of some seats. It is no round, but a blocker that it finds is a blocker."""
    if case.owed.loop.escalated:
        raise Escalated(case.owed)
    case = with_own_tests(case)
    seats = chosen_seats(case, roles)
    case, ballot, spent = _asked(case, seats, progress, None)
    owed, asked = case.owed, {seat.role for seat in seats}
    findings = findings_of(owed, ballot)
    blocking = [found for found in findings if found.holds_up(owed.council)]
    followed = record_blockers(owed, case.history, ballot, blocking)
    case.scope.ledger.add(_unjudged(case, followed=followed, usage=spent))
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


def is_foregone(case: Case) -> bool:
    """A person has decided, or has to, so no reviewer is asked."""
    return case.owed.override is not None or case.owed.loop.escalated


def last_ballot(case: Case) -> Ballot | None:
    runs = (run for run in reversed(case.owed.loop.runs) if run.content == case.owed.content and run.ballot)
    return next(map(case.ballot_of, runs), None)


def reusable(case: Case) -> Ballot | None:
    """The models' last answer to this very question, if it was whole. A job takes no laptop's word."""
    ballots = case.scope.ledger.about(case.owed.content, Ballot)
    asked = _asked_of_models(case)
    ballot = next(
        (b for b in reversed(ballots) if b.asked == asked and (b.pipeline or not case.scope.pipeline)), None
    )
    if (
        case.scope.fresh
        or ballot is None
        or any(vote.problem or unsettled(vote.criteria) for vote in ballot.votes)
    ):
        return None
    change = case.dossier.change
    return ballot if not change or ballot.covers.issuperset(file.path for file in change.readable) else None


def conclude(
    case: Case, ballot: Ballot | None, *, spent: Usage | None = None, replayed: bool = False
) -> Verdict:
    """The ledger first, so that no file says more than it does, wherever the process dies."""
    scope, owed = case.scope, case.owed
    verdict = decide(owed, ballot).model_copy(update={"report_only": owed.report_only})
    if not verdict.passed:
        remove_verdict(case)
    last, run = next(reversed(owed.loop.runs), None), as_run(owed, ballot, verdict)
    if not last or _ESSENCE(last) != _ESSENCE(run):
        run = record_verdict(
            owed, case.history, scope.passes, ballot, verdict, **_circumstances(case, verdict, spent)
        )
        record_evidence(case.evidence, scope)
    if owed.range:
        record_unapproved(scope)
    try:
        scope.ledger.save()
    except LedgerError as error:
        verdict = unrecorded(case, verdict, error, is_lost=bool(spent and spent.requests))
    log_escalations(scope, owed.epic_id, owed.council, owed.loop.after(run))
    verdict = verdict.model_copy(update={"replayed": replayed})
    if ballot and ballot.asked:
        stamp = {"digest": owed.digest, "files": verdict.files}
        write_votes(
            case,
            [vote.model_copy(update=stamp) for vote in votes_of(owed, ballot, findings_of(owed, ballot))],
        )
    write_verdict(case, verdict)
    return verdict


def unrecorded(case: Case, verdict: Verdict, error: LedgerError, *, is_lost: bool) -> Verdict:
    """A model's answer that is not on record could be rerolled. The checks would repeat theirs."""
    case.scope.keep_unsaved()
    if not is_lost:
        return verdict.model_copy(
            update={"notices": [*verdict.notices, f"This run is not on record. {error}"]}
        )
    problems = [*verdict.problems, Problem(kind="ledger", cause=error.cause, remedy=error.remedy)]
    return verdict.model_copy(
        update={"problems": problems, "verdict": INCOMPLETE if verdict.passed else verdict.verdict}
    )


def _asked(
    case: Case, seats: Sequence[Reviewer], progress: Progress, earlier: Ballot | None
) -> tuple[Case, Ballot, Usage]:
    """The case as the ledger has it afterwards, the ballot, and what it cost."""
    # Loaded here so that a replay pays for neither the engines nor the checks.
    from harnessctl.councils.asking import CouncilRun

    ledger, is_whole = case.scope.ledger, len(seats) == len(case.seats)
    # The replies on disk may be those that a second look was meant to replace.
    last = next(reversed(ledger.about(case.owed.content, Ballot)), None)
    was_cut_short = last is not None and any(vote.problem == _UNFINISHED for vote in last.votes)
    run = CouncilRun(case, seats, progress, warm_up=earlier is None, fresh=was_cut_short)
    earlier = earlier if earlier and run.would_see_the_same(earlier) else None
    if case.examiner and (
        _has_unexamined(case, earlier) if earlier else run.hearing.parts or case.owed.blockers
    ):
        ledger.store.require_writable()
        if is_whole and not earlier:
            _withdraw_pass(case)
    ballot = run.ballot(earlier)
    looked_around = bool(
        case.dossier.change or (ballot.view and ballot.view.lookups) or run.hearing.ran_programs
    )
    if is_whole:
        ballot = ballot.model_copy(
            update={"asked": _asked_of_models(case), "exact": _exact(case) * looked_around}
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
            asked=_asked_of_models(case),
            pipeline=case.scope.pipeline,
        )
        case.scope.ledger.add(ballot, _unjudged(case, digest=case.owed.digest, ballot=ballot.at))
        remove_verdict(case)
        case.scope.ledger.save(now=True)


def _outside_objection(case: Case) -> Ballot | None:
    """Votes made elsewhere have failed this content, and only `--fresh` asks for another opinion."""
    runs = (run for run in reversed(case.owed.loop.runs) if run.digest == case.owed.digest and run.is_round)
    last = next(runs, None)
    ballot = case.ballot_of(last) if last and not (last.passed or case.scope.fresh) else None
    return ballot if ballot and any(vote.findings for vote in ballot.votes) else None


def _answers_in_full(case: Case, ballot: Ballot) -> bool:
    reported = {finding.id for finding in ballot.findings}
    unreported = (
        each for each in case.owed.blockers if each.finding.check and each.finding.id not in reported
    )
    # A check that has objected since must look again.
    if any(each.raised[-1].at > ballot.at for each in unreported):
        return False
    return ballot.exact in ("", ballot.exact and _exact(case)) and not _has_unexamined(case, ballot)


def _has_unexamined(case: Case, ballot: Ballot) -> bool:
    owed = case.owed
    unheard = (b for b in owed.blockers if b.state == "held" and not b.was_upheld_on(owed.content))
    claims = [*(blocker.finding for blocker in unheard), *(f for f in ballot.findings if not f.examined)]
    return case.examiner is not None and any(
        not claim.check and owed.waiving.applied(claim).holds_up(owed.council) for claim in claims
    )


def _asked_of_models(case: Case) -> str:
    choices = [
        choice and choice.model_dump() for choice in (case.examiner, *(seat.choice for seat in case.seats))
    ]
    return fingerprint(version("harnessctl"), case.question, choices, bool(case.owed.criteria))


def _exact(case: Case) -> str:
    """The checks also read the commits and the bookkeeping."""
    return fingerprint(case.owed.head, case.tree and case.tree.id)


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


def _circumstances(case: Case, verdict: Verdict, spent: Usage | None) -> dict[str, object]:
    owed, span = case.owed, case.owed.range
    is_promise = owed.council.type == "acceptance_council" or (
        owed.council.type == "plan_council" and verdict.passed
    )
    plan = case.plan if is_promise and verdict.reviewers and owed.counts(verdict.engine) else None
    return {
        "on_tag": case.scope.position.on_tag and not owed.report_only,
        "began": span.base if span and span.complete and owed.council.type == "acceptance_council" else None,
        "reports": case.evidence.reports,
        "promised": plan and case.scope.masker.mask_record(promised_by(plan, verdict.criteria)),
        "usage": spent or Usage(),
    }
