"""Finding every file in the harness folder that a command would refuse or misread."""

from collections.abc import Iterator
from contextlib import contextmanager
from graphlib import CycleError, TopologicalSorter

from harnessctl.records.base import Record
from harnessctl.records.councils import COUNCILS
from harnessctl.records.errors import HarnessError
from harnessctl.records.verdicts import Verdict
from harnessctl.workspace.epics import epic_ids, epic_number, epic_path, json_files, load_epic, spec_path
from harnessctl.workspace.files import read_record, read_text
from harnessctl.workspace.policy.loading import load_policy, with_inherited
from harnessctl.workspace.policy.parent import POLICY_FILE
from harnessctl.workspace.receipts import load_receipt, receipt_paths
from harnessctl.workspace.root import Workspace
from harnessctl.workspace.setup import default_risk
from harnessctl.workspace.state import load_state
from harnessctl.workspace.tasks import Task, TaskFiles, load_task
from harnessctl.workspace.waivers import load_waivers

_PLAN_RECORDS = ("coverage-matrix", "unknowns-ledger", "surface-routing")


def find_problems(workspace: Workspace) -> list[str]:
    """One message for each problem, with its file and remedy."""
    audit = _Audit(workspace)
    audit.settings()
    task_files = TaskFiles(workspace)
    audit.numbers()
    unowned = dict.fromkeys(json_files(workspace, "tasks").values())
    for epic_id in epic_ids(workspace):
        paths = task_files.of(epic_id)
        with audit.noting():
            audit.epic(epic_id, paths)
        for path in paths:
            unowned.pop(path, None)
    for path in unowned:
        audit.note("No epic owns this task", "Name the file EPIC.NUMBER.json, or delete it.", path)
    return list(dict.fromkeys(audit.problems))


class _Audit:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.problems: list[str] = []

    def note(self, cause: str, remedy: str, path: str) -> None:
        self.problems.append(str(HarnessError(cause, remedy, path)))

    @contextmanager
    def noting(self) -> Iterator[None]:
        try:
            yield
        except HarnessError as error:
            self.problems.append(str(error))

    def settings(self) -> None:
        workspace = self._workspace
        with self.noting():
            default_risk(workspace)
        with self.noting():
            load_waivers(workspace)
        with self.noting():
            files = with_inherited(workspace).files
            for name, seat in load_policy(workspace).seats.items():
                if seat.brief and read_text(files, workspace.path(seat.brief)) is None:
                    cause = f"The brief of the seat {name!r}, {seat.brief}, does not exist"
                    self.note(cause, "Write it, or correct the path.", workspace.path(POLICY_FILE))

    def numbers(self) -> None:
        """Two branches can each create the next epic."""
        first: dict[int | None, str] = {}
        for epic_id in filter(epic_number, epic_ids(self._workspace)):
            if (other := first.setdefault(epic_number(epic_id), epic_id)) != epic_id:
                remedy = "Give one of them a free number, in its id and in the names and ids of its files."
                self.note(f"{other} has the same number", remedy, epic_path(self._workspace, epic_id))

    def epic(self, epic_id: str, task_paths: list[str]) -> None:
        workspace = self._workspace
        with self.noting():
            load_state(workspace, epic_id)
        with self.noting():
            read_text(workspace.files, spec_path(workspace, epic_id))
        self._evidence(epic_id)
        tasks = self._tasks(epic_id, task_paths)
        epic, path = load_epic(workspace, epic_id), epic_path(workspace, epic_id)
        if epic.linked and not (workspace.root / epic.linked).exists():
            self.note(f"The linked spec {epic.linked} does not exist", "Correct `linked`.", path)
        for task_id in epic.tasks:
            if tasks is not None and task_id not in tasks:
                self.note(f"The task {task_id} has no file", "Restore it, or take it out of `tasks`.", path)

    def _evidence(self, epic_id: str) -> None:
        workspace = self._workspace
        for path in receipt_paths(workspace, epic_id):
            with self.noting():
                load_receipt(workspace, epic_id, path)
        folder = workspace.path("features", epic_id)
        models: dict[str, type[Record]] = {f"{folder}/{name}.json": Record for name in _PLAN_RECORDS}
        for council in COUNCILS:
            models[f"{folder}/councils/history-{council}.json"] = Record
            models[f"{folder}/councils/verdict-{council}.json"] = Verdict
        for path in workspace.files.under(folder):
            if model := models.get(path) or (Record if "/councils/votes-" in path else None):
                with self.noting():
                    self._stored(path, model)

    def _stored(self, path: str, model: type[Record]) -> None:
        files = self._workspace.files
        record = read_record(files, path, Record) if path.endswith(".json") else None
        # stage-harness writes verdicts of another shape, with no version.
        if record and "schema_version" in record.model_dump():
            read_record(files, path, model)

    def _tasks(self, epic_id: str, paths: list[str]) -> set[str] | None:
        """The epic's task ids, or None if a file is unreadable, since any id could then be in it."""
        tasks: dict[str, Task] = {}
        for path in paths:
            with self.noting():
                tasks[path] = load_task(self._workspace, epic_id, path)
        ids: set[str] = set()
        for path, task in tasks.items():
            if task.id in ids:
                self.note(f"Another task has the id {task.id} too", "Renumber one of them.", path)
            ids.add(task.id)
        try:
            TopologicalSorter({task.id: task.dependencies for task in tasks.values()}).prepare()
        except CycleError as error:
            cycle = error.args[1]
            path = next(path for path, task in tasks.items() if task.id == cycle[0])
            self.note(f"{cycle[0]} depends on itself through {cycle[-2]}", "Remove one dependency.", path)
        if len(tasks) < len(paths):
            return None
        for path, task in tasks.items():
            for name in task.dependencies:
                if name not in ids:
                    self.note(f"The dependency {name!r} is no task of {epic_id}", "Correct the id.", path)
        return ids
