"""The files of an epic kept in `.harness/`, and the fields of each that councils see."""

from harnessctl.specs.sources import Fields, Source
from harnessctl.workspace.epics import Epic, epic_path, spec_path
from harnessctl.workspace.receipts import receipt_paths
from harnessctl.workspace.root import Workspace
from harnessctl.workspace.tasks import TaskFiles

_TASK_PROGRESS = frozenset({"status", "evidence", "receipts", "assignee", "started_by", "completed_by"})
_UNKNOWN_PROGRESS = frozenset({"status", "resolution", "verification", "evidence_path"})


class Layout:
    def __init__(self, workspace: Workspace, epic_id: str) -> None:
        folder = workspace.path("features", epic_id)
        self.epic = epic_path(workspace, epic_id)
        self.spec = spec_path(workspace, epic_id)
        self.draft = f"{folder}/requirements-draft.md"
        self.impact = f"{folder}/impact-scan.md"
        self.bridge = f"{folder}/bridge-spec.md"
        self.matrix = f"{folder}/coverage-matrix.json"
        self.unknowns = f"{folder}/unknowns-ledger.json"
        self.routing = f"{folder}/surface-routing.json"


def sources(workspace: Workspace, epic: Epic) -> list[Source]:
    layout = Layout(workspace, epic.id)
    return [
        Source(layout.spec, "spec", "light_council", required=True),
        Source(layout.draft, "spec", "light_council"),
        Source(layout.impact, "spec", "light_council"),
        Source(layout.bridge, "plan", "plan_council"),
        Source(layout.epic, "plan", "plan_council", select=_epic),
        *(Source(path, "task", "plan_council", select=_task) for path in TaskFiles(workspace).of(epic.id)),
        Source(layout.matrix, "coverage", "plan_council"),
        Source(layout.unknowns, "coverage", "plan_council", select=_unknowns),
        Source(layout.routing, "plan", "plan_council", select=_routing),
        *(Source(path, "receipt", "acceptance_council") for path in receipt_paths(workspace, epic.id)),
    ]


def is_settled(status: object) -> bool:
    """Whether an unknown was dealt with before building began."""
    return str(status).lower() in ("resolved", "resolved_in_spec", "resolved_in_plan", "deferred")


def _epic(fields: Fields, with_progress: bool) -> Fields:
    return {key: fields.get(key) for key in ("title", "description", "tasks")}


def _task(fields: Fields, with_progress: bool) -> Fields:
    return fields if with_progress else _without(fields, _TASK_PROGRESS)


def _unknowns(fields: Fields, with_progress: bool) -> Fields:
    entries = fields.get("entries")
    if not with_progress and isinstance(entries, list):
        entries = [
            _without(entry, _UNKNOWN_PROGRESS)
            if isinstance(entry, dict) and not is_settled(entry.get("status"))
            else entry
            for entry in entries
        ]
    return {"entries": entries}


def _routing(fields: Fields, with_progress: bool) -> Fields:
    surfaces = fields.get("surfaces")
    if isinstance(surfaces, list):
        surfaces = [
            {key: surface.get(key) for key in ("path", "repo_id", "priority", "reason")}
            if isinstance(surface, dict)
            else surface
            for surface in surfaces
        ]
    return {"surfaces": surfaces, "excluded": fields.get("excluded")}


def _without(fields: Fields, keys: frozenset[str]) -> Fields:
    return {key: value for key, value in fields.items() if key not in keys}
