"""`harnessctl retry`"""

import click

from harnessctl import api
from harnessctl.cli.arguments import council_argument, reason_flag, with_content_options
from harnessctl.cli.output import TELL_CI, Output
from harnessctl.scope.options import Options


@click.command()
@council_argument
@click.argument("epic")
@reason_flag
@with_content_options
def retry(council_type: str, epic: str, reason: str, options: Options, output: Output) -> None:
    """Give an escalated council a new set of rounds. Its open blockers stay open."""
    granted = api.retry(council_type, epic, reason, options)
    output.emit(
        granted, f"Retry by {granted.by} recorded. Revise the work, then run the council again.\n{TELL_CI}"
    )
