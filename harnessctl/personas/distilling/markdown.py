"""Checked claims as Markdown. Text from a model or a source stays text, on one line."""

from collections.abc import Iterable, Sequence

from harnessctl.personas.distilling.quotations import excerpt
from harnessctl.personas.distilling.replies import Claim, Model, Note
from harnessctl.personas.distilling.researching import Research
from harnessctl.records.markdown_escaping import inline


def text(untrusted: str) -> str:
    """Without bold words, which would be read back as a label."""
    return inline(untrusted.replace("**", ""))


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def numbered(items: Iterable[str]) -> str:
    return "\n".join(f"{number}. {item}" for number, item in enumerate(items, 1))


def headed(level: int, title: str, *parts: str) -> str:
    """Nothing at all if there is nothing to put under the heading."""
    body = "\n\n".join(filter(None, parts))
    return body and f"{'#' * level} {title}\n\n{body}"


def claim(research: Research, claim: Claim) -> str:
    source = research.quotations.source_of(claim.quote)
    cited = f" “{text(excerpt(claim.quote))}” ({text(source.name)})" if source else ""
    return text(claim.text) + cited


def claims(research: Research, items: Sequence[Claim]) -> str:
    return bullets(claim(research, item) for item in items)


def model(research: Research, number: int, model: Model, *, tentative: bool) -> str:
    words = research.subject.wording
    caveat = f" {words['tentative']}" if tentative else ""
    return headed(
        3,
        words["model"].format(number=number) + text(model.name),
        f"**{words['summary']}**: {text(model.summary)}{caveat}",
        f"**{words['evidence']}**:\n{claims(research, model.evidence)}",
        f"**{words['application']}**: {text(model.application)}",
        f"**{words['limits']}**: {text(model.limits)}",
    )


def notes(research: Research, dimension: str) -> str:
    words = research.subject.wording

    def line(note: Note) -> str:
        flag = f"{words['contradiction']}: " if note.contradiction else ""
        return f"[{words[note.standing]}] {flag}{claim(research, note)}"

    listed = bullets(map(line, research.notes[dimension]))
    if dimension in research.failures:
        return f"{words['failed_notes']}\n\n{listed}".strip()
    return listed or words["no_notes"]


def research_files(research: Research) -> dict[str, str]:
    words = research.subject.wording
    return {
        name: headed(1, words[name.removesuffix(".md")], notes(research, name)) + "\n"
        for name in research.notes
    }


def cited_sources(research: Research, *, primary: bool) -> list[str]:
    words = research.subject.wording
    return [
        f"{text(source.name)} ({words['searched' if source.searched else 'supplied']})"
        for source, is_primary in research.cited()
        if is_primary == primary
    ]
