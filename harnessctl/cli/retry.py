"""`harnessctl retry`"""

import click

from harnessctl import api
from harnessctl.cli.output import Output
from harnessctl.cli.verdict_command import reason_flag, with_options


@click.command()
@click.argument("council_type", metavar="TYPE")
@click.argument("epic")
@reason_flag
@with_options
def retry(council_type: str, epic: str, reason: str, options: api.Options, output: Output) -> None:
    """Give an escalated council a new set of rounds. Its open blockers stay open."""
    granted = api.retry(council_type, epic, reason, options)
    output.emit(granted, f"Retry by {granted.by} recorded. Revise the work, then run the council again.")
