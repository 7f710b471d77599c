"""`harnessctl approve`"""

from pathlib import Path

import click

from harnessctl import api
from harnessctl.agents.hook_state import HookState
from harnessctl.agents.own_work import measured
from harnessctl.cli.arguments import reason_flag, with_content_options
from harnessctl.cli.output import TELL_CI, Output
from harnessctl.scope.options import Options
from harnessctl.workspace.root import find_workspace


@click.command()
@reason_flag
@with_content_options
def approve(reason: str, options: Options, output: Output) -> None:
    """Approve each edit by which the present change loosens its own gate. Any other edit needs its own."""
    workspace = find_workspace(Path(options.directory), required=False)
    # The stop hook also asks about what has been pushed from here.
    began = HookState.load(workspace).began if workspace.in_git and not options.base else None
    approved = api.approve(reason, measured(options, began, may_run=False) if began else options)
    lines = [f"Approved in {loosening.path}: {loosening.summary}" for loosening in approved]
    output.emit({"approved": approved}, "\n".join([*lines, f"Run the council again. {TELL_CI}"]))
