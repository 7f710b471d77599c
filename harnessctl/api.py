"""The Python API.

A verdict that does not pass is a result, not an exception: see `Verdict.passed` and `Verdict.exit_code()`.
Bad input raises `HarnessError`.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import date
from functools import partial, reduce
from importlib import import_module
from operator import add
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harnessctl.councils import actions, run
from harnessctl.councils.case import Case
from harnessctl.councils.opening import accepted_run, open_case
from harnessctl.councils.outputs import write_votes
from harnessctl.councils.preview import Preview, preview_of
from harnessctl.councils.projects import review_each, shares
from harnessctl.engines.interface import Progress, no_progress
from harnessctl.forges.identity import current_user
from harnessctl.ledger.rounds import Retry
from harnessctl.records.councils import council_named
from harnessctl.records.disputes import Dispute
from harnessctl.records.errors import HarnessError
from harnessctl.records.findings import Finding, Waiver
from harnessctl.records.verdicts import Loosening, Verdict
from harnessctl.records.votes import Vote
from harnessctl.scope.approvals import home_of
from harnessctl.scope.model import Scope
from harnessctl.scope.options import Options
from harnessctl.scope.resolve import resolve
from harnessctl.workspace.waivers import WAIVERS_FILE

if TYPE_CHECKING:
    from harnessctl.advice import (
        accept_decision,
        convene_council,
        decision,
        decisions,
        follow_up,
        record_outcome,
        reject_decision,
    )
    from harnessctl.records.decisions import Decision

__all__ = [
    "Decision",
    "Dispute",
    "Finding",
    "HarnessError",
    "Options",
    "Preview",
    "Verdict",
    "Vote",
    "accept_decision",
    "aggregate",
    "approve",
    "convene_council",
    "decision",
    "decisions",
    "dispute",
    "follow_up",
    "gate",
    "override",
    "preview",
    "record_outcome",
    "reject_decision",
    "retry",
    "review",
    "run_council",
    "run_seats",
    "transition",
    "waive",
]

DEFAULTS = Options()
# The command line resolves its options once, and passes the scope.
Given = Options | Scope


def __getattr__(name: str) -> Any:
    """Deliberations are slow to import, and no council needs them."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("harnessctl.advice"), name)


def run_council(
    council: str, epic: str, options: Given = DEFAULTS, *, progress: Progress = no_progress
) -> Verdict:
    """Runs a council on an epic and writes its verdict and votes."""
    with _locked_case(council, epic, options) as case:
        return run.run_case(case, progress)


def review(options: Given = DEFAULTS, *, progress: Progress = no_progress) -> Verdict:
    """Runs the acceptance council on a change, with no epic. Writes nothing into the work tree."""
    return review_each(_scope(options), lambda case: run.run_case(case, progress))


def run_seats(
    council: str,
    epic: str,
    roles: Sequence[str],
    options: Given = DEFAULTS,
    *,
    progress: Progress = no_progress,
) -> dict[str, Vote]:
    """Writes the finished votes of some seats, for `aggregate`, and returns them by path."""
    case = _case(council, epic, options)
    votes = run.run_seats(case, roles, progress)
    return dict(zip(write_votes(case, votes), votes, strict=True))


def preview(council: str, epic: str | None, options: Given = DEFAULTS, roles: Sequence[str] = ()) -> Preview:
    """The seats, files and estimated cost of a run. Calls no model."""
    scope = _scope(options)
    *inner, own = [scope] if epic else shares(scope)
    cases = (_case(council, epic, share, needs_change=not inner) for share in (own, *inner))
    return reduce(add, (preview_of(case, roles) for case in cases))


def aggregate(council: str, epic: str, options: Given = DEFAULTS, *, votes: Path | None = None) -> Verdict:
    """Rolls up the vote files in `votes`, or else in the epic's own folder."""
    from harnessctl.councils import aggregation

    with _locked_case(
        council, epic, _scope(options).naming([votes] if votes else []), needs_change=False
    ) as case:
        return aggregation.aggregate(case, votes)


def gate(council: str, epic: str, options: Given = DEFAULTS) -> Verdict:
    """The verdict on the present content. Raises `HarnessError` if there is none, or it is stale."""
    scope = _scope(options)
    verdict = accepted_run(scope, council_named(council), scope.epic(epic))[1]
    return verdict.model_copy(update={"replayed": True})


def transition(epic: str, stage: str, options: Given = DEFAULTS) -> dict[str, Any]:
    """Moves an epic on. Raises `HarnessError` if the council that guards the move has not passed it."""
    from harnessctl.councils.transitions import advance

    scope = _scope(options)
    return advance(scope, scope.epic(epic), stage)


def retry(council: str, epic: str, reason: str, options: Given = DEFAULTS, *, by: str | None = None) -> Retry:
    with _locked_case(council, epic, options, needs_change=False) as case:
        return actions.retry(case, by or current_user(case.scope.local), reason)


def override(
    council: str, epic: str | None, reason: str, options: Given = DEFAULTS, *, by: str | None = None
) -> Verdict:
    """Passes the present content. With no epic, it overrides `review`."""
    scope = _scope(options)
    act = partial(actions.override, by=by or current_user(scope.local), reason=reason)
    if epic is None:
        return review_each(scope, act, needs_change=False)
    with _locked_case(council, epic, scope, needs_change=False) as case:
        return act(case)


def waive(
    finding: str, reason: str, options: Given = DEFAULTS, *, until: date | None = None, by: str | None = None
) -> tuple[list[Waiver], Path | None]:
    """Returns the waiver in a list, and the file to commit. In CI there is none: the ledger has it."""
    scope = _scope(options)
    waiver = actions.waive(scope, finding, by or current_user(scope.local), reason, until)
    home = home_of(scope, waiver).local
    return [waiver], None if scope.guarded else home.disk(home.path(WAIVERS_FILE))


def dispute(finding: str, reason: str, options: Given = DEFAULTS, *, by: str | None = None) -> Dispute:
    """Has a fresh examiner check the reason. If it is upheld, the next run passes over the finding."""
    from harnessctl.councils import disputing

    scope = _scope(options)
    with closing(disputing.cases_that_failed(scope)) as cases:
        return disputing.dispute(cases, finding, by or current_user(scope.local), reason)


def approve(reason: str, options: Given = DEFAULTS, *, by: str | None = None) -> list[Loosening]:
    """Approves each edit by which the present content loosens its gate, and returns them."""
    scope = _scope(options)
    return actions.approve(scope, actions.cases_in_progress(scope), by or current_user(scope.local), reason)


def _scope(options: Given) -> Scope:
    return options if isinstance(options, Scope) else resolve(options)


def _case(council: str, epic: str | None, options: Given, *, needs_change: bool = True) -> Case:
    scope = _scope(options)
    return open_case(scope, council_named(council), epic and scope.epic(epic), needs_change=needs_change)


@contextmanager
def _locked_case(
    council: str, epic: str | None, options: Given, *, needs_change: bool = True
) -> Iterator[Case]:
    scope = _scope(options)
    with run.run_lock(scope, council_named(council), None if epic is None else scope.epic(epic)):
        yield _case(council, epic, scope, needs_change=needs_change)
