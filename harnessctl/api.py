"""The Python API. The command line does everything through it.

A verdict that does not pass is a result, not an exception: see `Verdict.passed` and `Verdict.exit_code()`.
Bad input raises `HarnessError`.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from harnessctl.advice import (
    accept_decision,
    convene_council,
    decision,
    decisions,
    follow_up,
    record_outcome,
    reject_decision,
)
from harnessctl.councils import convening
from harnessctl.councils.convening import Preview
from harnessctl.councils.options import Options
from harnessctl.councils.venue import Venue, open_venue
from harnessctl.engines.interface import Progress
from harnessctl.records.councils import council_named
from harnessctl.records.decisions import Decision
from harnessctl.records.errors import HarnessError
from harnessctl.records.findings import Finding, Waiver
from harnessctl.records.history import Retry
from harnessctl.records.verdicts import Verdict
from harnessctl.records.votes import Vote
from harnessctl.workspace.identity import current_user

__all__ = [
    "Decision",
    "Finding",
    "HarnessError",
    "Options",
    "Preview",
    "Verdict",
    "Vote",
    "accept_decision",
    "aggregate",
    "convene_council",
    "decision",
    "decisions",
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


def _quiet(name: str, state: str) -> None:
    pass


def run_council(
    council: str, epic: str, options: Options = DEFAULTS, *, progress: Progress = _quiet
) -> Verdict:
    """Runs a council on an epic and writes its verdict and votes."""
    return convening.convene(venue(council, epic, options), progress)


def review(options: Options = DEFAULTS, *, progress: Progress = _quiet) -> Verdict:
    """Runs the acceptance council on a change, with no epic. Writes nothing into the work tree."""
    return convening.convene(venue("acceptance", None, options), progress)


def run_seats(
    council: str, epic: str, roles: Sequence[str], options: Options = DEFAULTS, *, progress: Progress = _quiet
) -> dict[str, Vote]:
    """Writes the finished votes of some seats, for `aggregate`, and returns them by path."""
    return convening.hear_only(venue(council, epic, options), roles, progress)


def preview(
    council: str, epic: str | None, options: Options = DEFAULTS, roles: Sequence[str] = ()
) -> Preview:
    """The seats, files and estimated cost of a run. Calls no model."""
    return convening.preview(venue(council, epic, options), roles)


def aggregate(council: str, epic: str, options: Options = DEFAULTS, *, votes: Path | None = None) -> Verdict:
    """Rolls up the vote files in `votes`, or else in the epic's own folder."""
    from harnessctl.councils import aggregation

    if votes:
        options = replace(options, exempt=(*options.exempt, votes))
    return aggregation.aggregate(venue(council, epic, options), votes)


def gate(council: str, epic: str, options: Options = DEFAULTS) -> Verdict:
    """The verdict on the present content. Raises `HarnessError` if there is none, or it is stale."""
    from harnessctl.councils.gate import standing_verdict

    return standing_verdict(venue(council, epic, options))


def transition(epic: str, stage: str, options: Options = DEFAULTS) -> dict[str, Any]:
    """Moves an epic on. Raises `HarnessError` if the council that guards the move has not passed it."""
    from harnessctl.councils.transitions import advance

    return advance(venue("plan", epic, options), stage)


def retry(
    council: str, epic: str, reason: str, options: Options = DEFAULTS, *, by: str | None = None
) -> Retry:
    from harnessctl.councils import authority

    place = venue(council, epic, options)
    return authority.retry(place, by or current_user(place.local), reason)


def override(
    council: str, epic: str | None, reason: str, options: Options = DEFAULTS, *, by: str | None = None
) -> Verdict:
    """Passes the present content. With no epic, it overrides `review`."""
    from harnessctl.councils import authority

    place = venue(council, epic, options)
    return authority.override(place, by or current_user(place.local), reason)


def waive(
    finding: str,
    reason: str,
    options: Options = DEFAULTS,
    *,
    until: date | None = None,
    by: str | None = None,
) -> tuple[list[Waiver], Path]:
    """Returns the waivers made, one for each epic or review that raised the finding, and their file."""
    from harnessctl.councils import authority

    place = venue("acceptance", None, options)
    return authority.waive(place, finding, by or current_user(place.local), reason, until)


def venue(council: str, epic: str | None, options: Options) -> Venue:
    return open_venue(council_named(council), epic, options)
