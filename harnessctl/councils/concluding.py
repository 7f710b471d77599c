"""Ending a run: its verdict goes into the ledger, and then into files."""

from dataclasses import replace
from operator import attrgetter

from harnessctl.councils.case import Case
from harnessctl.councils.decide import as_run, decide, findings_of, votes_of
from harnessctl.councils.failed_tests import record_failed_tests
from harnessctl.councils.interrupts import log_escalations
from harnessctl.councils.outputs import remove_verdict, write_verdict, write_votes
from harnessctl.councils.recording import record_verdict
from harnessctl.councils.reuse import last_ballot
from harnessctl.councils.run_facts import record_failed_work, run_facts
from harnessctl.ledger.entries import Ballot
from harnessctl.ledger.store import LedgerError
from harnessctl.records.councils import INCOMPLETE
from harnessctl.records.usage import Usage
from harnessctl.records.verdicts import Verdict
from harnessctl.records.votes import Problem
from harnessctl.scope.evidence import record_evidence
from harnessctl.scope.landed_edits import settle_default_branch
from harnessctl.scope.model import Scope

# A run that repeats the last one in all of these is not recorded again.
_COMPARED_FIELDS = attrgetter(
    "digest", "ballot", "verdict", "head", "report_only", "complete", "covers_landed", "on_tag", "untested"
)


def conclude(
    case: Case, ballot: Ballot | None, *, spent: Usage | None = None, replayed: bool = False
) -> Verdict:
    """The ledger first, so that no file says more than it does, wherever the process dies."""
    scope, owed = case.scope, case.owed
    verdict = decide(owed, ballot).model_copy(update={"report_only": owed.report_only})
    if not verdict.passed:
        remove_verdict(case)
    on_tag = scope.position.on_tag and not owed.report_only
    if scope.position.on_tag and not on_tag and owed.range:
        # It is no release, and has not judged all that the default branch's own job does.
        owed = replace(owed, range=replace(owed.range, covers_landed=False))
    last, run = next(reversed(owed.loop.runs), None), as_run(owed, ballot, verdict, on_tag=on_tag)
    if not last or _COMPARED_FIELDS(last) != _COMPARED_FIELDS(run):
        run = record_verdict(
            owed,
            case.history,
            scope.passes,
            ballot,
            verdict,
            on_tag=on_tag,
            **run_facts(case, verdict, spent),
        )
        record_evidence(case.evidence, scope)
        record_failed_work(case, run)
    if owed.range:
        settle_default_branch(scope)
    try:
        scope.ledger.save()
    except LedgerError as error:
        verdict = _unrecorded(scope, verdict, error)
    log_escalations(scope, owed.epic_id, owed.council, owed.loop.after(run))
    verdict = verdict.model_copy(update={"replayed": replayed and ballot is not None})
    if ballot and ballot.asked:
        stamp = {"digest": owed.digest, "files": verdict.files}
        write_votes(
            case,
            [vote.model_copy(update=stamp) for vote in votes_of(owed, ballot, findings_of(owed, ballot))],
        )
    write_verdict(case, verdict)
    return verdict


def conclude_unasked(case: Case) -> Verdict:
    """A person has decided, or has to. A test that fails meanwhile is still owed afterwards."""
    record_failed_tests(case)
    return conclude(case, last_ballot(case), replayed=True)


def _unrecorded(scope: Scope, verdict: Verdict, error: LedgerError) -> Verdict:
    if notice := scope.go_unrecorded(error):
        return verdict.model_copy(update={"notices": [*verdict.notices, notice]})
    problems = [*verdict.problems, Problem(kind="ledger", cause=error.cause, remedy=error.remedy)]
    return verdict.model_copy(
        update={"problems": problems, "verdict": INCOMPLETE if verdict.passed else verdict.verdict}
    )
