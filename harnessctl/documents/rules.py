"""The rules that a repository sets for its own contributors."""

import posixpath
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from harnessctl.records.documents import Document
from harnessctl.secrets.credential_files import is_credential_file
from harnessctl.workspace.files import read_text
from harnessctl.workspace.root import Workspace

_AGENT_FILES = ("AGENTS.md", "CLAUDE.md")
_USUAL_FOLDERS = ("", ".github", "docs")
_CONSTITUTIONS = (".specify/memory/constitution.md", "memory/constitution.md")
_RULE_SUFFIXES = (".md", ".mdc", ".markdown", ".txt", ".rst")


def rule_documents(trusted: Workspace, changed_paths: Sequence[str] = ()) -> list[Document]:
    """General rules first, then those of the folders above the changed paths; each text once."""
    documents: dict[str, Document] = {}
    for path in dict.fromkeys(_candidates(trusted, changed_paths)):
        text = read_text(trusted.files, path)
        if text and text.strip() and not _is_link(text):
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


def _is_link(text: str) -> bool:
    """CLAUDE.md is often a symlink to AGENTS.md, or only imports it. In a git tree both read as that name."""
    target = text.strip().removeprefix("@")
    return len(target.split()) == 1 and posixpath.basename(target) in (*_AGENT_FILES, "CONTRIBUTING.md")
