"""`harnessctl council`"""

import click

from harnessctl import api
from harnessctl.cli.output import Output, problem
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
from harnessctl.records.verdicts import Verdict, exit_code_for
from harnessctl.reports.progress import LiveProgress
from harnessctl.reports.terminal import print_votes
from harnessctl.scope.model import Scope
from harnessctl.scope.resolve import resolve

_WORST_FIRST = (ExitCode.BLOCKED, ExitCode.INCOMPLETE, ExitCode.REVISE, ExitCode.PASSED)


@click.command()
@click.argument("council_type", metavar="TYPE")
@click.argument("epic")
@click.option(
    "--only", multiple=True, metavar="ROLE", help="Write just this seat's vote, for `aggregate`; repeatable."
)
@with_model_flags
@strict_flag
@report_only_flag
@report_flag
@with_options
def council(
    council_type: str,
    epic: str,
    only: tuple[str, ...],
    dry_run: bool,
    strict: bool,
    reports: list[ReportFile],
    options: api.Options,
    output: Output,
) -> ExitCode | None:
    """Run a council on EPIC and record its verdict. TYPE is light, plan, acceptance or release."""
    if dry_run:
        refuse_reports(reports, "--dry-run")
        show_preview(output, api.preview(council_type, epic, options, only))
        return None
    if only:
        refuse_reports(reports, "--only")
        with LiveProgress(not output.is_json) as progress:
            scope = resolve(options)
            written = api.run_seats(council_type, epic, only, scope, progress=progress)
        votes = list(written.values())
        output.emit(
            {"votes": votes, "paths": list(written)},
            lambda: print_votes(votes, list(written)),
            problems=[problem(p.kind, p.cause, p.remedy) for vote in votes if (p := vote.problem)],
        )
        unread = any(file.status == "unread" for file in votes[0].files)
        codes = [exit_code_for(vote.verdict, strict) for vote in votes] + [ExitCode.INCOMPLETE] * unread
        return None if scope.report_only else min(codes, key=_WORST_FIRST.index)

    def run(scope: Scope) -> Verdict:
        with LiveProgress(not output.is_json) as progress:
            return api.run_council(council_type, epic, scope, progress=progress)

    return VerdictCommand(council_type, epic, options, output, reports, strict, can_report_only=True).run(run)
