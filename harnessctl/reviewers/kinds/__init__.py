"""One file for each key of policy's `SeatKinds`, which defines `reviewer` and is imported when used."""

from collections.abc import Callable
from importlib import import_module

from harnessctl.records.errors import HarnessError
from harnessctl.reviewers.interface import Reviewer
from harnessctl.reviewers.prompting import built_in_roles, role_brief
from harnessctl.reviewers.seat import Seat


def reviewer_for(seat: Seat) -> Reviewer:
    kinds = seat.settings.kinds
    build: Callable[[Seat], Reviewer] = (
        import_module(f"{__name__}.{kinds[0]}").reviewer if kinds else _built_in
    )
    return build(seat)


def _built_in(seat: Seat) -> Reviewer:
    if seat.role not in built_in_roles():
        raise HarnessError(
            f"There is no reviewer {seat.role!r}",
            f"Use one of {', '.join(built_in_roles())}, or define it under [seats.{seat.role}].",
            seat.trusted.path("policy.toml"),
        )
    return seat.briefed(role_brief(seat.role, seat.council))
