"""`harnessctl override`"""

import click

from harnessctl import api
from harnessctl.cli.judging import reason_flag, show_verdict, with_options
from harnessctl.cli.output import Output
from harnessctl.records.errors import ExitCode


@click.command()
@click.argument("council_type", metavar="TYPE")
@click.argument("epic")
@reason_flag
@with_options
def override(council_type: str, epic: str, reason: str, options: api.Options, output: Output) -> ExitCode:
    """Pass EPIC's present content on your own authority. Any later change needs a new verdict."""
    return show_verdict(output, api.override(council_type, epic, reason, options))
