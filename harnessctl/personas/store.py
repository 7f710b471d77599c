"""Where personas are kept: the project's `.harness/`, and a folder of the user's own."""

import os
import shutil
import unicodedata
from collections.abc import Mapping
from dataclasses import replace as changed
from difflib import get_close_matches
from pathlib import Path
from shlex import quote

from harnessctl.personas.header import with_version
from harnessctl.personas.model import Persona
from harnessctl.personas.parsing import parse_persona
from harnessctl.personas.registry import REGISTRY_FILE, render_registry
from harnessctl.records.errors import HarnessError
from harnessctl.records.text import slugify
from harnessctl.workspace.files import DiskFiles, read_text
from harnessctl.workspace.root import Workspace
from harnessctl.workspace.writing import write_atomic

PERSONA_FILE = "persona.md"
_FOLDER = "personas"


class UnknownAdvisor(HarnessError):
    def __init__(self, name: str, known: list[str] | None = None) -> None:
        nearest = get_close_matches(_key(name), known or [], n=1)
        hint = f" (did you mean {nearest[0]}?)" if nearest else ""
        remedy = f"Distil one with `harnessctl advisor distill {quote(name)}`, or import one."
        super().__init__(f"There is no advisor {name!r}{hint}", remedy)


class PersonaFolder:
    """One folder of personas, with its registry beside it."""

    def __init__(self, workspace: Workspace, *, user: bool = False) -> None:
        """The project's or, with `user`, the user's own."""
        if user:
            root = user_folder()
            workspace = Workspace(root, "", DiskFiles(root), in_git=False, state_dir=root)
        self.workspace = workspace
        # It holds a folder of source text for each advisor that was distilled on this machine.
        self.kept_text = workspace.state_dir / "advisor-sources"
        self._per_user = user

    def slugs(self) -> list[str]:
        top = self.workspace.path(_FOLDER)
        below = (path.removeprefix(f"{top}/").partition("/") for path in self.workspace.files.under(top))
        return sorted(slug for slug, _, name in below if name == PERSONA_FILE)

    def read(self, slug: str) -> Persona:
        path = self.workspace.path(_FOLDER, slug, PERSONA_FILE)
        shown = str(self.workspace.root / path) if self._per_user else path
        persona = parse_persona(read_text(self.workspace.files, path) or "", slug, shown)
        return changed(persona, per_user=self._per_user)

    def survey(self) -> tuple[list[Persona], list[HarnessError]]:
        """The personas, and the files that cannot be read: one of those must not hide the rest."""
        personas, problems = [], []
        for slug in self.slugs():
            try:
                personas.append(self.read(slug))
            except HarnessError as error:
                problems.append(error)
        return personas, problems

    def slug_for(self, name: str) -> str | None:
        """By folder, else by name, else by alias."""
        key = _key(name)
        slugs = self.slugs()
        if name in slugs or not key:
            return name if key else None
        matches = [slug for slug in slugs if _key(slug) == key]
        if not matches:
            personas, _ = self.survey()
            matches = [persona.slug for persona in personas if _key(persona.name) == key] or [
                persona.slug for persona in personas if key in map(_key, persona.aliases)
            ]
        _require_one(name, matches)
        return matches[0] if matches else None

    def folder(self, slug: str) -> Path:
        if not slug or slug.startswith(".") or "/" in slug or "\\" in slug:
            raise HarnessError(
                f"{slug!r} cannot name an advisor's folder", "Use letters, digits and hyphens."
            )
        return self.workspace.disk(self.workspace.path(_FOLDER, slug))

    def require_unused(self, slug: str) -> None:
        if (self.folder(slug) / PERSONA_FILE).exists():
            remedy = f"Refresh it with `harnessctl advisor update {slug}`, or pass --replace."
            raise HarnessError(f"There is already an advisor {slug!r}", remedy, str(self.folder(slug)))

    def save(self, slug: str, text: str, research: Mapping[str, str], *, replace: bool) -> Persona:
        """`research` maps paths below `research/` to their text. Other files in the folder stay."""
        workspace = self.workspace
        text = with_version(parse_persona(text, slug).text)
        parse_persona(text, slug)
        files = {workspace.path(_FOLDER, slug, "research", name): notes for name, notes in research.items()}
        # Written last, so that a persona is never listed without its research.
        files[workspace.path(_FOLDER, slug, PERSONA_FILE)] = text
        targets = {workspace.disk(path): content for path, content in files.items()}
        with workspace.lock(_FOLDER):
            if not replace:
                self.require_unused(slug)
            for target, content in targets.items():
                write_atomic(target, content)
            self.refresh()
        return self.read(slug)

    def kept_text_of(self, slug: str) -> list[Path]:
        """Its own folder, and one under a former name that holds the text that its header names."""
        page, slugs = (self.folder(slug) / PERSONA_FILE).read_bytes(), self.slugs()
        return [
            kept
            for kept in self.kept_text.glob("*/")
            if kept.name == slug
            or (kept.name not in slugs and any(text.stem.encode() in page for text in kept.glob("*.json")))
        ]

    def refresh(self) -> tuple[list[Persona], list[HarnessError]]:
        """Surveys the folder, and rewrites its registry if that says anything else."""
        personas, problems = self.survey()
        path = self.workspace.path(REGISTRY_FILE)
        table = render_registry(personas).encode()
        stored = self.workspace.files.read(path)
        if stored.replace(b"\r\n", b"\n") != table if stored is not None else personas:
            write_atomic(self.workspace.disk(path), table)
        return personas, problems


