"""`harnessctl override`"""

import click

from harnessctl import api
from harnessctl.cli.output import Output
from harnessctl.cli.report_files import ReportFile, report_flag
from harnessctl.cli.verdict_command import VerdictCommand, reason_flag, with_options
from harnessctl.records.errors import ExitCode, HarnessError


@click.command()
@click.argument("council_type", metavar="[TYPE]", required=False)
@click.argument("epic", required=False)
@reason_flag
@report_flag
@with_options
def override(
    council_type: str | None,
    epic: str | None,
    reason: str,
    reports: list[ReportFile],
    options: api.Options,
    output: Output,
) -> ExitCode:
    """Pass the present content on your own authority. Any later change needs a new verdict.

    With TYPE and EPIC it overrides that council, and with neither it overrides `review`.
    """
    if council_type is not None and epic is None:
        remedy = "Give both TYPE and EPIC, or neither to override `review`."
        raise HarnessError("Only one of TYPE and EPIC is given", remedy)
    council = "acceptance" if council_type is None else council_type
    command = VerdictCommand(council, epic, options, output, reports)
    return command.run(lambda scope: api.override(council, epic, reason, scope))
