"""Running a test command, and recording its result for some tasks."""

import subprocess
import sys
from collections.abc import Sequence

from harnessctl.changes.delta import deltas_between, paths_in
from harnessctl.records.errors import HarnessError
from harnessctl.records.text import first_few, inert
from harnessctl.scope.options import Options
from harnessctl.scope.resolve import resolve
from harnessctl.secrets.masking import Masker
from harnessctl.workspace.own_files import is_harness_data
from harnessctl.workspace.receipts import Receipt, receipt_for, record_receipt
from harnessctl.workspace.root import Workspace
from harnessctl.workspace.snapshot import snapshot
from harnessctl.workspace.state import load_state
from harnessctl.workspace.tasks import Task

_STDERR = 2
_MOST_RUNS = 3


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
        code = _run_until_settled(workspace, command, keep_stdout=keep_stdout)
    except OSError as error:
        cause = f"Cannot run {masker.mask(command[0])!r}: {error.strerror}"
        raise HarnessError(cause, "Give a program and its arguments as separate words after --.") from error
    blobs = _changed_blobs(workspace, tasks[0].epic_id) if tasks else {}
    shown = masker.mask_command(command)
    return code, [record_receipt(workspace, task, shown, code, blobs) for task in tasks]


def _run_until_settled(workspace: Workspace, command: Sequence[str], *, keep_stdout: bool) -> int:
    """A file that was saved during a run is untested. One that changes again is the command's output."""
    seen: set[str] = set()
    for _ in range(_MOST_RUNS):
        before = snapshot(workspace) if workspace.in_git else None
        code = subprocess.run(command, stdout=_STDERR if keep_stdout else None, check=False).returncode
        if code or not before:
            return code
        edited = paths_in(deltas_between(before.id, snapshot(workspace)))
        if not (new := sorted(path for path in edited if not is_harness_data(path) and path not in seen)):
            return code
        seen.update(new)
        print(inert(f"Changed while the command ran, and so not tested: {first_few(new)}"), file=sys.stderr)
    raise HarnessError("Other files changed in each run of the command", "Stop editing, and run this again.")


def _changed_blobs(workspace: Workspace, epic_id: str) -> dict[str, str | None]:
    """What the branch changes or, with no work of its own, what the epic does."""
    try:
        scope, began = resolve(Options(work_tree=True)), load_state(workspace, epic_id).base_commit
        own = (
            None
            if scope.position.place.is_landed and began
            else scope.change(scope.bases.range().base).blobs()
        )
        return own or scope.change(scope.bases.range([began] if began else []).base).blobs()
    except HarnessError:
        # With no change to name, the receipt holds for this exact tree alone.
        return {}
