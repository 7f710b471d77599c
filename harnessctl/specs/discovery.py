"""Finding the spec folders that a repository already has, and making epics of them."""

import posixpath
import re

from harnessctl.records.councils import RiskLevel
from harnessctl.records.errors import HarnessError
from harnessctl.specs.linked_sources import MARKDOWN, archived_copy, layout_of
from harnessctl.specs.sources import spec_text
from harnessctl.workspace.epics import Epic, epic_ids, load_epic, save_epic
from harnessctl.workspace.files import Files
from harnessctl.workspace.new_epic import create_epic
from harnessctl.workspace.root import Workspace

# Where the tools keep their specs, from the top of a project.
HOMES = ("specs", ".specify/specs", "openspec/changes", ".kiro/specs")
_SPEC_FILE = re.compile(
    r"(?:^|/)(?:(?<!openspec/)specs/\d[^/]*(?=/spec\.md$)"
    r"|openspec/changes/(?!archive/)[^/]+(?=/proposal\.md$|/specs/.*\.md$)"
    r"|\.kiro/specs/[^/]+(?=/(?:requirements|bugfix)\.md$))",
    re.IGNORECASE,
)
_NOT_THE_PROJECTS = frozenset({"node_modules", "vendor", "fixtures", "testdata", "site-packages", "archive"})


def find_spec_folders(files: Files, below: str = "") -> list[str]:
    """Every spec-kit, OpenSpec and Kiro folder that is not archived."""
    folders = {_folder_of(path) for path in files.under(below)}
    return sorted(folder for folder in folders if folder and _NOT_THE_PROJECTS.isdisjoint(folder.split("/")))


def link_epic(workspace: Workspace, path: str, risk_level: RiskLevel = "medium") -> Epic:
    """The epic that reads a folder or file in place. Linking it again, even once archived, finds it."""
    linked = posixpath.normpath(path)
    linked = _folder_of(linked) or linked
    if inside := [folder for folder in find_spec_folders(workspace.files, linked) if folder != linked]:
        remedy = f"Link one of them, as in `harnessctl epic link {inside[0]}`."
        raise HarnessError("This folder holds spec folders, and an epic reads only one", remedy, linked)
    layout = layout_of(workspace.files, linked)
    spec_text(workspace.files, layout.specs[0])
    with workspace.lock("epics"):
        epics = [load_epic(workspace, epic_id) for epic_id in epic_ids(workspace)]
        if same := next((epic for epic in epics if epic.linked == linked), None):
            return same
        if moved := next((epic for epic in epics if _was_archived(workspace.files, epic, linked)), None):
            return _follow(workspace, moved.id, linked)
        name = posixpath.basename(linked)
        title = posixpath.splitext(name)[0] if name.lower().endswith(MARKDOWN) else name
        return create_epic(
            workspace, title, risk_level, linked=linked, stage="PLAN" if layout.task_list else "SPEC"
        )


def _folder_of(spec_file: str) -> str | None:
    match = _SPEC_FILE.search(spec_file)
    return spec_file[: match.end()] if match else None


def _was_archived(files: Files, epic: Epic, to: str) -> bool:
    if not epic.linked or not to.endswith(posixpath.basename(epic.linked)):
        return False
    return archived_copy(files, epic.linked) == to and not files.under(epic.linked)


def _follow(workspace: Workspace, epic_id: str, linked: str) -> Epic:
    with workspace.lock(epic_id):
        epic = load_epic(workspace, epic_id)
        epic.linked = linked
        save_epic(workspace, epic)
    return epic
