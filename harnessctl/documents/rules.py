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
_IMPORT = re.compile(r"^[ \t]*(?:[-*] +)?@(\S+)[ \t]*$", re.MULTILINE)
_MAX_IMPORTS = 100
_GUIDANCE = re.compile(
    r"(?:^|/)(?:(?:AGENTS|CLAUDE|CONTRIBUTING|constitution)\.md|\.harness/rules/.*|(?:decisions|adrs?)/[^/]*\.md)$"
)


def rule_documents(trusted: Workspace, changed_paths: Sequence[str] = ()) -> list[Document]:
    """General rules first, then those of the folders above the changed paths; each text once."""
    documents: dict[str, Document] = {}
    for path in dict.fromkeys(_candidates(trusted, changed_paths)):
        for document in _with_imports(trusted.files, path, read_text(trusted.files, path) or "", {path}):
            documents.setdefault(document.text.strip(), document)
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


def _with_imports(files: Files, path: str, text: str, seen: set[str]) -> Iterator[Document]:
    """In a git tree, a symlink reads as its target's name. It keeps its own, as it does on disk."""
    source = path
    while len(text.split()) == 1 and (linked := _named(files, source, text.strip(), seen)):
        source, text = linked
    if text.strip():
        yield Document(path, "rules", text)
    for name in _IMPORT.findall(text):
        if imported := _named(files, path, name, seen):
            yield from _with_imports(files, *imported, seen)


def _named(files: Files, path: str, name: str, seen: set[str]) -> tuple[str, str] | None:
    """The path and text of the file that a rule file names. None if that is only a word, or not text."""
    target = posixpath.normpath(posixpath.join(posixpath.dirname(path), name.removeprefix("@")))
    if target in seen or len(seen) > _MAX_IMPORTS or not is_inside(target) or is_credential_file(target):
        return None
    with suppress(HarnessError):
        if (data := files.read(target)) and len(data) <= MAX_DOCUMENT_BYTES and (text := as_utf8(data)):
            seen.add(target)
            return target, decode(text)
    return None


def is_guidance(path: str) -> bool:
    """Whether it is named as rules and decision records are."""
    return bool(_GUIDANCE.search(path))
