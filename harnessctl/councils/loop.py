"""The revise loop: what counts as a round, and when a person is called in. Pure."""

from collections import Counter
from itertools import takewhile

from harnessctl.records.councils import INCOMPLETE
from harnessctl.records.history import Escalation, History, Retry, Round
from harnessctl.records.verdicts import Override, Verdict

REVISIONS = 3


def round_number(history: History) -> int:
    return history.rounds[-1].number if history.rounds else 0


def is_round(verdict: Verdict) -> bool:
    """An outage that only repeats the open blockers says nothing about the revision."""
    if verdict.verdict == INCOMPLETE:
        return False
    if verdict.override:
        return True
    outage = bool(verdict.problems) or all(seat.problem for seat in verdict.reviewers)
    nothing_new = {finding.status for finding in verdict.blocking_findings} == {"open"}
    return not (outage and nothing_new)


def record_round(history: History, content: str, verdict: Verdict, *, escalates: bool) -> None:
    last = history.rounds[-1] if history.rounds else None
    failed_before = any(earlier.content == content for earlier in _failing_streak(history))
    repeated = (last is not None and last.content == content) or failed_before
    # A waiver or an override can turn the same content round. That ends a streak but is no new round.
    if last and repeated and last.passed == verdict.passed:
        return
    findings = (*verdict.blocking_findings, *verdict.advisory_findings)
    history.rounds.append(
        Round(
            number=round_number(history) + (not repeated),
            content=content,
            verdict=verdict.verdict,
            passed=verdict.passed,
            findings=Counter(finding.severity for finding in findings if finding.stands),
            at=verdict.timestamp,
        )
    )
    if escalates and len(_failing_streak(history)) > REVISIONS:
        history.escalated = True
        history.escalations.append(Escalation(round=round_number(history), at=verdict.timestamp))


def record_retry(history: History, by: str, reason: str, at: str) -> None:
    history.escalated = False
    history.retries.append(Retry(by=by, reason=reason, at=at, after_round=round_number(history)))


def override_for(history: History, digest: str) -> Override | None:
    return next((override for override in reversed(history.overrides) if override.digest == digest), None)


def _failing_streak(history: History) -> list[Round]:
    start = history.retries[-1].after_round if history.retries else 0
    return list(takewhile(lambda past: not past.passed and past.number > start, reversed(history.rounds)))
