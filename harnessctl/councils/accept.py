"""The one place that says whether a recorded run counts. It decides afresh, and takes no verdict's word."""

import shlex
from collections.abc import Callable, Collection
from dataclasses import replace
from enum import Enum, auto

from harnessctl.councils.decide import decide
from harnessctl.councils.owed import Owed
from harnessctl.ledger.entries import Ballot, Judged
from harnessctl.records.councils import highest_risk
from harnessctl.records.errors import ExitCode, HarnessError, IncompleteError
from harnessctl.records.findings import cited_files
from harnessctl.records.verdicts import Verdict

BallotOf = Callable[[Judged], Ballot | None]


class Need(Enum):
    # A verdict on this very content: `gate`, gated moves and `ci`.
    FRESH = auto()
    # Later edits have each passed a review, and spare what met a criterion: moves after VERIFY.
    STILL_GOOD = auto()
    # The same, but a plain review by the caller reads the later edits: a tag's job.
    BUT_FOR_EDITS = auto()
    # The caller judges all that has changed since: the release council.
    EARLIER = auto()


class NoVerdict(IncompleteError):
    """The council has not sat."""


class Stale(IncompleteError):
    """There is a verdict, but on other content or by another standard."""


class Escalated(HarnessError):
    exit_code = ExitCode.ESCALATED

    def __init__(self, owed: Owed) -> None:
        target = f"{owed.council.type} {owed.epic_id} --reason TEXT"
        remedy = f"A person must run `harnessctl retry {target}` or `harnessctl override {target}`."
        super().__init__(f"{owed.council.type} on {owed.epic_id} has escalated", remedy)


def accept(
    owed: Owed,
    ballot_of: BallotOf,
    need: Need = Need.FRESH,
    passed: Collection[str] = (),
    secrets: Callable[[], set[str]] = set,
) -> Verdict:
    """The verdict that holds now, passing or not. Raises if there is none to believe.

    `passed` are the changed files whose present version has passed a review. `secrets` scans the commits.
    """
    if owed.loop.escalated and not owed.override:
        raise Escalated(owed)
    runs = [run for run in reversed(owed.loop.runs) if run.ballot or run.override]
    run = next((run for run in runs if run.digest == owed.digest and run.ballot), None)
    if not (run or owed.override):
        run = next((run for run in runs if need is not Need.FRESH and (run.is_round or not run.passed)), None)
        if run is None or not _carries_over(run, ballot_of(run), owed, need, passed):
            raise _refusal(owed, runs)
        owed = replace(owed, files=(), unreadable=(), results=run.results, override=run.override)
    if run and run.ballot and run.ballot < owed.read_after and not owed.override:
        cause = "The verdict is stale: a test has failed since it was made, and has been deleted"
        raise Stale(cause, f"{_rerun(owed)} again.").until(*_command(owed))
    owed = replace(owed, untested=run.untested if run else None)
    verdict = decide(owed, ballot_of(run) if run else None)
    require_counting(owed, verdict, was_complete=bool(run and run.complete))
    # Only a release council that is not enforcing either may build on such a run.
    if run and verdict.passed and not verdict.override and not (need is Need.EARLIER and owed.report_only):
        _require_enforced(owed, run)
        if run.head != owed.head and secrets() - {found.quote for found in verdict.advisory_findings}:
            cause = "The verdict is stale: a later commit holds a secret"
            raise Stale(cause, f"{_rerun(owed)} again.").until(*_command(owed))
    return verdict


def require_counting(owed: Owed, verdict: Verdict, *, was_complete: bool = True) -> None:
    """A run can pass on less than a gate needs."""
    if not verdict.passed or verdict.override:
        return
    if not owed.counts(verdict.engine):
        remedy = f'{_rerun(owed)} with a model, or set engine = "rules" in policy.'
        raise IncompleteError("No model reviewed this, and policy does not accept the checks alone", remedy)
    if not (owed.is_complete and was_complete):
        raise _too_narrow(owed)


def _require_enforced(owed: Owed, run: Judged) -> None:
    if all(each.report_only for each in owed.loop.runs if each.ballot == run.ballot):
        remedy = f"{_rerun(owed)} without --report-only, and with no report_only in policy. It replays."
        raise IncompleteError("The verdict comes from a report-only run, which satisfies no gate", remedy)


def _carries_over(
    run: Judged, ballot: Ballot | None, owed: Owed, need: Need, passed: Collection[str]
) -> bool:
    if highest_risk(run.risk, owed.stated_risk) != run.risk:
        return False
    if need is Need.EARLIER:
        return True
    if run.override:
        return False
    if any(test.status == "failed" for test in owed.tests) and owed.results != run.results:
        return False
    edited, votes = owed.edited_since(run), ballot.votes if ballot else ()
    if edited & cited_files(result for vote in votes for result in vote.criteria):
        return False
    exempt = {file.path for file in owed.files if file.status == "excluded"}
    is_read = not owed.unreadable and edited <= exempt.union(passed)
    return run.spec == owed.spec and (is_read or need is Need.BUT_FOR_EDITS)


def _refusal(owed: Owed, runs: list[Judged]) -> IncompleteError:
    if not runs:
        return NoVerdict("There is no verdict in the ledger", f"{_rerun(owed)}.").until(*_command(owed))
    if not runs[0].complete:
        return _too_narrow(owed)
    # A new run could not pass either.
    if unread := next(iter(owed.unreadable), None):
        return Stale(f"The verdict is stale. {unread.cause}", unread.remedy)
    cause = "The verdict is stale: the content or the standard has changed since it was made"
    return Stale(cause, f"{_rerun(owed)} again.").until(*_command(owed))


def _too_narrow(owed: Owed) -> IncompleteError:
    since = f", which is everything since {owed.range.required[:12]}" if owed.range else ""
    cause = f"The run read only part of what is owed{since}"
    return Stale(cause, f"{_rerun(owed)} without --base.").until(*_command(owed))


def _command(owed: Owed) -> tuple[str, ...]:
    words = ("council", owed.council.type, owed.epic_id) if owed.epic_id else ("review",)
    return (*words, "--head", owed.head_name) if owed.head_name else words


def _rerun(owed: Owed) -> str:
    return f"Run `harnessctl {shlex.join(_command(owed))}`"
