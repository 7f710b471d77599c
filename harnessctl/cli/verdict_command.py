"""The reports, printing and exit code that the commands which reach a verdict share."""

import functools
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from harnessctl import api
from harnessctl.cli.arguments import with_content_options
from harnessctl.cli.main import as_failure
from harnessctl.cli.output import Command, Output, problems_of, table
from harnessctl.councils.next_step import Situation, situation_of, step_after
from harnessctl.councils.outputs import verdict_path
from harnessctl.councils.projects import only_reports
from harnessctl.records.councils import council_named
from harnessctl.records.errors import ExitCode, HarnessError, IncompleteError, one_of
from harnessctl.records.text import inert
from harnessctl.records.verdicts import Verdict
from harnessctl.reports.council_view import with_sources
from harnessctl.reports.destinations import check_report_paths
from harnessctl.reports.epic_view import view_epic
from harnessctl.reports.formats import FORMATS, render
from harnessctl.reports.terminal import print_verdict
from harnessctl.reports.unjudged import unjudged
from harnessctl.reports.wording import cost_line, counted
from harnessctl.scope.model import Scope
from harnessctl.scope.resolve import resolve
from harnessctl.workspace.writing import write_atomic

# A format and its path.
_ReportFile = tuple[str, Path]
_UNFINISHED = HarnessError("The run did not finish", "See its output.")


@dataclass(frozen=True)
class VerdictCommand:
    options: api.Options
    output: Output
    reports: Sequence[_ReportFile]
    strict: bool
    # False for `gate` and `override`, which policy's `report_only` leaves as they are.
    can_report_only: bool

    def run(
        self,
        council_type: str,
        epic: str | None,
        reach: Callable[[Scope], Verdict],
        *,
        aggregating: bool = False,
    ) -> ExitCode:
        council, paths = council_named(council_type), [path for _, path in self.reports]
        check_report_paths(paths, inputs=self.options.junit)
        # Proves that they can be written before a model is paid, and leaves no older pass behind a crash.
        for format, path in self.reports:
            write_atomic(path, render(format, [unjudged(council, epic, _UNFINISHED)]))
        scope = epic_id = situation = None
        try:
            scope = resolve(self.options).naming(paths)
            epic_id = None if epic is None else scope.epic(epic)
            situation = situation_of(scope, epic_id, aggregating=aggregating)
            verdict = reach(scope)
        except HarnessError as error:
            verdict = unjudged(council, epic_id or epic, error)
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
                write_atomic(path, render(format, [shown], epics, strict=self.strict, situation=situation))
            # Even a bug in a format must not turn a block into another exit code.
            except Exception as error:
                click.echo(
                    inert(f"Error: the {format} report was not written. {as_failure(error)}"), err=True
                )
                written = False
        return written

    def refuse_reports(self, flag: str) -> None:
        if self.reports:
            raise HarnessError(
                f"{flag} reaches no verdict, so there is nothing to report", "Leave out --report."
            )

    def preview(self, council_type: str, epic: str | None, roles: Sequence[str] = ()) -> None:
        self.refuse_reports("--dry-run")
        preview = api.preview(council_type, epic, self.options, roles)
        self.output.emit(preview, _preview_text(preview))


def reaching_a_verdict(function: Command) -> Command:
    """Adds `--report` and the flags that say what is judged, and passes the function a `command`."""

    @functools.wraps(function)
    def gathering(
        options: api.Options, output: Output, reports: list[_ReportFile], strict: bool = False, **flags: Any
    ) -> ExitCode | None:
        can_report_only = "report_only" in click.get_current_context().params
        return function(command=VerdictCommand(options, output, reports, strict, can_report_only), **flags)

    report_flag = click.option(
        "--report",
        "reports",
        multiple=True,
        metavar="FORMAT=PATH",
        callback=lambda _, __, values: list(map(_report_file, values)),
        help=f"Also write a report; repeatable. Formats: {', '.join(FORMATS)}.",
    )
    return report_flag(with_content_options(gathering))


def _report_file(value: str) -> _ReportFile:
    name, _, path = value.partition("=")
    if path.strip() in ("", "-"):
        raise HarnessError(f"--report {value!r} names no file", "Write it as in --report html=report.html.")
    # No shell expands a tilde after the equals sign.
    return one_of(FORMATS, name, "report format"), Path(os.path.expanduser(path))  # noqa: PTH111


def _preview_text(preview: api.Preview) -> str:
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
    return "\n\n".join(sections)
