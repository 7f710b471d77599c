"""Whether a persona has the parts that make it usable. It cannot tell whether they are true."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from harnessctl.personas import outline
from harnessctl.personas.model import MentalModel, Persona
from harnessctl.personas.vocabulary import PRIMARY, RESEARCH_DATE, SECONDARY, WORD

Status = Literal["pass", "fail", "unknown"]
Outcome = tuple[Status, str]

_SEVERAL_WORKS = re.compile(r"[、；;]|》《|\d\+| / |历年|\betc\b")
_STEP = re.compile(r"(?:step|步骤)\s*([123])|第([一二三])步", re.IGNORECASE)


@dataclass(frozen=True)
class QualityResult:
    name: str
    status: Status
    detail: str


def check_quality(persona: Persona) -> list[QualityResult]:
    return [QualityResult(name, *check(persona)) for name, check in _CHECKS.items()]


def failed_checks(persona: Persona) -> dict[str, str]:
    return {result.name: result.detail for result in check_quality(persona) if result.status == "fail"}


def _models(persona: Persona) -> Outcome:
    models = persona.mental_models
    if empty := [m.name for m in models if not _says(f"{m.summary} {m.evidence} {m.application}")]:
        return "fail", f"Nothing is said about: {', '.join(empty)}"
    return _status(3 <= len(models) <= 7), f"{len(models)} found; 3 to 7 are needed"


def _evidence(persona: Persona) -> Outcome:
    return _each_model(persona, "evidence", lambda model: model.evidence)


def _limits(persona: Persona) -> Outcome:
    return _each_model(persona, "limits", lambda model: model.limits)


def _each_model(persona: Persona, part: str, text_of: Callable[[MentalModel], str]) -> Outcome:
    models = persona.mental_models
    lacking = [model for model in models if not _says(text_of(model), 2)]
    if not models:
        return "unknown", "There are no models to check"
    if not lacking:
        return "pass", f"Every model states its {part}"
    names = ", ".join(model.name for model in lacking)
    # A model that is more than its one sentence may say this in its prose.
    if all("\n" in model.summary for model in lacking) or not _is_labelled(persona):
        return "unknown", f"No label marks the {part} of: {names}"
    return "fail", f"No {part} for: {names}"


def _expression(persona: Persona) -> Outcome:
    if not any(section.kind == "expression" for section in persona.sections):
        return _absent(persona, "the manner of expression")
    if _says(persona.section("expression"), 15):
        return "pass", "The manner of expression is described"
    return "fail", "The section on expression says next to nothing"


def _boundaries(persona: Persona) -> Outcome:
    count = len({item for item in persona.boundaries if _says(item, 3)})
    text = persona.section("boundaries")
    # The date after which the advisor knows nothing is a boundary too.
    count += any(map(RESEARCH_DATE.match, text.split("\n")))
    if count < 3 and not outline.list_items(text) and _says(text, 30):
        return "unknown", "The boundaries are prose, which cannot be counted"
    return _status(count >= 3), f"{count} found; at least 3 specific ones are needed"


def _tensions(persona: Persona) -> Outcome:
    if len(persona.tensions) < (1 if _is_labelled(persona) else 2):
        return _absent(persona, "two inner tensions")
    count = len({item for item in persona.tensions if _says(item, 3)})
    return _status(count >= 2), f"{count} found; at least 2 are needed"


def _sources(persona: Persona) -> Outcome:
    entries = [
        (title or item, item)
        for title, body in outline.blocks(persona.section("sources"), _source_group)
        for item in outline.list_items(body) or (outline.paragraphs(body) if title else [])
    ]
    primary = [item for mark, item in entries if PRIMARY.search(mark)]
    secondary = [item for mark, item in entries if SECONDARY.search(mark)]
    if not primary and not secondary:
        return "unknown", "No source is marked as primary or secondary"
    detail = f"{len(primary)} of {len(primary + secondary)} marked entries are primary"
    if len(primary) <= len(secondary) and any(map(_SEVERAL_WORKS.search, primary)):
        return "unknown", f"{detail}, but some of those stand for several works"
    return _status(len(primary) > len(secondary)), f"{detail}; more than half are needed"


def _source_group(line: str) -> outline.Block | None:
    return None if outline.is_item(line) else outline.label(line)


def _protocol(persona: Persona) -> Outcome:
    text = persona.section("protocol")
    steps = {digit or str("一二三".index(numeral) + 1) for digit, numeral in _STEP.findall(text)}
    if not steps and len(outline.subsections(text) or outline.list_items(text)) < 3:
        return "unknown", "No steps for answering were recognised"
    return _status(len(steps) in (0, 3)), f"{len(steps) or 3} of its 3 steps found"


def _absent(persona: Persona, part: str) -> Outcome:
    """A file that follows the template has left the part out; a free-form one may have it anywhere."""
    return "fail" if _is_labelled(persona) else "unknown", f"No heading or label names {part}"


def _is_labelled(persona: Persona) -> bool:
    labels = [sum(map(bool, (m.evidence, m.application, m.limits))) for m in persona.mental_models]
    return 2 * sum(count > 1 for count in labels) > len(labels)


def _says(text: str, distinct_words: int = 4) -> bool:
    return len(set(WORD.findall(text.lower()))) >= distinct_words


def _status(passed: bool) -> Status:
    return "pass" if passed else "fail"


_CHECKS: dict[str, Callable[[Persona], Outcome]] = {
    "mental models": _models,
    "evidence": _evidence,
    "limits": _limits,
    "expression": _expression,
    "boundaries": _boundaries,
    "tensions": _tensions,
    "primary sources": _sources,
    "protocol": _protocol,
}
