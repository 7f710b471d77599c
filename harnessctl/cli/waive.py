"""`harnessctl waive`"""

from datetime import datetime

import click

from harnessctl import api
from harnessctl.cli.arguments import DAY, reason_flag, with_content_options
from harnessctl.cli.output import TELL_CI, Output
from harnessctl.scope.options import Options


@click.command()
@click.argument("finding")
@reason_flag
@click.option("--until", type=DAY, metavar="YYYY-MM-DD", help="Its last day.")
@with_content_options
def waive(finding: str, reason: str, until: datetime | None, options: Options, output: Output) -> None:
    """Stop FINDING, an id such as F-3fa91c20, from blocking. It stays visible in every report."""
    waivers, path = api.waive(finding, reason, options, until=until.date() if until else None)
    waived = waivers[0].finding
    then = f"Commit {path}, then run the council again. {TELL_CI}" if path else "Run the council again."
    output.emit(waivers[0], f"Waived {waived.id}: {waived.title}\n{then}")
