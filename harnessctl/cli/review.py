"""`harnessctl review`"""

import click

from harnessctl import api
from harnessctl.cli.arguments import dry_run_flag, model_flags, report_only_flag, risk_flag, strict_flag
from harnessctl.cli.verdict_command import VerdictCommand, reaching_a_verdict
from harnessctl.records.errors import ExitCode
from harnessctl.scope.base import NoChange


@click.command()
@click.option("--staged", is_flag=True, help="Judge what is staged, as a pre-commit hook does.")
@click.option("--allow-empty", is_flag=True, help="Exit 0, with no verdict, if there is no change.")
@risk_flag
@model_flags
@dry_run_flag
@strict_flag
@report_only_flag
@reaching_a_verdict
def review(command: VerdictCommand, allow_empty: bool, dry_run: bool) -> ExitCode | None:
    """Run the acceptance council on the current change. Needs no epic; leaves the work tree alone."""
    if dry_run:
        command.preview("acceptance", None)
        return None
    try:
        return command.run("acceptance", None, command.output.with_progress(api.review))
    except NoChange as nothing:
        if not allow_empty:
            raise
        command.output.emit({"verdict": None, "notices": [nothing.cause]}, f"{nothing.cause}.")
        return None
