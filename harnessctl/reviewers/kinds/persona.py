"""A seat that judges by an advisor's principles, and says which one is behind each finding."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from harnessctl.engines.interface import Request
from harnessctl.personas.model import Persona
from harnessctl.personas.store import UnknownAdvisor, seated_persona
from harnessctl.records.base import fingerprint
from harnessctl.records.errors import HarnessError
from harnessctl.records.models import ModelChoice
from harnessctl.records.text import one_line
from harnessctl.records.votes import Vote
from harnessctl.reviewers.interface import Reviewer
from harnessctl.reviewers.seat import Seat

if TYPE_CHECKING:
    from harnessctl.reviewers.context import ReviewContext

_BRIEF = """\
Review by the principles below (edition {edition}). They tell you where to look and what to distrust; \
they do not change how severe a finding is. Report what a reviewer who holds them would raise, as low if \
it is polish. Use those that bear on this work, within their limits. Begin each finding's `explanation` \
with the label of the one behind it, as in [P2], or with no label if there is none. Write plainly: do not \
imitate a person or attribute words to one.

{lens}"""
_LABEL = re.compile(r"\s*\[P(\d{1,4})\][:.]?\s*")


def reviewer(seat: Seat) -> Reviewer:
    name = seat.settings.persona or ""
    try:
        persona = seated_persona(seat.trusted, name)
    except UnknownAdvisor as unknown:
        remedy = (
            f"Import it into the project and commit it, or correct `persona` under [seats.{seat.role}]. "
            "A seat cannot use an advisor from a user's own folder."
        )
        raise HarnessError(unknown.cause, remedy, seat.trusted.path("policy.toml")) from unknown
    # The edition ties the verdict to the whole file.
    reviewer = seat.briefed(
        _BRIEF.format(edition=fingerprint(persona.text)[:8], lens=persona.lens(labelled=True))
    )
    return AdvisorReviewer(reviewer.role, reviewer.choice, reviewer.standard, reviewer, persona)


@dataclass(frozen=True)
class AdvisorReviewer:
    role: str
    choice: ModelChoice | None
    standard: str
    reviewer: Reviewer
    persona: Persona

    def requests(self, context: "ReviewContext") -> Sequence[Request[Any]]:
        return self.reviewer.requests(context)

    def review(self, context: "ReviewContext") -> Vote:
        vote = self.reviewer.review(context)
        findings = [
            one.model_copy(update={"explanation": self._credited(one.explanation)}) for one in vote.findings
        ]
        return vote.model_copy(update={"findings": findings})

    def _credited(self, explanation: str) -> str:
        """Code writes the name and the principle, so neither can be made up."""
        principles = dict(enumerate(self.persona.principles(), 1))
        cited = [principles[n] for n in map(int, _LABEL.findall(explanation)) if n in principles]
        reason = f"on the principle “{one_line(cited[0], 160)}”" if cited else "on no principle of theirs"
        return f"{_LABEL.sub(' ', explanation).strip()} (Advisor {self.persona.name}, simulated, {reason}.)"
