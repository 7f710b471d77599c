"""Epics that a council needs and the head lacks. They go into a commit that no ref points to."""

import posixpath
from collections.abc import Mapping

from harnessctl.dossier.documents import plan_documents
from harnessctl.dossier.specs.linked_sources import layout_of
from harnessctl.records.base import fingerprint
from harnessctl.records.councils import COUNCILS
from harnessctl.records.text import slugify
from harnessctl.workspace.epics import Epic, epic_path
from harnessctl.workspace.git import Repository
from harnessctl.workspace.git_names import name_for_git
from harnessctl.workspace.root import Workspace
from harnessctl.workspace.state import new_state, state_path

_AUTHOR = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "harnessctl"), ("EMAIL", "harnessctl@invalid"))
}


def for_spec_folder(head: Workspace, folder: str) -> tuple[str, dict[str, bytes]]:
    """The id follows from the folder alone, so that its findings are remembered from push to push."""
    title = posixpath.basename(folder)
    epic_id = f"spec-{slugify(title)}-{fingerprint(folder)[:6]}"
    stage = "PLAN" if layout_of(head.files, folder).task_list else "SPEC"
    records = {
        epic_path(head, epic_id): Epic(id=epic_id, title=title, state=stage, linked=folder),
        state_path(head, epic_id): new_state(epic_id, "medium", stage),
    }
    return epic_id, {path: record.model_dump_json().encode() for path, record in records.items()}


def for_deleted_epic(base: Workspace, head: Workspace, epic_id: str) -> dict[str, bytes]:
    documents = plan_documents(base, epic_id, COUNCILS["release_council"])
    paths = {epic_path(base, epic_id), state_path(base, epic_id), *(document.path for document in documents)}
    return {path: base.files.read(path) or b"" for path in paths if head.files.read(path) is None}


def commit_with(repository: Repository, head: str, files: Mapping[str, bytes]) -> str:
    if not files:
        return head
    entries = [
        b"100644 %s\t%s\0"
        % (repository.run("hash-object", "-w", "--stdin", stdin=data).strip(), name_for_git(path))
        for path, data in files.items()
    ]
    with repository.scratch_index() as index:
        index.run("read-tree", head)
        index.run("update-index", "--add", "--replace", "-z", "--index-info", stdin=b"".join(entries))
        tree = index.run("write-tree").decode().strip()
    arguments = ("commit-tree", "--no-gpg-sign", "-p", head, "-m", "Stand-in epics", tree)
    return repository.run(*arguments, env=_AUTHOR).decode().strip()
