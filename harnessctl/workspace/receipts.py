"""Receipts, the evidence that a task's checks ran: `features/<epic>/receipts/<task>.json`."""

from typing import Any, Literal

from pydantic import Field

from harnessctl.records.base import Record, utc_now
from harnessctl.workspace.epics import json_files, require_owner
from harnessctl.workspace.files import read_record
from harnessctl.workspace.names import Id
from harnessctl.workspace.root import Workspace
from harnessctl.workspace.state import load_state
from harnessctl.workspace.tasks import Task
from harnessctl.workspace.writing import write_record

_FOLDERS = ("receipts", "runtime-receipts", "runs")


class Preflight(Record):
    passed: bool | None = None
    checks: list[Any] = Field(default_factory=list)


class Implementation(Record):
    base_commit: str | None = ""
    head_commit: str | None = ""
    files_changed: int | list[str] = 0


class Smoke(Record):
    passed: bool | None = None
    commands: list[Any] = Field(default_factory=list)
    exit_code: int | None = None


class Receipt(Record):
    schema_version: Literal[1] = 1
    task_id: Id
    epic_id: Id | None = None
    phase: str = "EXECUTE"
    preflight: Preflight = Field(default_factory=Preflight)
    implementation: Implementation = Field(default_factory=Implementation)
    smoke: Smoke | None = None
    evidence: Any = Field(default_factory=dict)
    new_risks: list[Any] = Field(default_factory=list)
    content_digest: str | None = Field(None, description="The tracked files just after the command ran.")
    changed_blobs: dict[str, str | None] = Field(
        default_factory=dict, description="The git id of each file in the change then; null if deleted."
    )
    untracked_blobs: dict[str, str] = Field(
        default_factory=dict, description="Hashes of each untracked file's path and git id then."
    )
    timestamp: str = ""

    @property
    def passed(self) -> bool | None:
        """False if any step failed, and None if the receipt shows no test or build at all."""
        build = (self.model_extra or {}).get("build")
        results = [self.smoke and self.smoke.passed, build.get("passed") if isinstance(build, dict) else None]
        if False in (self.preflight.passed, *results):
            return False
        return True if True in results else None


def receipt_paths(workspace: Workspace, epic_id: str) -> list[str]:
    return [path for name in _FOLDERS for path in json_files(workspace, "features", epic_id, name).values()]


def load_receipt(workspace: Workspace, epic_id: str, path: str) -> Receipt | None:
    receipt = read_record(workspace.files, path, Receipt)
    if receipt:
        require_owner(receipt.epic_id, epic_id, path)
    return receipt


def load_receipts(workspace: Workspace, epic_id: str) -> list[tuple[str, Receipt]]:
    paths = receipt_paths(workspace, epic_id)
    return [(path, receipt) for path in paths if (receipt := load_receipt(workspace, epic_id, path))]


def receipt_for(workspace: Workspace, task: Task) -> tuple[str, Receipt | None]:
    """Where the task's receipt is or will be, and the one that is there now."""
    paths = [workspace.path("features", task.epic_id, name, f"{task.id}.json") for name in _FOLDERS]
    for path in paths:
        if receipt := load_receipt(workspace, task.epic_id, path):
            return path, receipt
    return paths[0], None


def record_receipt(
    workspace: Workspace, task: Task, command: str, exit_code: int, changed_blobs: dict[str, str | None]
) -> Receipt:
    """Records a command that has just run, in place of the task's earlier result."""
    from harnessctl.workspace.snapshot import untracked_versions, work_tree_content_id

    digest, loose = work_tree_content_id(workspace), untracked_versions(workspace)
    commits = _commits(workspace, task.epic_id, len(changed_blobs))
    with workspace.lock(task.epic_id):
        path, earlier = receipt_for(workspace, task)
        # `build` is a result of the earlier run, which would outlive it and could never be cleared.
        fields = (earlier or Receipt(task_id=task.id)).model_dump(exclude={"build"})
        smoke = {"passed": exit_code == 0, "commands": [command], "exit_code": exit_code}
        fields |= {
            "task_id": task.id,
            "epic_id": task.epic_id,
            "preflight": fields["preflight"] | {"passed": True, "checks": []},
            "implementation": fields["implementation"] | commits.model_dump(),
            "smoke": (fields["smoke"] or {}) | smoke,
            "content_digest": digest,
            "changed_blobs": changed_blobs,
            "untracked_blobs": loose,
            "timestamp": utc_now(),
        }
        receipt = Receipt.model_validate(fields)
        write_record(workspace.disk(path), receipt)
    return receipt


def _commits(workspace: Workspace, epic_id: str, files_changed: int) -> Implementation:
    if not workspace.in_git or (head := workspace.repository.head) is None:
        return Implementation()
    base = workspace.repository.commit(load_state(workspace, epic_id).base_commit or "") or head
    return Implementation(base_commit=base, head_commit=head, files_changed=files_changed)
