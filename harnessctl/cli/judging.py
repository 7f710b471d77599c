"""The flags and the printing that the commands which reach a verdict share."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from harnessctl import api
from harnessctl.cli.output import Output, reporting, table
from harnessctl.records.errors import ExitCode
from harnessctl.records.verdicts import Verdict
from harnessctl.reports.terminal import print_verdict
from harnessctl.reports.wording import cost_line, counted

Command = Callable[..., ExitCode | None]

_CONTENT_FLAGS = (
    click.option("--base", metavar="REF", help="Measure the change from here; default: the default branch."),
    click.option("--head", metavar="REF", help="Judge this commit instead of the work tree."),
    click.option("--policy-ref", metavar="REF", help="Take policy, rules and waivers from this commit."),
    click.option("--junit", multiple=True, type=Path, metavar="FILE", help="JUnit XML to take as evidence."),
)
_MODEL_FLAGS = (
    click.option(
        "--engine", metavar="NAME", help="anthropic, openai, command, or rules for the checks alone."
    ),
    click.option("--model", metavar="NAME", help="The model for every seat that policy gives none."),
    click.option("--fresh", is_flag=True, help="Ask the models again instead of replaying."),
    click.option("--dry-run", is_flag=True, help="Show seats, files and estimated cost; call no model."),
)
strict_flag = click.option("--strict", is_flag=True, help="Exit 3 when there are conditions.")
reason_flag = click.option("--reason", required=True, metavar="TEXT", help="Why; it goes on the record.")


def with_options(command: Command) -> Command:
    """Adds the flags that say what is judged, and gathers those that `Options` has into `options`."""

    @functools.wraps(command)
    def gathering(**flags: Any) -> ExitCode | None:
        chosen = {field.name: flags.pop(field.name) for field in fields(api.Options) if field.name in flags}
        return command(options=api.Options(**chosen), **flags)

    return _with_flags(reporting(gathering), _CONTENT_FLAGS)


def with_model_flags(command: Command) -> Command:
    return _with_flags(command, _MODEL_FLAGS)


def show_verdict(output: Output, verdict: Verdict, strict: bool = False) -> ExitCode:
    output.emit(verdict, lambda: print_verdict(verdict, strict=strict))
    return verdict.exit_code(strict)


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
        f"Estimate, before tool turns and cross-examination: {cost_line(preview.estimate)}",
    ]
    output.emit(preview, "\n\n".join(sections))


def _with_flags(command: Command, flags: Sequence[Callable[[Command], Command]]) -> Command:
    return functools.reduce(lambda wrapped, flag: flag(wrapped), reversed(flags), command)
