"""`harnessctl gate`"""

import click

from harnessctl import api
from harnessctl.cli.judging import show_verdict, strict_flag, with_options
from harnessctl.cli.output import Output
from harnessctl.records.errors import ExitCode


@click.command()
@click.argument("council_type", metavar="TYPE")
@click.argument("epic")
@strict_flag
@with_options
def gate(council_type: str, epic: str, strict: bool, options: api.Options, output: Output) -> ExitCode:
    """Exit 0 only if EPIC has a passing verdict on its present content. Needs no model and no key."""
    return show_verdict(output, api.gate(council_type, epic, options), strict)
