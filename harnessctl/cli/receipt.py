"""`harnessctl receipt`."""

import click

from harnessctl.agents.running_tests import run_tests
from harnessctl.cli.output import Output, problem, reporting
from harnessctl.records.errors import ExitCode
from harnessctl.workspace.receipts import receipt_for
from harnessctl.workspace.root import find_workspace
from harnessctl.workspace.tasks import find_task


@click.group()
def receipt() -> None:
    """Run a task's checks and record the result."""


@receipt.command()
@click.argument("name", metavar="TASK")
@click.argument("command", metavar="-- COMMAND...", nargs=-1, required=True)
@reporting
def record(output: Output, name: str, command: tuple[str, ...]) -> ExitCode:
    """Run COMMAND, with no shell, and record whether it passed. Exits 1 if it failed."""
    workspace = find_workspace()
    _, task = find_task(workspace, name)
    path, _ = receipt_for(workspace, task)
    code, (recorded,) = run_tests(workspace, [task], command, keep_stdout=output.is_json)
    said = f"{task.id}: the command {f'failed with exit code {code}' if code else 'passed'}"
    output.emit(recorded, f"{said}. Recorded in {path}", problems=[problem("tests", said)] if code else [])
    return ExitCode.PASSED if code == 0 else ExitCode.BLOCKED
