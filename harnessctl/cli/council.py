"""`harnessctl council`"""

from functools import partial

import click

from harnessctl import api
from harnessctl.cli.arguments import (
    council_argument,
    dry_run_flag,
    model_flags,
    report_only_flag,
    strict_flag,
)
from harnessctl.cli.output import problem
from harnessctl.cli.verdict_command import VerdictCommand, reaching_a_verdict
from harnessctl.records.errors import ExitCode
from harnessctl.records.verdicts import exit_code_for, worst_code
from harnessctl.reports.terminal import print_votes
from harnessctl.scope.resolve import resolve


@click.command()
@council_argument
@click.argument("epic")
@click.option(
    "--only", multiple=True, metavar="ROLE", help="Write just this seat's vote, for `aggregate`; repeatable."
)
@model_flags
@dry_run_flag
@strict_flag
@report_only_flag
@reaching_a_verdict
def council(
    command: VerdictCommand, council_type: str, epic: str, only: tuple[str, ...], dry_run: bool
) -> ExitCode | None:
    """Run a council on EPIC and record its verdict. TYPE is light, plan, acceptance or release."""
    output = command.output
    if dry_run:
        command.preview(council_type, epic, only)
        return None
    if not only:
        return command.run(
            council_type, epic, partial(output.with_progress(api.run_council), council_type, epic)
        )
    command.refuse_reports("--only")
    scope = resolve(command.options)
    written = output.with_progress(api.run_seats)(council_type, epic, only, scope)
    votes = list(written.values())
    output.emit(
        {"votes": votes, "paths": list(written)},
        lambda: print_votes(votes, list(written)),
        problems=[problem(p.kind, p.cause, p.remedy) for vote in votes if (p := vote.problem)],
    )
    unread = any(file.status == "unread" for file in votes[0].files)
    codes = [exit_code_for(vote.verdict, command.strict) for vote in votes] + [ExitCode.INCOMPLETE] * unread
    return None if scope.report_only else worst_code(codes)
