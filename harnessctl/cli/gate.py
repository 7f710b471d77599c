"""`harnessctl gate`"""

import click

from harnessctl import api
from harnessctl.cli.output import Output
from harnessctl.cli.report_files import ReportFile, report_flag
from harnessctl.cli.verdict_command import VerdictCommand, strict_flag, with_options
from harnessctl.records.errors import ExitCode


@click.command()
@click.argument("council_type", metavar="TYPE")
@click.argument("epic")
@strict_flag
@report_flag
@with_options
def gate(
    council_type: str,
    epic: str,
    strict: bool,
    reports: list[ReportFile],
    options: api.Options,
    output: Output,
) -> ExitCode:
    """Exit 0 only if EPIC has a passing verdict on its present content. Needs no model and no key."""
    command = VerdictCommand(council_type, epic, options, output, reports, strict)
    return command.run(lambda scope: api.gate(council_type, epic, scope))
