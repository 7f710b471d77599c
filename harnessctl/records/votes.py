"""One seat's answer: `votes-<type>/<role>.json`."""

from typing import Literal

from pydantic import Field

from harnessctl.records.base import Record
from harnessctl.records.councils import INCOMPLETE
from harnessctl.records.findings import CriterionResult, Finding, Severity
from harnessctl.records.usage import Usage


class Problem(Record):
    """Why something could not be judged, and what to do about it."""

    kind: str = Field(description="A stable word, such as `credentials`, `refusal` or `unread`.")
    cause: str
    remedy: str = ""


class FileCoverage(Record):
    path: str
    status: Literal["reviewed", "excluded", "unread"]
    rule: str | None = Field(None, description="The rule that excluded it, or why it went unread.")
    blob: str | None = Field(None, description="The git id of the content that was judged.")


class Vote(Record):
    schema_version: Literal[1] = 1
    role: str
    verdict: str = Field(INCOMPLETE, description="One of the council's words, or INCOMPLETE.")
    severity: Severity = "none"
    summary: str = ""
    findings: list[Finding] = Field(default_factory=list, description="Standing, demoted and fixed.")
    criteria: list[CriterionResult] = Field(default_factory=list)
    conditions: list[str] = Field(default_factory=list)
    notices: list[str] = Field(default_factory=list, description="A fallback model, or a lack of tools.")
    engine: str | None = None
    model: str | None = Field(None, description="The model that really answered.")
    problem: Problem | None = Field(None, description="Why the seat did not answer in full.")
    unexamined: Problem | None = Field(None, description="Why a finding stands without cross-examination.")
    record: str | None = Field(None, description="The decision record behind a deliberation's vote.")
    digest: str | None = None
    files: list[FileCoverage] = Field(default_factory=list)
    usage: Usage = Field(default_factory=Usage)

    @property
    def answered(self) -> bool:
        return self.problem is None
