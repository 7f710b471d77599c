"""`harnessctl approve`"""

import click

from harnessctl import api
from harnessctl.cli.output import Output
from harnessctl.cli.verdict_command import reason_flag, with_options


@click.command()
@reason_flag
@with_options
def approve(reason: str, options: api.Options, output: Output) -> None:
    """Approve each edit by which the present change loosens its own gate. Any other edit needs its own."""
    approved = api.approve(reason, options)
    lines = [f"Approved in {loosening.path}: {loosening.summary}" for loosening in approved]
    then = "Run the council again. For CI to know of this, run `harnessctl ledger push`."
    output.emit({"approved": approved}, "\n".join([*lines, then]))
