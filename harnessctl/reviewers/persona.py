"""A seat that judges by an advisor's mental models and heuristics."""

from harnessctl.personas.store import UnknownAdvisor, seated_persona
from harnessctl.records.base import fingerprint
from harnessctl.records.errors import HarnessError
from harnessctl.reviewers.interface import Reviewer
from harnessctl.reviewers.seat import Seat

_BRIEF = """\
Review by the mental models and heuristics below (edition {edition}). They tell you where to look and what \
to distrust; they do not change what counts as a finding or how severe it is. Use those that bear on this \
work, within their limits, and name the one behind each finding. Write plainly: do not imitate a person or \
attribute words to one.

{lens}"""


def persona_reviewer(seat: Seat) -> Reviewer:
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
    return seat.briefed(_BRIEF.format(edition=fingerprint(persona.text)[:8], lens=persona.lens()))
