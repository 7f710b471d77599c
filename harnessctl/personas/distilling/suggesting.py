"""From a vague need to at most three advisors worth asking or distilling."""

import json
from dataclasses import dataclass
from shlex import join

from harnessctl.dossier.fencing import FENCE_RULE, fence
from harnessctl.engines.interface import Request
from harnessctl.personas.access import ModelAccess
from harnessctl.personas.distilling.context import prompt
from harnessctl.personas.distilling.replies import Candidate, Suggestions
from harnessctl.personas.model import Persona
from harnessctl.personas.store import Store, UnknownAdvisor
from harnessctl.records.text import one_line

MOST_CANDIDATES = 3


@dataclass(frozen=True)
class Suggestion:
    """`advisor` is the slug of one that is ready. The store decides that, not the model."""

    name: str
    lens: str
    fit: str
    limits: str
    advisor: str | None
    command: str


def suggest(access: ModelAccess, need: str) -> tuple[list[Suggestion], str]:
    """The candidates, and a question whose answer would sharpen them, if there is one."""
    store = Store(access.workspace)
    ready = fence("advisors", access.masker.mask("\n".join(map(_entry, store.all()))))
    task = fence("need", access.masker.mask(need))
    system = f"{prompt('suggest')}\n\n{FENCE_RULE}"
    reply = access.ask(Request("suggest", access.choice, system, ready, task, Suggestions))
    return [_placed(store, candidate) for candidate in reply.candidates[:MOST_CANDIDATES]], reply.question


def _entry(persona: Persona) -> str:
    lenses = [model.name for model in persona.mental_models]
    entry = {"name": persona.name, "summary": persona.summary, "lenses": lenses, "topics": persona.topics}
    return json.dumps(entry, ensure_ascii=False)


def _placed(store: Store, candidate: Candidate) -> Suggestion:
    name = one_line(candidate.name, 80).lstrip("- ")
    try:
        slug = store.find(name).slug
        arguments = ["ask", slug]
    except UnknownAdvisor:
        slug = None
        arguments = ["distill", name, *(["--topic"] if candidate.kind == "topic" else []), "--web"]
    command = join(["harnessctl", "advisor", *arguments])
    return Suggestion(name, candidate.lens, candidate.fit, candidate.limits, slug, command)
