"""How risky the work is, and who therefore sits."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from harnessctl.councils.interrupts import trusted_state
from harnessctl.councils.venue import Venue
from harnessctl.records.councils import COUNCILS, Council, RiskLevel, highest_risk
from harnessctl.records.errors import HarnessError
from harnessctl.records.models import ModelChoice
from harnessctl.reviewers.interface import Reviewer
from harnessctl.reviewers.kinds import reviewer_for
from harnessctl.reviewers.seat import Seat
from harnessctl.workspace.policy import CouncilSettings, ModelSettings, Policy, RiskRule, SeatSettings
from harnessctl.workspace.root import HARNESS_FOLDER, Workspace
from harnessctl.workspace.state import load_state

if TYPE_CHECKING:
    from harnessctl.dossier.change import Change


def stated_risk(venue: Venue) -> RiskLevel:
    if not venue.epic_id:
        return venue.options.risk_level or "medium"
    return highest_risk(load_state(venue.content, venue.epic_id).risk_level, trusted_state(venue).risk_level)


def risk_of(venue: Venue, change: "Change | None") -> RiskLevel:
    raised = (rule.level for rule in venue.policy.risk if change and _applies(rule, change, venue.local))
    return highest_risk(stated_risk(venue), *raised)


def seat_council(venue: Venue, risk: RiskLevel, change: "Change | None") -> tuple[Reviewer, ...]:
    council, policy, trusted, options = venue.council, venue.policy, venue.trusted, venue.options
    _require_seats_are_used(policy, trusted)
    reviewers = []
    for role in _roles(council, risk, policy):
        settings = policy.seats.get(role, SeatSettings())
        # Globs can spare a team's extra seats, never the council's own.
        if (
            role in council.seats
            or not (settings.paths and change)
            or _touches(change, settings.paths, trusted)
        ):
            choice = choice_for(venue, settings)
            seat = Seat(role, council, settings, choice, trusted, options.run_programs, options.staged)
            reviewers.append(reviewer_for(seat))
    return tuple(reviewers)


def choice_for(venue: Venue, settings: ModelSettings) -> ModelChoice:
    choice = venue.policy.choice(settings, engine=venue.options.engine, model=venue.options.model)
    if choice.engine != "command" or not venue.guarded:
        return choice
    from harnessctl.reviewers.program_files import trusted_words

    words = trusted_words(choice.engine_command, venue.local, venue.trusted)
    return choice.model_copy(update={"engine_command": words})


def _roles(council: Council, risk: RiskLevel, policy: Policy) -> list[str]:
    settings = policy.councils.get(council.type, CouncilSettings())
    extras = council.high_risk_seats if settings.high_risk is None else settings.high_risk
    return list(dict.fromkeys([*council.seats, *(extras if risk == "high" else ()), *settings.add]))


def _require_seats_are_used(policy: Policy, trusted: Workspace) -> None:
    """A seat that is defined and never sits would leave a team trusting a review that does not happen."""
    used = {role for council in COUNCILS.values() for role in _roles(council, "high", policy)}
    for role in policy.seats.keys() - used:
        raise HarnessError(
            f"The seat {role!r} sits on no council",
            f'Check its name, or seat it: add = ["{role}"] under [councils.acceptance_council] or another.',
            trusted.path("policy.toml"),
        )


def _applies(rule: RiskRule, change: "Change", workspace: Workspace) -> bool:
    # Globs first, since counting lines parses every patch.
    if _touches(change, rule.paths, workspace):
        return True
    return rule.lines is not None and change.changed_lines >= rule.lines


def _touches(change: "Change", globs: Sequence[str], workspace: Workspace) -> bool:
    from harnessctl.dossier.exclusions import matching

    paths = [path for file in change.files for path in (file.path, file.old_path) if path]
    return bool(matching(globs, paths, also_from=workspace.harness.removesuffix(HARNESS_FOLDER)))
