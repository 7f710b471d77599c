"""`harnessctl approve`"""

import click

from harnessctl import api
from harnessctl.cli.arguments import reason_flag, with_content_options
from harnessctl.cli.output import TELL_CI, Output
from harnessctl.scope.options import Options


@click.command()
@reason_flag
@with_content_options
def approve(reason: str, options: Options, output: Output) -> None:
    """Approve each edit by which the present change loosens its own gate. Any other edit needs its own."""
    approved = api.approve(reason, options)
    lines = [f"Approved in {loosening.path}: {loosening.summary}" for loosening in approved]
    output.emit({"approved": approved}, "\n".join([*lines, f"Run the council again. {TELL_CI}"]))
