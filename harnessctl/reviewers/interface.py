"""Every kind of reviewer turns a dossier into a vote."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from harnessctl.engines.interface import Request
from harnessctl.records.models import ModelChoice
from harnessctl.records.votes import Vote

if TYPE_CHECKING:
    from harnessctl.reviewers.context import ReviewContext


class Reviewer(Protocol):
    @property
    def role(self) -> str: ...

    @property
    def choice(self) -> ModelChoice | None:
        """The model that answers for the seat; None if none does."""

    @property
    def standard(self) -> str:
        """What the seat judges by, such as its brief. A change to it makes verdicts stale."""

    def requests(self, context: "ReviewContext") -> Sequence[Request[Any]]:
        """What it would ask, for the estimate."""

    def review(self, context: "ReviewContext") -> Vote:
        """Findings as reported, before any proof. A failure is the vote's `problem`, not an exception."""


@dataclass(frozen=True)
class ChecksOnly:
    """A seat under the `rules` engine: the checks behind it are all that it has to say."""

    role: str
    standard: str
    choice: None = None

    def requests(self, context: "ReviewContext") -> Sequence[Request[Any]]:
        return []

    def review(self, context: "ReviewContext") -> Vote:
        return Vote(role=self.role, engine="rules")
