"""The source text that quotations are checked against. It stays outside the work tree.

A persona's header names its text by digest, so a copy that was updated elsewhere is never checked
against the wrong text.
"""

import re
from pathlib import Path

from harnessctl.personas.distilling.sources import SourceText
from harnessctl.personas.header import split_header
from harnessctl.personas.model import Persona
from harnessctl.personas.store import PersonaFolder
from harnessctl.records.base import Record, fingerprint
from harnessctl.workspace.files import DiskFiles, read_record
from harnessctl.workspace.root import Workspace
from harnessctl.workspace.writing import write_record

HEADER_KEY = "source_text"


class KeptText(Record):
    """`complete` is false if the persona also rests on text that was never on this machine."""

    schema_version: int = 1
    complete: bool = False
    sources: list[SourceText]

    @property
    def digest(self) -> str:
        return fingerprint(self.model_dump())[:24]


def keep(location: PersonaFolder, slug: str, kept: KeptText) -> Path:
    """Earlier versions stay until the advisor is removed, since another branch may name one."""
    folder = location.kept_text
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # HARNESS_STATE_DIR may point into a work tree.
    (folder / ".gitignore").write_text("*\n")
    write_record(path := folder / slug / f"{kept.digest}.json", kept)
    return path


def kept_for(workspace: Workspace, persona: Persona) -> KeptText:
    """From any advisor's folder, because a persona may have been copied or renamed."""
    digest = str(split_header(persona.text)[0].get(HEADER_KEY))
    folder = PersonaFolder(workspace, user=persona.per_user).kept_text
    path = next(folder.glob(f"*/{digest}.json"), None) if re.fullmatch("[0-9a-f]{24}", digest) else None
    found = read_record(DiskFiles(path.parent), path.name, KeptText) if path else None
    return found or KeptText(sources=[])
