"""An advisor, as read from its `persona.md`."""

import re
from dataclasses import dataclass
from itertools import count

from harnessctl.personas.outline import model_field, plain

# How distilling ends a claim: the passage, and where it stands.
_CITATION = re.compile(r" “.*” \(.*\)$")


@dataclass(frozen=True)
class MentalModel:
    name: str
    summary: str = ""
    evidence: str = ""
    application: str = ""
    limits: str = ""


@dataclass(frozen=True)
class Section:
    """`kind` is a key of `vocabulary.SECTIONS`, or "" for a section that harnessctl does not know."""

    title: str
    kind: str
    body: str


@dataclass(frozen=True)
class Persona:
    slug: str
    name: str
    aliases: list[str]
    domains: list[str]
    summary: str
    topics: list[str]
    updated: str
    mental_models: list[MentalModel]
    heuristics: list[str]
    values: list[str]
    anti_patterns: list[str]
    boundaries: list[str]
    tensions: list[str]
    sections: list[Section]
    text: str
    path: str = ""
    per_user: bool = False

    def section(self, kind: str) -> str:
        """The text of every section of that kind."""
        return "\n\n".join(section.body for section in self.sections if section.kind == kind)

    def lens(self, *, labelled: bool = False) -> str:
        """How the advisor judges. Evidence and cases are left out, because they are biography.

        The labels [P1], [P2] and so on count through `principles`.
        """
        labels = (f"[P{number}] " * labelled for number in count(1))
        parts = {"Mental models": "\n\n".join(_as_lens(model, next(labels)) for model in self.mental_models)}
        for title, items in self._rules.items():
            parts[title] = _bullets([next(labels) + _without_cases(item) for item in items])
        parts["Boundaries"] = _bullets(self.boundaries)
        return "\n\n".join(f"## {title}\n\n{text}" for title, text in parts.items() if text)

    def principles(self) -> list[str]:
        """The name or first line of each mental model, heuristic, value and anti-pattern."""
        rules = (item.partition("\n")[0] for items in self._rules.values() for item in items)
        return [*(model.name for model in self.mental_models), *(plain(_CITATION.sub("", r)) for r in rules)]

    @property
    def _rules(self) -> dict[str, list[str]]:
        return {"Heuristics": self.heuristics, "Values": self.values, "Anti-patterns": self.anti_patterns}

    def voice(self) -> str:
        """Everything needed to speak as the advisor: all but the header and the version log."""
        return "\n\n".join(
            f"## {section.title}\n\n{section.body}" if section.title else section.body
            for section in self.sections
            if section.kind != "changelog"
        )


def _as_lens(model: MentalModel, label: str) -> str:
    fields = {"": model.summary, "Application: ": model.application, "Limits: ": model.limits}
    return "\n".join([f"### {label}{model.name}", *(name + text for name, text in fields.items() if text)])


def _without_cases(heuristic: str) -> str:
    rule, *notes = heuristic.split("\n")
    kept = (note for note in notes if not (field := model_field(note)) or field.title != "evidence")
    return "\n".join([rule, *kept])


def _bullets(items: list[str]) -> str:
    return "\n".join("- " + item.replace("\n", "\n  ") for item in items)
