"""A seat filled by one member of the deliberation council."""

from harnessctl.deliberation.speakers import Roster
from harnessctl.reviewers.interface import Reviewer
from harnessctl.reviewers.seat import Seat


def reviewer(seat: Seat) -> Reviewer:
    member = Roster(seat.trusted).find(seat.settings.member or "")
    return seat.briefed(f"Review the material from this viewpoint.\n\n{member.brief}")
