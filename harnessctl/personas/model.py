"""An advisor, as read from its `persona.md`."""

from dataclasses import dataclass

from harnessctl.personas.outline import model_field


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
    boundaries: list[str]
    tensions: list[str]
    sections: list[Section]
    text: str
    path: str = ""
    per_user: bool = False

    def section(self, kind: str) -> str:
        """The text of every section of that kind."""
        return "\n\n".join(section.body for section in self.sections if section.kind == kind)

    def lens(self) -> str:
        """How the advisor judges. Evidence and cases are left out, because they are biography."""
        parts = {
            "Mental models": "\n\n".join(map(_as_lens, self.mental_models)),
            "Heuristics": _bullets([_without_cases(item) for item in self.heuristics]),
            "Boundaries": _bullets(self.boundaries),
        }
        return "\n\n".join(f"## {title}\n\n{text}" for title, text in parts.items() if text)

    def voice(self) -> str:
        """Everything needed to speak as the advisor: all but the header and the version log."""
        return "\n\n".join(
            f"## {section.title}\n\n{section.body}" if section.title else section.body
            for section in self.sections
            if section.kind != "changelog"
        )


def _as_lens(model: MentalModel) -> str:
    fields = {"": model.summary, "Application: ": model.application, "Limits: ": model.limits}
    return "\n".join([f"### {model.name}", *(label + text for label, text in fields.items() if text)])


def _without_cases(heuristic: str) -> str:
    rule, *notes = heuristic.split("\n")
    kept = (note for note in notes if not (field := model_field(note)) or field.title != "evidence")
    return "\n".join([rule, *kept])


def _bullets(items: list[str]) -> str:
    return "\n".join("- " + item.replace("\n", "\n  ") for item in items)
