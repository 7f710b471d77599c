"""`harnessctl aggregate`"""

from functools import partial
from pathlib import Path

import click

from harnessctl import api
from harnessctl.cli.arguments import council_argument, report_only_flag, strict_flag
from harnessctl.cli.verdict_command import VerdictCommand, reaching_a_verdict
from harnessctl.records.errors import ExitCode


@click.command()
@council_argument
@click.argument("epic")
@click.option("--votes", type=Path, metavar="DIR", help="Default: the epic's votes folder, except in CI.")
@strict_flag
@report_only_flag
@reaching_a_verdict
def aggregate(command: VerdictCommand, council_type: str, epic: str, votes: Path | None) -> ExitCode:
    """Roll up vote files that were made elsewhere into EPIC's verdict. Runs the checks; calls no model."""
    reach = partial(api.aggregate, council_type, epic, votes=votes)
    return command.run(council_type, epic, reach, aggregating=True)
