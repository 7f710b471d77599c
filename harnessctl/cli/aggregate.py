"""`harnessctl aggregate`"""

from pathlib import Path

import click

from harnessctl import api
from harnessctl.cli.output import Output
from harnessctl.cli.report_files import ReportFile, report_flag
from harnessctl.cli.verdict_command import VerdictCommand, report_only_flag, strict_flag, with_options
from harnessctl.records.errors import ExitCode


@click.command()
@click.argument("council_type", metavar="TYPE")
@click.argument("epic")
@click.option("--votes", type=Path, metavar="DIR", help="Default: the epic's votes folder, except in CI.")
@strict_flag
@report_only_flag
@report_flag
@with_options
def aggregate(
    council_type: str,
    epic: str,
    votes: Path | None,
    strict: bool,
    reports: list[ReportFile],
    options: api.Options,
    output: Output,
) -> ExitCode:
    """Roll up vote files that were made elsewhere into EPIC's verdict. Runs the checks; calls no model."""
    command = VerdictCommand(
        council_type, epic, options, output, reports, strict, aggregating=True, can_report_only=True
    )
    return command.run(lambda scope: api.aggregate(council_type, epic, scope, votes=votes))
