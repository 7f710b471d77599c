"""The rules that a repository sets for its own contributors."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from harnessctl.changes.content_kinds import as_utf8
from harnessctl.records.documents import Document
from harnessctl.records.errors import HarnessError
from harnessctl.secrets.credential_files import is_credential_file
from harnessctl.workspace.files import MAX_DOCUMENT_BYTES, Files, decode, read_text
from harnessctl.workspace.names import is_inside
from harnessctl.workspace.root import Workspace

_AGENT_FILES = ("AGENTS.md", "CLAUDE.md")
_USUAL_FOLDERS = ("", ".github", "docs")
_CONSTITUTIONS = (".specify/memory/constitution.md", "memory/constitution.md")
_RULE_SUFFIXES = (".md", ".mdc", ".markdown", ".txt", ".rst")
_LONGEST_CHAIN = 8
_GUIDANCE = re.compile(
    r"(?:^|/)(?:(?:AGENTS|CLAUDE|CONTRIBUTING|constitution)\.md|\.harness/rules/.*|(?:decisions|adrs?)/[^/]*\.md)$"
)


def rule_documents(trusted: Workspace, changed_paths: Sequence[str] = ()) -> list[Document]:
    """General rules first, then those of the folders above the changed paths; each text once."""
    documents: dict[str, Document] = {}
    for path in dict.fromkeys(_candidates(trusted, changed_paths)):
        if (text := _text(trusted.files, path)).strip():
            documents.setdefault(text.strip(), Document(path, "rules", text))
    return list(documents.values())


def _candidates(trusted: Workspace, changed_paths: Sequence[str]) -> Iterator[str]:
    for project in ("", posixpath.dirname(trusted.harness)):
        for folder in _USUAL_FOLDERS:
            for name in (*_AGENT_FILES, "CONTRIBUTING.md"):
                yield posixpath.join(project, folder, name)
        yield from (posixpath.join(project, path) for path in _CONSTITUTIONS)
    for path in trusted.files.under(trusted.path("rules")):
        if path.lower().endswith(_RULE_SUFFIXES) and not is_credential_file(path):
            yield path
    folders = {posixpath.dirname(path) for path in changed_paths}
    above = {parent for folder in folders for parent in PurePosixPath(folder, "_").parents}
    yield from (str(parent / name) for parent in sorted(above) for name in _AGENT_FILES)


def _text(files: Files, path: str) -> str:
    """It may only import another file, or be a symlink, which in a git tree reads as its target's name."""
    text = read_text(files, path) or ""
    for _ in range(_LONGEST_CHAIN):
        path = posixpath.normpath(posixpath.join(posixpath.dirname(path), text.strip().removeprefix("@")))
        if len(text.split()) != 1 or not (linked := _linked_text(files, path)):
            break
        text = linked
    return text


def _linked_text(files: Files, path: str) -> str | None:
    """None if that was only a word, or is not text."""
    with suppress(HarnessError):
        data = files.read(path) if is_inside(path) and not is_credential_file(path) else None
        if data and len(data) <= MAX_DOCUMENT_BYTES and (text := as_utf8(data)):
            return decode(text)
    return None


def is_guidance(path: str) -> bool:
    """Whether it is named as rules and decision records are."""
    return bool(_GUIDANCE.search(path))
