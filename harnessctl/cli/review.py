"""`harnessctl review`"""

import click

from harnessctl import api
from harnessctl.cli.judging import show_preview, show_verdict, strict_flag, with_model_flags, with_options
from harnessctl.cli.output import Output
from harnessctl.records.councils import RISK_LEVELS
from harnessctl.records.errors import ExitCode
from harnessctl.reports.progress import LiveProgress


@click.command()
@click.option("--staged", is_flag=True, help="Judge what is staged, as a pre-commit hook does.")
@click.option("--risk-level", type=click.Choice(RISK_LEVELS, case_sensitive=False), help="Default: medium.")
@with_model_flags
@strict_flag
@with_options
def review(dry_run: bool, strict: bool, options: api.Options, output: Output) -> ExitCode | None:
    """Run the acceptance council on the current change. Needs no epic; leaves the work tree alone."""
    if dry_run:
        show_preview(output, api.preview("acceptance", None, options))
        return None
    with LiveProgress(not output.is_json) as progress:
        verdict = api.review(options, progress=progress)
    return show_verdict(output, verdict, strict)
