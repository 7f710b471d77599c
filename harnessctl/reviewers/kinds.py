"""From a seat's name and its settings in policy to a reviewer of the right kind."""

from collections.abc import Callable
from dataclasses import dataclass

from harnessctl.records.councils import Council
from harnessctl.records.errors import HarnessError
from harnessctl.records.models import ModelChoice
from harnessctl.reviewers.briefed import BriefedReviewer
from harnessctl.reviewers.interface import ChecksOnly, Reviewer
from harnessctl.reviewers.prompting import built_in_roles, role_brief
from harnessctl.workspace.policy import SeatSettings
from harnessctl.workspace.root import Workspace

# The seat that reports on each acceptance criterion, whoever fills it.
CRITERIA_SEAT = "runtime-auditor"


@dataclass(frozen=True)
class Seat:
    role: str
    council: Council
    settings: SeatSettings
    choice: ModelChoice
    # Briefs and personas are part of the standard, so they are read from here.
    trusted: Workspace

    def briefed(self, brief: str) -> Reviewer:
        if self.choice.engine == "rules":
            return ChecksOnly(self.role, brief)
        reports_criteria = self.role == CRITERIA_SEAT and self.council.judges_change
        return BriefedReviewer(self.role, self.choice, brief, reports_criteria)


def _built_in(seat: Seat) -> Reviewer:
    if seat.role not in built_in_roles():
        raise HarnessError(
            f"There is no reviewer {seat.role!r}",
            f"Use one of {', '.join(built_in_roles())}, or define it under [seats.{seat.role}].",
            seat.trusted.path("policy.toml"),
        )
    return seat.briefed(role_brief(seat.role, seat.council))


# The key of `[seats.NAME]` that selects each kind.
KINDS: dict[str, Callable[[Seat], Reviewer]] = {}


def reviewer_for(seat: Seat) -> Reviewer:
    chosen = (build for key, build in KINDS.items() if getattr(seat.settings, key) is not None)
    return next(chosen, _built_in)(seat)
