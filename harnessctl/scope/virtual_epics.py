"""Epics for spec folders that no epic links. They exist for one job, in memory."""

import posixpath
from collections.abc import Mapping

from harnessctl.records.base import fingerprint
from harnessctl.records.text import slugify
from harnessctl.specs.linked_sources import layout_of
from harnessctl.workspace.epics import Epic, epic_path
from harnessctl.workspace.git.repository import TreeFiles
from harnessctl.workspace.root import Workspace
from harnessctl.workspace.state import new_state, state_path


class _WithRecords(TreeFiles):
    def __init__(self, tree: TreeFiles, records: Mapping[str, bytes]) -> None:
        super().__init__(tree.repository, tree.id)
        self._records = records

    def read(self, path: str) -> bytes | None:
        return self._records.get(path) or super().read(path)

    def under(self, folder: str) -> list[str]:
        added = (path for path in self._records if f"/{path}".startswith(f"/{folder}/".replace("//", "/")))
        return sorted({*super().under(folder), *added})


def with_records(workspace: Workspace, tree: TreeFiles, records: Mapping[str, bytes]) -> Workspace:
    return workspace.viewing(_WithRecords(tree, records))


def epic_id_for(folder: str) -> str:
    return f"spec-{slugify(posixpath.basename(folder))}-{fingerprint(folder)[:6]}"


def epic_for(head: Workspace, folder: str, original: str | None = None) -> tuple[str, dict[str, bytes]]:
    """Its id, and its files. A folder that was archived is still the epic of its `original`."""
    title, epic_id = posixpath.basename(original or folder), epic_id_for(original or folder)
    stage = "PLAN" if layout_of(head.files, folder).task_list else "SPEC"
    records = {
        epic_path(head, epic_id): Epic(id=epic_id, title=title, state=stage, linked=folder),
        state_path(head, epic_id): new_state(epic_id, "medium", stage),
    }
    return epic_id, {path: record.model_dump_json().encode() for path, record in records.items()}
