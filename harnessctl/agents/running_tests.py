"""Running a test command once, and recording its result for some tasks."""

import subprocess
from collections.abc import Sequence

from harnessctl.records.errors import HarnessError
from harnessctl.scope.options import Options
from harnessctl.scope.resolve import resolve
from harnessctl.secrets.masking import Masker
from harnessctl.workspace.receipts import Receipt, receipt_for, record_receipt
from harnessctl.workspace.root import Workspace
from harnessctl.workspace.state import load_state
from harnessctl.workspace.tasks import Task

_STDERR = 2


def run_tests(
    workspace: Workspace, tasks: Sequence[Task], command: Sequence[str], *, keep_stdout: bool
) -> tuple[int, list[Receipt]]:
    """The command's exit code, and a receipt for each task. With `keep_stdout` it prints to stderr."""
    # A receipt that could not be saved is refused before the command, which may be slow.
    for task in tasks:
        workspace.disk(receipt_for(workspace, task)[0])
    masker = Masker(workspace.state_dir)
    masker.warm_up()
    try:
        code = subprocess.run(command, stdout=_STDERR if keep_stdout else None, check=False).returncode
    except OSError as error:
        cause = f"Cannot run {masker.mask(command[0])!r}: {error.strerror}"
        raise HarnessError(cause, "Give a program and its arguments as separate words after --.") from error
    blobs = _changed_blobs(workspace, tasks[0].epic_id) if tasks else {}
    shown = masker.mask_command(command)
    return code, [record_receipt(workspace, task, shown, code, blobs) for task in tasks]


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
