"""From the names that a person gave to the speakers who sit."""

import json
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, Field, create_model, field_validator

from harnessctl.deliberation.prompting import prompt
from harnessctl.deliberation.speakers import Roster, Speaker, advisor
from harnessctl.dossier.fencing import FENCE_RULE, fence
from harnessctl.engines.interface import Request
from harnessctl.engines.session import Session
from harnessctl.personas.access import needing_a_model
from harnessctl.records.errors import HarnessError
from harnessctl.records.models import ModelChoice
from harnessctl.records.text import one_line
from harnessctl.workspace.root import Workspace

if TYPE_CHECKING:
    from harnessctl.personas.model import Persona

AUTO = "auto"
FEWEST_ADVISORS, MOST_ADVISORS = 2, 5


def chosen_members(
    workspace: Workspace, names: Sequence[str], quick: str | None, *, with_advisors: bool
) -> list[Speaker]:
    roster = Roster(workspace)
    members = roster.pairing(quick) if quick is not None else []
    for name in names:
        members += roster.all() if name.lower() == "all" else [roster.find(name)]
    return members if members or with_advisors else roster.nine()


def named_advisors(workspace: Workspace, names: Sequence[str]) -> list[Speaker]:
    from harnessctl.personas.store import Store

    store = Store(workspace)
    advisors = list(
        {speaker.key: speaker for speaker in map(advisor, map(store.find_loosely, names))}.values()
    )
    require_table_size(advisors)
    return advisors


def require_table_size(speakers: Sequence[Speaker]) -> None:
    if (count := sum(speaker.kind == "advisor" for speaker in speakers)) > MOST_ADVISORS:
        cause = f"A round table takes at most {MOST_ADVISORS} advisors, and this has {count}"
        raise HarnessError(cause, "Choose those who differ most; three is best.")


def picked_advisors(
    workspace: Workspace, matter: str, session: Session, choice: ModelChoice, mask: Callable[[str], str]
) -> list[Speaker]:
    """A model's choice from the catalogue, each with its reason."""
    from harnessctl.personas.store import Store

    personas = {persona.slug: persona for persona in reversed(Store(workspace).all())}
    if len(personas) < FEWEST_ADVISORS:
        cause = (
            f"A round table needs {FEWEST_ADVISORS} advisors to choose from, and there are {len(personas)}"
        )
        raise HarnessError(cause, "Add some with `harnessctl advisor distill` or `advisor import`.")
    slugs = sorted(personas)
    catalogue = fence("catalogue", mask("\n".join(_entry(personas[slug]) for slug in slugs)))
    system = f"{prompt('choose')}\n\n{FENCE_RULE}"
    with needing_a_model(choice):
        picks: Any = session.ask(Request(AUTO, choice, system, catalogue, matter, _picks_from(slugs))).reply
    return [advisor(personas[pick.advisor], pick.reason) for pick in picks.advisors]


def _entry(persona: "Persona") -> str:
    entry = {
        "advisor": persona.slug,
        "name": persona.name,
        "summary": one_line(persona.summary, 300),
        "suits": [*persona.domains, *persona.topics],
        "mental_models": [model.name for model in persona.mental_models],
    }
    return json.dumps(entry, ensure_ascii=False)


def _picks_from(slugs: Sequence[str]) -> type[BaseModel]:
    """The shape holds every rule, so that a bad choice is asked for again and never kept for replay."""

    def each_once(picks: list[Any]) -> list[Any]:
        if len({pick.advisor for pick in picks}) < len(picks):
            raise ValueError("an advisor is repeated")
        return picks

    known: Any = Literal[tuple(slugs)]
    pick: Any = create_model("Pick", advisor=(known, ...), reason=(str, Field(min_length=1)))
    listed = (list[pick], Field(min_length=FEWEST_ADVISORS, max_length=MOST_ADVISORS))
    rules: dict[str, Any] = {"each_once": field_validator("advisors")(each_once)}
    return create_model("Picks", advisors=listed, __validators__=rules)
