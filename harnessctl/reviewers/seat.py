"""A place on a council, with what is needed to fill it."""

from dataclasses import dataclass

from harnessctl.records.councils import Council
from harnessctl.records.models import ModelChoice
from harnessctl.reviewers.briefed import BriefedReviewer
from harnessctl.reviewers.interface import ChecksOnly, Reviewer
from harnessctl.workspace.policy.tables import SeatSettings
from harnessctl.workspace.root import Workspace


@dataclass(frozen=True)
class Seat:
    role: str
    council: Council
    settings: SeatSettings
    choice: ModelChoice
    # Briefs, personas and scripts are part of the standard, so they are read from here.
    trusted: Workspace
    # For a command seat: whether it may run, and whether the index is what it must judge.
    run_programs: bool = True
    staged: bool = False
    reports_criteria: bool = False
    is_joint: bool = False
    # The built-in roles whose subjects it can leave to them.
    others: tuple[str, ...] = ()

    def briefed(self, brief: str) -> Reviewer:
        if self.choice.engine == "rules":
            return ChecksOnly(self.role, brief)
        return BriefedReviewer(
            self.role, self.choice, brief, self.reports_criteria, self.is_joint, self.others
        )
