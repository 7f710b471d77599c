"""`harnessctl dispute`"""

from dataclasses import replace

import click

from harnessctl import api
from harnessctl.cli.arguments import engine_flag, model_flag, with_content_options
from harnessctl.cli.output import Output
from harnessctl.records.errors import ExitCode
from harnessctl.records.steps import step_for
from harnessctl.reports.wording import cost_line
from harnessctl.scope.options import Options


@click.command()
@click.argument("finding")
@click.option("--reason", required=True, metavar="TEXT", help="What in the repository shows it wrong.")
@click.option("--staged", is_flag=True, help="The finding came from `review --staged`.")
@engine_flag
@model_flag
@with_content_options
def dispute(finding: str, reason: str, options: Options, output: Output) -> ExitCode:
    """Have a fresh examiner check your answer to FINDING, once for the present content.

    Exits 0 if the finding no longer blocks, and 1 if it stands.
    """
    disputed = api.dispute(finding, reason, replace(options, work_tree=True))
    if disputed.upheld:
        step = step_for(ExitCode.PASSED, "Run the review or council again; no seat is asked again.")
    else:
        step = step_for(ExitCode.BLOCKED, "Fix the finding.")
    output.emit(disputed, f"{disputed.answer}\n{cost_line(disputed.usage)}\nNext: {step.text}", step=step)
    return ExitCode.PASSED if disputed.upheld else ExitCode.BLOCKED
