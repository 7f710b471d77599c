"""The flags and the printing that the commands which reach a verdict share."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import click

from harnessctl import api
from harnessctl.cli.arguments import (
    with_flags,
)
from harnessctl.cli.main import as_failure
from harnessctl.cli.output import Output, problems_of, reporting, table
from harnessctl.cli.report_files import ReportFile, check_report_paths
from harnessctl.councils.next_step import Situation, situation_of, step_after
from harnessctl.councils.outputs import verdict_path
from harnessctl.councils.projects import only_reports
from harnessctl.records.councils import council_named
from harnessctl.records.errors import ExitCode, HarnessError, IncompleteError
from harnessctl.records.models import ENGINES
from harnessctl.records.text import inert
from harnessctl.records.verdicts import Verdict
from harnessctl.reports.council_view import with_sources
from harnessctl.reports.epic_view import view_epic
from harnessctl.reports.formats import write_report
from harnessctl.reports.terminal import print_verdict
from harnessctl.reports.unjudged import unjudged
from harnessctl.reports.wording import cost_line, counted
from harnessctl.scope.model import Scope
from harnessctl.scope.resolve import resolve

Command = Callable[..., ExitCode | None]

_UNFINISHED = HarnessError("The run did not finish", "See its output.")
_content_flags: Callable[[Command], Command] = with_flags(
    click.option("--base", metavar="REF", help="Measure the change from its merge base with REF."),
    click.option("--head", metavar="REF", help="Judge this commit instead of the work tree."),
    click.option("--policy-ref", metavar="REF", help="Take policy, rules and waivers from this commit."),
    click.option(
        "--junit",
        multiple=True,
        type=Path,
        metavar="PATH",
        help="A JUnit, NUnit, xUnit.net or TRX report, or a folder of them; repeatable.",
    ),
)
engine_flag = click.option(
    "--engine",
    metavar="NAME",
    help=f"{', '.join(name for name in ENGINES if name != 'rules')}, or rules (checks alone).",
)
model_flag = click.option("--model", metavar="NAME", help="The model for every seat that policy gives none.")
with_model_flags = with_flags(
    engine_flag,
    model_flag,
    click.option("--fresh", is_flag=True, help="Ask the models again instead of replaying."),
    click.option("--dry-run", is_flag=True, help="Show seats, files and estimated cost; call no model."),
)
strict_flag = click.option("--strict", is_flag=True, help="Count a release with conditions as not passing.")
report_only_flag = click.option(
    "--report-only", is_flag=True, help="Record and report as usual, but exit 0. It satisfies no gate."
)
reason_flag = click.option("--reason", required=True, metavar="TEXT", help="Why; it goes on the record.")


def with_options(command: Command) -> Command:
    """Adds the flags that say what is judged, and gathers those that `Options` has into `options`."""

    @functools.wraps(command)
    def gathering(**flags: Any) -> ExitCode | None:
        chosen = {field.name: flags.pop(field.name) for field in fields(api.Options) if field.name in flags}
        return command(options=api.Options(**chosen), **flags)

    return _content_flags(reporting(gathering))


@dataclass(frozen=True)
class VerdictCommand:
    """One command's way to a verdict: its reports, what it prints and its exit code."""

    council: str
    epic: str | None
    options: api.Options
    output: Output
    reports: Sequence[ReportFile]
    strict: bool = False
    aggregating: bool = False
    # False for `gate` and `override`, which policy's `report_only` leaves as they are.
    can_report_only: bool = False

    def run(self, reach: Callable[[Scope], Verdict]) -> ExitCode:
        council, paths = council_named(self.council), [path for _, path in self.reports]
        check_report_paths(paths, inputs=self.options.junit)
        # Proves that they can be written before a model is paid, and leaves no older pass behind a crash.
        for format, path in self.reports:
            write_report(format, path, [unjudged(council, self.epic, _UNFINISHED)])
        scope = epic_id = situation = None
        try:
            scope = resolve(self.options).naming(paths)
            epic_id = None if self.epic is None else scope.epic(self.epic)
            situation = situation_of(scope, epic_id, aggregating=self.aggregating)
            verdict = reach(scope)
        except HarnessError as error:
            verdict = unjudged(council, epic_id or self.epic, error)
            is_spared = self.can_report_only and isinstance(error, IncompleteError)
            if not (is_spared and scope and only_reports(scope)):
                self._write_reports(verdict, scope if epic_id else None, None)
                raise
            verdict.report_only = True
        written = self._write_reports(verdict, scope, situation)
        file = epic_id and verdict_path(scope.local, council, epic_id)
        self.output.emit(
            verdict,
            lambda: print_verdict(verdict, path=file, strict=self.strict, situation=situation),
            problems=problems_of(verdict),
            step=step_after(verdict, self.strict, situation) if written or not verdict.passed else None,
        )
        code = ExitCode.PASSED if verdict.report_only else verdict.exit_code(self.strict)
        return code or (ExitCode.PASSED if written else ExitCode.BAD_INPUT)

    def _write_reports(self, verdict: Verdict, scope: Scope | None, situation: Situation | None) -> bool:
        written = True
        for format, path in self.reports:
            try:
                shown = with_sources(verdict, scope) if scope else verdict
                epics = (
                    [view_epic(scope, verdict.epic_id)]
                    if format == "html" and scope and verdict.epic_id
                    else []
                )
                write_report(format, path, [shown], epics, strict=self.strict, situation=situation)
            # Even a bug in a format must not turn a block into another exit code.
            except Exception as error:
                click.echo(
                    inert(f"Error: the {format} report was not written. {as_failure(error)}"), err=True
                )
                written = False
        return written


def show_preview(output: Output, preview: api.Preview) -> None:
    seats = [(seat.role, seat.engine or "-", seat.model or "-") for seat in preview.seats]
    files = [(path, "shown", "") for path in preview.documents]
    files += [
        (file.path, file.status.replace("reviewed", "to review"), file.rule or "") for file in preview.files
    ]
    parts = f" in {counted(preview.parts, 'part')}" if preview.parts > 1 else ""
    sections = [
        f"Dry run of {preview.council_type} at {preview.risk_level} risk{parts}. Nothing was reviewed.",
        table(["Seat", "Engine", "Model"], seats),
        table(["File", "Status", "Rule"], files),
        f"Estimate: {cost_line(preview.estimate)}",
    ]
    output.emit(preview, "\n\n".join(sections))
