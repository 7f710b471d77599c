"""What a persona's research notes cover."""

import re
from dataclasses import dataclass
from pathlib import Path

from harnessctl.personas import outline
from harnessctl.personas.vocabulary import PRIMARY, SECONDARY
from harnessctl.records.errors import HarnessError
from harnessctl.records.text import one_line
from harnessctl.workspace.files import DiskFiles, read_text

DIMENSIONS = (
    "01-writings.md",
    "02-conversations.md",
    "03-expression-dna.md",
    "04-external-views.md",
    "05-decisions.md",
    "06-timeline.md",
)
ENOUGH_SOURCES = 10

_ADDRESS = re.compile(r"(?:https?://|(?<![\w./])www\.)[^\s<>\"'`|)\]，。；、）】」]+")
# How a distilled note names a local file or a git log.
_LOCAL_SOURCE = re.compile(r"^- \[.*” \(((?!https?://)[^“”\n]+)\)$", re.MULTILINE)
_CONTRADICTION = re.compile(r"矛盾|contradict|inconsisten", re.IGNORECASE)


@dataclass(frozen=True)
class ResearchFile:
    name: str
    sources: int
    findings: list[str]


@dataclass(frozen=True)
class ResearchSummary:
    """`sources` counts distinct addresses and files. `primary_share` is of tagged lines, if any."""

    files: list[ResearchFile]
    missing: list[str]
    sources: int
    primary_share: float | None
    contradictions: list[str]
    warnings: list[str]


def read_research(folder: Path) -> dict[str, str]:
    """The notes of a persona's folder, by their paths below its research folder."""
    files = DiskFiles(folder)
    notes: dict[str, str] = {}
    for top in ("research/", "references/research/", "references/"):
        for path in files.under(top):
            if path.lower().endswith((".md", ".txt")):
                name = path.removeprefix("references/").removeprefix("research/")
                text = read_text(files, path) or ""
                notes[name if notes.get(name, text) == text else path] = text
    return notes


def summarise_research(folder: Path) -> ResearchSummary:
    """`folder` is a persona's folder, or the research folder itself."""
    notes = read_research(folder) or {
        path.name: read_text(DiskFiles(folder), path.name) or "" for path in folder.glob("[0-9]*.md")
    }
    notes = {name: notes[name] for name in sorted(notes) if "/" not in name and notes[name].strip()}
    if not notes and not (folder / "research").is_dir():
        remedy = "Name a persona's folder that has research/ or references/."
        raise HarnessError("There are no research notes here", remedy, str(folder))
    cited = {name: _addresses(text) | set(_LOCAL_SOURCE.findall(text)) for name, text in notes.items()}
    sources = len(set().union(*cited.values()))
    missing = [name for name in DIMENSIONS if not any(found.endswith(name[3:]) for found in notes)]
    lines = [line.strip() for text in notes.values() for line in text.split("\n") if line[:1] != "#"]
    tags = [(bool(PRIMARY.search(line)), bool(SECONDARY.search(line))) for line in lines]
    primary, secondary = tags.count((True, False)), tags.count((False, True))
    warnings = [f"{name} is missing or empty." for name in missing]
    if sources < ENOUGH_SOURCES:
        warnings.append(f"The notes cite {sources} distinct sources, fewer than {ENOUGH_SOURCES}.")
    return ResearchSummary(
        files=[ResearchFile(name, len(cited[name]), _findings(text)) for name, text in notes.items()],
        missing=missing,
        sources=sources,
        primary_share=primary / (primary + secondary) if primary + secondary else None,
        contradictions=[
            one_line(outline.unmarked(s)) for s in dict.fromkeys(lines) if _CONTRADICTION.search(s)
        ],
        warnings=warnings,
    )


def _addresses(text: str) -> set[str]:
    found = (address.partition("#")[0].rstrip(".,;:*/") for address in _ADDRESS.findall(text))
    return {re.sub(r"^(https?://)?(www\.)?", "", address) for address in found}


def _findings(text: str) -> list[str]:
    titles = [title for level, title in outline.headings(text) if level > 1]
    return [one_line(title, 60) for title in (titles or re.findall(r"\*\*([^*\n]{1,80})\*\*", text))[:3]]