class Store:
    def __init__(self, workspace: Workspace) -> None:
        self._locations = (PersonaFolder(workspace), PersonaFolder(workspace, user=True))

    def all(self) -> list[Persona]:
        """The project's personas, then those of the user's that have another slug."""
        found: dict[str, Persona] = {}
        for location in self._locations:
            for persona in location.survey()[0]:
                found.setdefault(persona.slug, persona)
        return list(found.values())

    def refresh(self) -> tuple[list[Persona], list[HarnessError]]:
        """Rebuilds each stale registry. Returns every persona, and the files that cannot be read."""
        personas, problems = [], []
        for location in self._locations:
            try:
                found, unreadable = location.refresh()
            except HarnessError as unwritable:
                # A read-only checkout can still be listed.
                found, unreadable = location.survey()
                unreadable.append(unwritable)
            personas += found
            problems += unreadable
        return personas, problems

    def find(self, name: str) -> Persona:
        location, slug = self._locate(name, self._locations)
        return location.read(slug)

    def find_loosely(self, name: str) -> Persona:
        """Also by a word of one advisor's name, such as a surname. Not for what changes an advisor."""
        try:
            return self.find(name)
        except UnknownAdvisor:
            key = _key(name)
            if not (matches := [one for one in self.all() if key and f"-{key}-" in f"-{_key(one.name)}-"]):
                raise
        _require_one(name, [persona.slug for persona in matches])
        return matches[0]

    def remove(self, name: str, *, user: bool = False) -> Path:
        location, slug = self._locate(name, self._locations[user:])
        folder = location.folder(slug)
        if location is not self._locations[user]:
            # Git cannot bring this one back, and other projects may use it.
            raise HarnessError(
                f"{slug!r} is in your own folder, not the project", "Pass --user.", str(folder)
            )
        with location.workspace.lock(_FOLDER):
            for kept in location.kept_text_of(slug):
                shutil.rmtree(kept)
            shutil.rmtree(folder)
            location.refresh()
        return folder

    def _locate(self, name: str, locations: tuple[PersonaFolder, ...]) -> tuple[PersonaFolder, str]:
        for location in locations:
            if slug := location.slug_for(name):
                return location, slug
        raise UnknownAdvisor(name, [slug for location in locations for slug in location.slugs()])


def seated_persona(workspace: Workspace, name: str) -> Persona:
    """Reads `workspace.files` alone, so that a gate does not depend on whose machine runs it."""
    location = PersonaFolder(workspace)
    if not (slug := location.slug_for(name)):
        raise UnknownAdvisor(name, location.slugs())
    persona = location.read(slug)
    if not persona.mental_models and not persona.heuristics:
        cause = "This advisor has a seat, but no mental models and no heuristics to judge by"
        raise HarnessError(cause, "Add a `Mental Models` or `Decision Heuristics` section.", persona.path)
    # Boundaries are about the person's life and record.
    return changed(persona, boundaries=[])


def user_folder() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share").resolve() / "harnessctl"


def _require_one(name: str, slugs: list[str]) -> None:
    if len(slugs) > 1:
        raise HarnessError(f"{name!r} names several advisors", f"Use one of: {', '.join(slugs)}.")


def _key(name: str) -> str:
    return slugify(unicodedata.normalize("NFKC", name), 200)
