"""From a seat's name and its settings in policy to a reviewer of the right kind."""

from collections.abc import Callable
from pkgutil import resolve_name

from harnessctl.records.errors import HarnessError
from harnessctl.reviewers.interface import Reviewer
from harnessctl.reviewers.prompting import built_in_roles, role_brief
from harnessctl.reviewers.seat import Seat

# The key of `[seats.NAME]` that selects each kind. A kind is imported only if policy uses it.
KINDS = {
    "brief": "harnessctl.reviewers.team_brief:brief_reviewer",
    "command": "harnessctl.reviewers.command.reviewer:program_reviewer",
    "persona": "harnessctl.reviewers.persona:persona_reviewer",
    "member": "harnessctl.reviewers.deliberating:member_reviewer",
    "deliberation": "harnessctl.reviewers.deliberating:deliberation_reviewer",
}


def reviewer_for(seat: Seat) -> Reviewer:
    kinds = seat.settings.kinds
    build: Callable[[Seat], Reviewer] = resolve_name(KINDS[kinds[0]]) if kinds else _built_in
    return build(seat)


def _built_in(seat: Seat) -> Reviewer:
    if seat.role not in built_in_roles():
        raise HarnessError(
            f"There is no reviewer {seat.role!r}",
            f"Use one of {', '.join(built_in_roles())}, or define it under [seats.{seat.role}].",
            seat.trusted.path("policy.toml"),
        )
    return seat.briefed(role_brief(seat.role, seat.council))
