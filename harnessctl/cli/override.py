"""`harnessctl override`"""

import click

from harnessctl import api
from harnessctl.cli.output import Output
from harnessctl.cli.report_files import ReportFile, report_flag
from harnessctl.cli.verdict_command import VerdictCommand, reason_flag, with_options
from harnessctl.records.errors import ExitCode


@click.command()
@click.argument("council_type", metavar="TYPE")
@click.argument("epic")
@reason_flag
@report_flag
@with_options
def override(
    council_type: str, epic: str, reason: str, reports: list[ReportFile], options: api.Options, output: Output
) -> ExitCode:
    """Pass EPIC's present content on your own authority. Any later change needs a new verdict."""
    command = VerdictCommand(council_type, epic, options, output, reports)
    return command.run(lambda scope: api.override(council_type, epic, reason, scope))
