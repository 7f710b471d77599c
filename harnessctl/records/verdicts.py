"""A council's result: `verdict-<type>.json`, and the exit code that follows from it."""

from typing import Literal

from pydantic import Field

from harnessctl.records.base import Record, fingerprint, utc_now
from harnessctl.records.councils import OVERRIDDEN, STANCES, CouncilType, RiskLevel, Stance
from harnessctl.records.errors import ExitCode
from harnessctl.records.evidence import TestResult
from harnessctl.records.findings import CriterionResult, Finding, Severity
from harnessctl.records.text import one_line
from harnessctl.records.usage import Usage
from harnessctl.records.votes import FileCoverage, Problem


class SeatResult(Record):
    role: str
    verdict: str
    severity: Severity
    findings_count: int
    summary: str = ""
    engine: str | None = None
    model: str | None = Field(None, description="The model that answered.")
    problem: Problem | None = Field(None, description="Why the seat did not answer.")
    record: str | None = Field(None, description="The decision record behind a deliberation's vote.")


class Override(Record):
    """A person's decision to pass one digest."""

    by: str
    reason: str
    at: str
    digest: str
    replaces: str | None = Field(None, description="What the council said; null if it had not judged.")


class Loosening(Record):
    """An edit that makes the gate easier to pass, and so needs a person's approval."""

    id: str = Field(description="The same for this very edit, and for no other.")
    path: str
    summary: str
    may_move_ledger: bool = Field(False, description="Every project in a job shares that.")


def loosening(path: str, summary: str, *edit: object, may_move_ledger: bool = False) -> Loosening:
    name = f"L-{fingerprint(path, *edit)[:24]}"
    return Loosening(id=name, path=path, summary=one_line(summary, 300), may_move_ledger=may_move_ledger)


class Verdict(Record):
    schema_version: Literal[1] = 1
    council_type: CouncilType
    epic_id: str | None = Field(description="Null for `review`.")
    project: str = Field(
        "", description="From `review` and `ci`: its folder, such as `shop/`, below the top."
    )
    stage: str
    risk_level: RiskLevel
    verdict: str = Field(description="One of the council's words, INCOMPLETE or OVERRIDDEN.")
    severity: Severity = "none"
    engine: str = Field(description="`rules`: no model reviewed. `external`: votes made elsewhere.")
    reviewers: list[SeatResult] = Field(default_factory=list)
    blocking_findings: list[Finding] = Field(default_factory=list)
    advisory_findings: list[Finding] = Field(default_factory=list)
    fixed_findings: list[Finding] = Field(default_factory=list)
    conditions: list[str] = Field(default_factory=list)
    criteria: list[CriterionResult] = Field(default_factory=list)
    evidence: list[TestResult] = Field(default_factory=list, description="The JUnit results given.")
    files: list[FileCoverage] = Field(default_factory=list)
    problems: list[Problem] = Field(default_factory=list, description="What else could not be judged.")
    unapproved: list[Loosening] = Field(default_factory=list, description="Each awaits `approve`.")
    notices: list[str] = Field(default_factory=list)
    digest: str
    base: str | None = Field(None, description="The commit that the change was measured from.")
    head: str | None = Field(None, description="The commit reviewed, or the one under the work tree.")
    round: int = 0
    escalated: bool = False
    awaits_approval: bool = Field(False, description="Nothing but `unapproved` keeps it from passing.")
    override: Override | None = None
    report_only: bool = Field(False, description="The command exited 0 whatever the verdict; it is no pass.")
    replayed: bool = Field(False, description="No seat was asked; `usage` is that of the run that did.")
    pipeline: str | None = Field(None, description="The CI run that made it.")
    usage: Usage = Field(default_factory=Usage)
    timestamp: str = Field(default_factory=utc_now)

    @property
    def passed(self) -> bool:
        return self.exit_code() is ExitCode.PASSED

    @property
    def all_problems(self) -> list[Problem]:
        """All that could not be judged. Seats that failed alike are one problem."""
        found = [*self.problems, *(seat.problem for seat in self.reviewers if seat.problem)]
        return list({(each.kind, each.cause, each.remedy): each for each in found}.values())

    def exit_code(self, strict: bool = False) -> ExitCode:
        if self.verdict == OVERRIDDEN and self.override:
            return ExitCode.PASSED
        if self.escalated or self.awaits_approval:
            return ExitCode.ESCALATED
        return exit_code_for(self.verdict, strict)


def worst_code(codes: list[ExitCode]) -> ExitCode:
    order = (ExitCode[name] for name in ("ESCALATED", "BLOCKED", "BAD_INPUT", "INCOMPLETE", "REVISE"))
    return next((code for code in order if code in codes), max(codes, default=ExitCode.PASSED))


def exit_code_for(word: str, strict: bool = False) -> ExitCode:
    stance = STANCES.get(word)
    if stance is None:
        return ExitCode.INCOMPLETE
    if word == "HOLD" or stance is Stance.REVISE or (strict and stance is Stance.CONDITIONS):
        return ExitCode.REVISE
    return ExitCode.BLOCKED if stance is Stance.BLOCK else ExitCode.PASSED
