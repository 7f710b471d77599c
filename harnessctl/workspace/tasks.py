"""Tasks: `tasks/<epic>.<number>.json`."""

from collections.abc import Sequence
from typing import Any, Literal, get_args

from pydantic import Field, field_validator

from harnessctl.records.base import Record
from harnessctl.records.errors import HarnessError
from harnessctl.workspace.epics import (
    clean_title,
    epic_ids,
    epic_number,
    json_files_among,
    load_epic,
    require_owner,
    save_epic,
)
from harnessctl.workspace.files import read_record
from harnessctl.workspace.names import Id, starting_with
from harnessctl.workspace.root import Workspace
from harnessctl.workspace.writing import write_record

TaskStatus = Literal["pending", "in_progress", "done", "failed", "blocked", "cancelled"]
TASK_STATUSES: tuple[TaskStatus, ...] = get_args(TaskStatus)
_SYNONYMS = {"completed": "done", "ready": "pending", "canceled": "cancelled"}


class Task(Record):
    schema_version: Literal[1] = 1
    id: Id
    epic_id: Id
    title: str
    status: TaskStatus = "pending"
    surface: str | None = ""
    dependencies: list[str] = Field(default_factory=list)
    acceptance_criteria: list[str] = Field(default_factory=list)
    evidence: Any = Field(default_factory=dict)
    receipts: list[Any] = Field(default_factory=list)

    @field_validator("status", mode="before")
    @classmethod
    def _accept_other_spellings(cls, status: object) -> object:
        if not isinstance(status, str):
            return status
        word = "_".join(status.lower().replace("-", " ").split())
        return _SYNONYMS.get(word, word)


class TaskFiles:
    """The task files by epic, from one listing of the folder."""

    def __init__(self, workspace: Workspace) -> None:
        self._folder = workspace.path("tasks")
        self._paths = workspace.files.under(self._folder)

    def of(self, epic_id: str) -> list[str]:
        # A file made by hand is often named after its task, as in `sh-1.2.json`.
        prefixes = dict.fromkeys((epic_id, _id_prefix(epic_id)))
        named = (starting_with(f"{self._folder}/{prefix}.", self._paths) for prefix in prefixes)
        return [path for paths in named for path in json_files_among(paths, self._folder).values()]


def load_task(workspace: Workspace, epic_id: str, path: str) -> Task:
    task = read_record(workspace.files, path, Task)
    if task is None:
        raise HarnessError("The task file cannot be opened", "Restore it from git, or delete it.", path)
    require_owner(task.epic_id, epic_id, path)
    return task


def load_tasks(workspace: Workspace, epic_id: str) -> list[tuple[str, Task]]:
    return [(path, load_task(workspace, epic_id, path)) for path in TaskFiles(workspace).of(epic_id)]


def find_task(workspace: Workspace, name: str) -> tuple[str, Task]:
    """The task called `sh-1.2`, or `sh-1-refunds.2` when two epics share a number."""
    wanted = name.lower()
    matches = [
        (path, task)
        for epic_id in epic_ids(workspace)
        if wanted.startswith((f"{epic_id.lower()}.", f"{_id_prefix(epic_id)}."))
        for path, task in load_tasks(workspace, epic_id)
        if task.id.lower() in (wanted, wanted.replace(epic_id.lower(), _id_prefix(epic_id), 1))
    ]
    if not matches:
        remedy = "Run `harnessctl task list EPIC` to see the ids."
        raise HarnessError(f"There is no task {name!r}", remedy, workspace.path("tasks"))
    if len(matches) > 1:
        cause = f"{name!r} is the id in {' and '.join(path for path, _ in matches)}"
        raise HarnessError(cause, "Name the task as EPIC.NUMBER with the full epic id, or renumber one.")
    return matches[0]


def create_task(
    workspace: Workspace,
    epic_id: str,
    title: str,
    dependencies: Sequence[str] = (),
    criteria: Sequence[str] = (),
) -> Task:
    if not all(criterion.strip() for criterion in criteria):
        raise HarnessError("A criterion is empty", "Say what must be true when the task is done.")
    with workspace.lock(epic_id):
        epic = load_epic(workspace, epic_id)
        if epic.linked:
            raise HarnessError(f"{epic_id} reads its tasks in place", "Add the task there.", epic.linked)
        tasks = load_tasks(workspace, epic_id)
        known = {task.id for _, task in tasks}
        taken = [*epic.tasks, *known, *(path.removesuffix(".json") for path, _ in tasks)]
        numbers = (name.rpartition(".")[2] for name in taken)
        number = max((int(text) for text in numbers if text.isdecimal()), default=0) + 1
        task = Task(
            id=f"{_id_prefix(epic_id)}.{number}",
            epic_id=epic_id,
            title=clean_title(title),
            dependencies=list(dict.fromkeys(_dependency(name, epic_id, known) for name in dependencies)),
            acceptance_criteria=[criterion.strip() for criterion in criteria],
        )
        write_record(workspace.disk(workspace.path("tasks", f"{epic_id}.{number}.json")), task)
        epic.tasks.append(task.id)
        save_epic(workspace, epic)
    return task


def set_status(workspace: Workspace, name: str, status: TaskStatus) -> Task:
    path, task = find_task(workspace, name)
    with workspace.lock(task.epic_id):
        task = load_task(workspace, task.epic_id, path)
        if task.status != status:
            task.status = status
            write_record(workspace.disk(path), task)
    return task


def _id_prefix(epic_id: str) -> str:
    number = epic_number(epic_id)
    return epic_id if number is None else f"sh-{number}"


def _dependency(name: str, epic_id: str, known: set[str]) -> str:
    number = name.lower().removeprefix(f"{epic_id}.")
    for task_id in (name, name.lower(), f"{_id_prefix(epic_id)}.{number}"):
        if task_id in known:
            return task_id
    remedy = f"Create that task first; `harnessctl task list {epic_id}` shows the ids."
    raise HarnessError(f"{epic_id} has no task {name!r} to depend on", remedy)
