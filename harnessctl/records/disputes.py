"""An author's answer to a finding, and what an examiner made of it."""

from typing import Literal

from pydantic import Field

from harnessctl.records.base import Record
from harnessctl.records.findings import Finding
from harnessctl.records.usage import Usage

DisputeResult = Literal["refuted", "reweighed", "stands"]


def is_disputable(finding: Finding) -> bool:
    """What a check has found, or a script has shown, cannot be talked away."""
    return not (finding.check or (finding.proof and finding.proof.is_reproduced))


class Dispute(Record):
    finding: Finding = Field(description="As it was when it was disputed.")
    by: str
    reason: str
    result: DisputeResult = Field(description="`reweighed`: it is true, and now only a follow-up.")
    explanation: str = Field(description="The examiner's.")
    evidence: str = Field("", description="Where the text that upheld the dispute is, as `path:line`.")
    usage: Usage = Field(default_factory=Usage)

    @property
    def upheld(self) -> bool:
        return self.result != "stands"

    @property
    def answer(self) -> str:
        said = {
            "refuted": f"is refuted at {self.evidence}",
            "reweighed": f"no longer blocks, on the evidence at {self.evidence}",
            "stands": "stands",
        }
        return f"{self.finding.id} {said[self.result]}. {self.explanation}".strip()
