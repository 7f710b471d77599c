"""Taking in a persona that was written elsewhere."""

import re
from pathlib import Path

from harnessctl.personas.header import split_header, with_version
from harnessctl.personas.model import Persona
from harnessctl.personas.parsing import parse_persona
from harnessctl.personas.research import read_research
from harnessctl.personas.store import PERSONA_FILE, PersonaFolder
from harnessctl.records.errors import HarnessError
from harnessctl.records.text import slugify
from harnessctl.workspace.files import DiskFiles, read_text

_FILE_NAMES = (PERSONA_FILE, "skill.md")


def read_persona(source: Path) -> Persona:
    """The persona in a file or a folder, under the slug that it gives itself."""
    file = _file_in(source) if source.is_dir() else source.resolve()
    persona = parse_persona(read_text(DiskFiles(file.parent), file.name) or "", "", str(source))
    header, _ = split_header(persona.text)
    place = file.parent.name if file.name.lower() in _FILE_NAMES else file.name.partition(".")[0]
    names = (header.get("id"), header.get("name"), persona.name, place)
    slugs = (
        re.sub(r"-(perspective|skill)$", "", slugify(name, 60)) for name in names if isinstance(name, str)
    )
    return parse_persona(persona.text, next(filter(None, slugs), ""), str(source))


def import_persona(location: PersonaFolder, source: Path, slug: str | None, *, replace: bool) -> Persona:
    persona = read_persona(source)
    if not any(section.title for section in persona.sections):
        raise HarnessError(
            "This is not a persona: it has no headings", "See examples/advisor/persona.md.", str(source)
        )
    if slug is not None and slugify(slug, 60) != "-".join(slug.lower().split()):
        raise HarnessError(f"{slug!r} cannot name an advisor", "Use up to 60 letters, digits and hyphens.")
    slug = persona.slug if slug is None else slugify(slug, 60)
    # A file with a name of its own may lie among others, so the notes beside it are not its research.
    folder = source if source.is_dir() else source.parent if source.name.lower() in _FILE_NAMES else None
    research = read_research(folder) if folder else {}
    kept = location.folder(slug)
    if not replace and (kept / PERSONA_FILE).exists():
        same_text = read_text(DiskFiles(kept), PERSONA_FILE) == with_version(persona.text)
        notes = read_research(kept)
        replace = same_text and all(notes.get(name, text) == text for name, text in research.items())
        if not replace:
            remedy = "Keep both with --as NAME, or overwrite it with --replace."
            raise HarnessError(f"A different advisor is already kept as {slug!r}", remedy, str(kept))
    return location.save(slug, persona.text, research, replace=replace)


def _file_in(folder: Path) -> Path:
    files = {path.name.lower(): path for path in folder.resolve().iterdir() if path.is_file()}
    for name in _FILE_NAMES:
        if name in files:
            return files[name]
    raise HarnessError("The folder has no persona.md or SKILL.md", "Name the persona's file.", str(folder))
