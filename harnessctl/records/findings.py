"""The one finding type that checks, models and commands all report."""

from collections.abc import Iterable, Sequence
from datetime import date
from typing import Literal

from pydantic import Field

from harnessctl.records.base import Record
from harnessctl.records.councils import COUNCILS, Council, CouncilType
from harnessctl.records.proofs import Proof

Severity = Literal["none", "low", "medium", "high", "critical"]
SEVERITIES: tuple[Severity, ...] = ("none", "low", "medium", "high", "critical")


def rank(severity: Severity) -> int:
    return SEVERITIES.index(severity)


def finding_id(typed: str) -> str:
    return "F-" + typed.strip().lower().removeprefix("f-")


def worst(severities: Iterable[Severity]) -> Severity:
    return max(severities, key=rank, default="none")


class Fix(Record):
    """What an examiner pointed to as the fix, or as the reason why there is no defect."""

    path: str
    mode: str | None = Field(None, description="The file's mode in git; null if it was not in the tree.")
    side: Literal["head", "base"] = Field("head", description="`base` when the fix was to delete the lines.")
    lines: dict[str, int] = Field(default_factory=dict, description="By hash, how often the file had each.")


class Weight(Record):
    """How much a true finding matters, as the examiner judged."""

    origin: Literal["regression", "new", "existing", "intended"]
    harm: Literal["severe", "wrong", "minor"]
    likelihood: float = Field(description="That somebody would meet it and the team would have to fix it.")


class Finding(Record):
    id: str = Field("", description="Stays the same across rounds, shifted lines and rewording.")
    severity: Severity
    title: str
    path: str = Field("", description="Relative to the repository.")
    line: int | None = Field(None, description="Where the quote is; never taken from a model.")
    quote: str = ""
    explanation: str = ""
    recommendation: str = ""
    replacement: str = Field("", description="Lines that could take the place of the quoted ones.")
    roles: list[str] = Field(default_factory=list, description="Every seat that reported it.")
    check: str | None = Field(None, description="The check or tool rule behind it; null for a model.")
    criterion: str | None = Field(None, description="The acceptance criterion that it says is unmet.")
    other_criteria: list[str] = Field(default_factory=list, description="Further ones that it leaves unmet.")
    side: Literal["head", "base"] = Field("head", description="`base` when the quote was deleted.")
    excerpt: str = Field("", description="The lines around the quote.")
    excerpt_line: int | None = Field(None, description="The number of the excerpt's first line.")
    surroundings: str = Field(
        "", description="For waivers: a short hash of each line, run or file that it is about."
    )
    copies: int = Field(0, description="How often the quote occurs in its file, for waivers.")
    other_claims: list[str] = Field(default_factory=list, description="What merged duplicates said.")
    status: Literal["new", "open", "fixed"] = "new"
    fix: Fix | None = Field(None, description="If this is undone, the finding is examined again.")
    examined: bool = Field(False, description="A cross-examiner has ruled on it.")
    proof: Proof | None = Field(None, description="The examiner's script, and what running it showed.")
    demoted: str | None = Field(None, description="Why it does not count towards the verdict.")
    weight: Weight | None = None
    follow_up: str | None = Field(None, description="Why it is true and yet does not hold up the work.")
    waived: bool = Field(False, description="It was demoted by a waiver.")

    @property
    def location(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path

    @property
    def lines(self) -> range:
        """The lines that the quote covers."""
        return range(self.line, self.line + self.quote.strip("\n").count("\n") + 1) if self.line else range(0)

    @property
    def quoted_lines(self) -> list[str]:
        """Whole, as far as the excerpt shows them."""
        numbered = enumerate(self.excerpt.split("\n"), self.excerpt_line or 0)
        return [line for number, line in numbered if number in self.lines]

    @property
    def stands(self) -> bool:
        return self.demoted is None and self.status != "fixed"

    @property
    def counts(self) -> bool:
        """It stands, and is no follow-up. A check's finding is never weighed."""
        return self.stands and (self.follow_up is None or self.check is not None)

    @property
    def counted_severity(self) -> Severity:
        """In a vote, a follow-up is no more than medium."""
        return (
            self.severity
            if self.counts
            else min(self.severity, "medium" if self.stands else "none", key=rank)
        )

    @property
    def criteria(self) -> list[str]:
        return [self.criterion, *self.other_criteria] if self.criterion else []

    def holds_up(self, council: Council) -> bool:
        return self.counts and council.is_held_up_by(self.severity)


class CriterionResult(Record):
    """Whether the change meets one acceptance criterion, with `path:line` evidence."""

    id: str
    status: Literal["met", "unmet", "unverifiable", "unanswered"] = Field(
        description="`unanswered`: the seat left it out, or gave no real quote."
    )
    text: str = ""
    code: list[str] = Field(default_factory=list)
    tests: list[str] = Field(default_factory=list)


def cited_files(criteria: Iterable[CriterionResult]) -> set[str]:
    """Those that showed the criteria to be met. A plain review of an edit to one knows nothing of that."""
    return {place.rpartition(":")[0] for each in criteria for place in (*each.code, *each.tests)}


def unsettled(criteria: Sequence[CriterionResult]) -> list[str]:
    """The ids that lack a positive record. Some may be left to a measurement, but never all."""
    settles_none = all(result.status in ("unverifiable", "unanswered") for result in criteria)
    return [result.id for result in criteria if settles_none or result.status == "unanswered"]


class Waiver(Record):
    """A person's decision that a finding does not block."""

    finding: Finding
    by: str
    reason: str
    at: str
    until: date | None = Field(None, description="The last day on which it holds.")
    epic_id: str | None = Field(None, description="Null for a finding of `review`.")
    council_type: CouncilType = Field(
        "acceptance_council", description="It holds here, in later councils, and in all that judge code."
    )

    apart_from: list[str] = Field(default_factory=list, description="Other defects reported at its place.")

    def holds_in(self, council: CouncilType) -> bool:
        order = list(COUNCILS)
        is_lapsed = self.until is not None and self.until < date.today()
        is_later = order.index(self.council_type) <= order.index(council)
        return not is_lapsed and (is_later or COUNCILS[council].judges_change)

    @property
    def note(self) -> str:
        """Why a finding that it covers does not count."""
        until = f" until {self.until}" if self.until else ""
        return f"Waived by {self.by}{until}: {self.reason}"
