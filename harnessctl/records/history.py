"""What one council remembers about one epic, branch or pull request: `history-<type>.json`."""

from typing import Literal

from pydantic import Field

from harnessctl.records.base import Record
from harnessctl.records.findings import Finding, Severity
from harnessctl.records.verdicts import Override


class Round(Record):
    number: int
    content: str = Field(description="A fingerprint of what was judged.")
    verdict: str
    passed: bool
    findings: dict[Severity, int] = Field(default_factory=dict, description="Standing, by severity.")
    at: str


class Remembered(Record):
    finding: Finding
    open: bool = Field(description="It blocks until it is fixed or waived.")
    raised_on: str = Field(description="The content that it was raised on; a key of `snapshots`.")
    base: str | None = Field(None, description="The commit that this content was measured from.")
    ruled_on: str | None = Field(None, description="The content that an examiner last judged it on.")


class Retry(Record):
    by: str
    reason: str
    at: str
    after_round: int


class Escalation(Record):
    round: int
    at: str


class Snapshot(Record):
    """Enough about reviewed text to tell later which lines changed, without keeping the text."""

    lines: dict[str, str] = Field(default_factory=dict, description="Per path, a short hash per line.")
    reviewed_by: dict[str, str] = Field(default_factory=dict, description="Per seat, its model.")
    base: str | None = Field(None, description="The commit that the change was measured from.")
    executable: list[str] | None = Field(None, description="Those of the paths that were executable.")


class History(Record):
    schema_version: Literal[1] = 1
    rounds: list[Round] = Field(default_factory=list)
    findings: list[Remembered] = Field(default_factory=list)
    snapshots: dict[str, Snapshot] = Field(default_factory=dict)
    last_content: str | None = Field(
        None, description="What models last reviewed in full; a key of `snapshots`."
    )
    escalated: bool = False
    escalations: list[Escalation] = Field(default_factory=list)
    retries: list[Retry] = Field(default_factory=list)
    overrides: list[Override] = Field(default_factory=list)
