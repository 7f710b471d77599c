"""From the names that a person gave to the speakers who sit."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from pydantic import BaseModel, Field, create_model, field_validator

from harnessctl.deliberation.prompting import prompt
from harnessctl.deliberation.speakers import Roster, Speaker, advisor
from harnessctl.dossier.fencing import FENCE_RULE, fence
from harnessctl.engines.interface import Request
from harnessctl.personas.access import ModelAccess
from harnessctl.personas.model import Persona
from harnessctl.personas.store import Store
from harnessctl.records.decisions import SpeakerKind
from harnessctl.records.errors import HarnessError
from harnessctl.records.text import one_line
from harnessctl.workspace.root import Workspace

AUTO = "auto"
FEWEST_PICKED, MOST_PICKED, MOST_ADVISORS = 2, 5, 5


def is_auto(names: Sequence[str]) -> bool:
    return [name.lower() for name in names] == [AUTO]


def named_members(workspace: Workspace, names: Sequence[str], quick: str | None) -> list[Speaker]:
    roster = Roster(workspace)
    members = roster.pairing(quick) if quick is not None else []
    for name in names:
        members += roster.all() if name.lower() == "all" else [roster.find(name)]
    return members


def named_advisors(workspace: Workspace, names: Sequence[str]) -> list[Speaker]:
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


class Catalogue:
    """The members or the advisors, for a model to choose from."""

    def __init__(self, workspace: Workspace, kind: SpeakerKind) -> None:
        self.kind = kind
        if kind == "member":
            described = [(one, one.brief) for one in Roster(workspace).all()]
        else:
            described = [(advisor(one), _described(one)) for one in Store(workspace).all()]
        if len(described) < FEWEST_PICKED:
            cause = (
                f"A round table needs {FEWEST_PICKED} advisors to choose from, and there are {len(described)}"
            )
            raise HarnessError(cause, "Add some with `harnessctl advisor distill` or `advisor import`.")
        self.speakers = {one.key: one for one, _ in described}
        entries = ({kind: one.key, "about": one_line(about, 1000)} for one, about in described)
        self._text = "\n".join(json.dumps(entry, ensure_ascii=False) for entry in entries)

    def request(self, question: str, access: ModelAccess) -> Request[Any]:
        system, listed = (
            f"{prompt('choose')}\n\n{FENCE_RULE}",
            fence("catalogue", access.masker.mask(self._text)),
        )
        return Request(
            AUTO, access.choice, system, listed, question, _picks_from(self.kind, list(self.speakers))
        )

    def picked(self, reply: Any) -> list[Speaker]:
        picks = getattr(reply, f"{self.kind}s")
        return [replace(self.speakers[getattr(p, self.kind)], chosen_because=p.reason) for p in picks]


def _described(persona: Persona) -> str:
    suits = ", ".join([*persona.domains, *persona.topics])
    models = ", ".join(model.name for model in persona.mental_models)
    return f"{persona.name}. {one_line(persona.summary, 300)} Suits: {suits}. Mental models: {models}."


def _picks_from(kind: str, keys: Sequence[str]) -> type[BaseModel]:
    """The shape holds every rule, so that a bad choice is asked for again and never kept for replay."""

    def each_once(picks: list[Any]) -> list[Any]:
        if len({getattr(pick, kind) for pick in picks}) < len(picks):
            raise ValueError("a speaker is repeated")
        return picks

    known: Any = Literal[tuple(keys)]
    fields: dict[str, Any] = {kind: (known, ...), "reason": (str, Field(min_length=1))}
    pick: Any = create_model("Pick", **fields)
    fields = {f"{kind}s": (list[pick], Field(min_length=FEWEST_PICKED, max_length=MOST_PICKED))}
    rules: dict[str, Any] = {"each_once": field_validator(f"{kind}s")(each_once)}
    return create_model("Picks", __validators__=rules, **fields)
