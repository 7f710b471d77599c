"""`harnessctl receipt`."""

import subprocess
from pathlib import Path

import click

from harnessctl.cli.output import Output, reporting
from harnessctl.records.errors import ExitCode, HarnessError
from harnessctl.scope.options import Options
from harnessctl.scope.resolve import resolve
from harnessctl.secrets.masking import Masker
from harnessctl.workspace.receipts import receipt_for, record_receipt
from harnessctl.workspace.root import Workspace, find_workspace
from harnessctl.workspace.state import load_state
from harnessctl.workspace.tasks import find_task

_STDERR = 2


@click.group()
def receipt() -> None:
    """Run a task's checks and record the result."""


@receipt.command()
@click.argument("name", metavar="TASK")
@click.argument("command", metavar="-- COMMAND...", nargs=-1, required=True)
@reporting
def record(output: Output, name: str, command: tuple[str, ...]) -> ExitCode:
    """Run COMMAND, with no shell, and record whether it passed. Exits 1 if it failed."""
    workspace = find_workspace(Path.cwd())
    _, task = find_task(workspace, name)
    # A receipt that could not be saved is refused before the command, which may be slow.
    path, _ = receipt_for(workspace, task)
    workspace.disk(path)
    masker = Masker(workspace.state_dir)
    masker.warm_up()
    try:
        code = subprocess.run(command, stdout=_STDERR if output.is_json else None, check=False).returncode
    except OSError as error:
        cause = f"Cannot run {masker.mask(command[0])!r}: {error.strerror}"
        raise HarnessError(cause, "Give a program and its arguments as separate words after --.") from error
    blobs = _changed_blobs(workspace, task.epic_id)
    recorded = record_receipt(workspace, task, masker.mask_command(command), code, blobs)
    result = "passed" if code == 0 else f"failed with exit code {code}"
    output.emit(recorded, f"{task.id}: the command {result}. Recorded in {path}")
    return ExitCode.PASSED if code == 0 else ExitCode.BLOCKED


def _changed_blobs(workspace: Workspace, epic_id: str) -> dict[str, str | None]:
    """What the branch changes or, with no work of its own, what the epic does."""
    try:
        scope, began = resolve(Options()), load_state(workspace, epic_id).base_commit
        own = (
            None
            if scope.position.place.is_landed and began
            else scope.change(scope.bases.range().base).blobs()
        )
        return own or scope.change(scope.bases.range([began] if began else []).base).blobs()
    except HarnessError:
        # With no change to name, the receipt holds for this exact tree alone.
        return {}
