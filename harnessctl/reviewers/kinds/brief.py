"""A seat whose brief is a Markdown file of the team's."""

from harnessctl.records.errors import HarnessError
from harnessctl.reviewers.interface import Reviewer
from harnessctl.reviewers.seat import Seat
from harnessctl.workspace.files import read_text


def reviewer(seat: Seat) -> Reviewer:
    assert seat.settings.brief
    path = seat.trusted.path(seat.settings.brief)
    text = read_text(seat.trusted.files, path)
    if text is None:
        remedy = f"Write it, or correct `brief` under [seats.{seat.role}]; it is relative to .harness/."
        raise HarnessError(f"The brief of the seat {seat.role!r} does not exist", remedy, path)
    if not text.strip():
        raise HarnessError(f"The brief of the seat {seat.role!r} is empty", "Say what to look for.", path)
    return seat.briefed(text.strip())
