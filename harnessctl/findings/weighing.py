"""Whether a true finding matters enough to hold up the work. Pure."""

from dataclasses import dataclass

from harnessctl.records.councils import Council, RiskLevel, Stance
from harnessctl.records.findings import Finding


@dataclass(frozen=True)
class Weighing:
    council: Council
    risk: RiskLevel
    block_likelihood: float

    def could_matter(self, finding: Finding) -> bool:
        """Only such a finding is worth an examiner's time."""
        return self.council.stance_for(finding.severity) > Stance.PASS

    def applied(self, finding: Finding) -> Finding:
        return finding.model_copy(update={"follow_up": self._why_it_can_wait(finding)})

    def _why_it_can_wait(self, finding: Finding) -> str | None:
        weight = finding.weight
        if not finding.stands or finding.criterion or finding.severity == "critical":
            return None
        if not self.could_matter(finding):
            return "It is polish." if finding.severity == "low" else "No wrong behaviour was shown."
        if weight is None or (finding.severity, self.risk) == ("high", "high"):
            return None
        if weight.origin == "existing":
            return "It was there before this work."
        # Nobody reports a hole or a quiet loss of data until it is too late.
        if weight.harm == "severe":
            return None
        if weight.origin == "intended":
            return "It is what the author meant."
        if weight.harm == "minor":
            return "The harm is minor."
        if weight.likelihood < self.block_likelihood:
            return (
                f"Its likelihood of needing a fix is {weight.likelihood:g}, below {self.block_likelihood:g}."
            )
        return None
