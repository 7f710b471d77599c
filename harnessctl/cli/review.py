"""`harnessctl review`"""

import click

from harnessctl import api
from harnessctl.cli.arguments import (
    risk_flag,
)
from harnessctl.cli.output import Output
from harnessctl.cli.report_files import ReportFile, refuse_reports, report_flag
from harnessctl.cli.verdict_command import (
    VerdictCommand,
    report_only_flag,
    show_preview,
    strict_flag,
    with_model_flags,
    with_options,
)
from harnessctl.records.errors import ExitCode
from harnessctl.records.verdicts import Verdict
from harnessctl.reports.progress import LiveProgress
from harnessctl.scope.base import NoChange
from harnessctl.scope.model import Scope


@click.command()
@click.option("--staged", is_flag=True, help="Judge what is staged, as a pre-commit hook does.")
@click.option("--allow-empty", is_flag=True, help="Exit 0, with no verdict, if there is no change.")
@risk_flag
@with_model_flags
@strict_flag
@report_only_flag
@report_flag
@with_options
def review(
    allow_empty: bool,
    dry_run: bool,
    strict: bool,
    reports: list[ReportFile],
    options: api.Options,
    output: Output,
) -> ExitCode | None:
    """Run the acceptance council on the current change. Needs no epic; leaves the work tree alone."""
    if dry_run:
        refuse_reports(reports, "--dry-run")
        show_preview(output, api.preview("acceptance", None, options))
        return None

    def run(scope: Scope) -> Verdict:
        with LiveProgress(not output.is_json) as progress:
            return api.review(scope, progress=progress)

    try:
        return VerdictCommand("acceptance", None, options, output, reports, strict, can_report_only=True).run(
            run
        )
    except NoChange as nothing:
        if not allow_empty:
            raise
        output.emit({"verdict": None, "notices": [nothing.cause]}, f"{nothing.cause}.")
        return None
