"""Arguments and flags that several commands share."""

import functools
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from harnessctl.cli.output import Command, reporting
from harnessctl.records.councils import RISK_LEVELS
from harnessctl.records.errors import ExitCode
from harnessctl.records.models import ENGINES
from harnessctl.scope.options import Options
from harnessctl.workspace.epics import resolve_epic
from harnessctl.workspace.root import Workspace, find_workspace

RISK = click.Choice(RISK_LEVELS, case_sensitive=False)
DAY = click.DateTime(["%Y-%m-%d"])

council_argument = click.argument("council_type", metavar="TYPE")
epic_argument = click.argument("name", metavar="EPIC")
risk_flag = click.option("--risk-level", type=RISK, help="Default: medium.")
engine_flag = click.option("--engine", metavar="NAME", help=f"{', '.join(ENGINES)} (the checks alone).")
model_flag = click.option("--model", metavar="NAME", help="The model, except for seats that name their own.")
fresh_flag = click.option("--fresh", is_flag=True, help="Ask the models again instead of replaying.")
dry_run_flag = click.option(
    "--dry-run", is_flag=True, help="Show the work and its estimated cost; call no model."
)
strict_flag = click.option("--strict", is_flag=True, help="Count a release with conditions as not passing.")
report_only_flag = click.option(
    "--report-only", is_flag=True, help="Record and report as usual, but exit 0. It satisfies no gate."
)
reason_flag = click.option("--reason", required=True, metavar="TEXT", help="Why; it goes on the record.")
junit_flag = click.option(
    "--junit",
    multiple=True,
    type=Path,
    metavar="PATH",
    help="A JUnit, NUnit, xUnit.net or TRX report, or a folder of them; repeatable.",
)
output_flag = click.option(
    "--output",
    "-o",
    "path",
    callback=lambda _, __, path: None if path in (None, "-") else Path(path),
    metavar="PATH",
    help="Default: standard output.",
)


def with_flags(*flags: Any) -> Callable[[Command], Command]:
    return lambda command: functools.reduce(lambda wrapped, flag: flag(wrapped), reversed(flags), command)


def with_options(command: Command) -> Command:
    """Like `reporting`, and also passes those of the command's flags that `Options` has as `options`."""

    @functools.wraps(command)
    def gathering(**flags: Any) -> ExitCode | None:
        chosen = {field.name: flags.pop(field.name) for field in fields(Options) if field.name in flags}
        return command(options=Options(**chosen), **flags)

    return reporting(gathering)


model_flags = with_flags(engine_flag, model_flag, fresh_flag)
with_content_options = with_flags(
    click.option("--base", metavar="REF", help="Measure the change from its merge base with REF."),
    click.option("--head", metavar="REF", help="Judge this commit instead of the work tree."),
    click.option("--policy-ref", metavar="REF", help="Take policy, rules and waivers from this commit."),
    junit_flag,
    with_options,
)


def open_epic(name: str) -> tuple[Workspace, str]:
    """The workspace around the working directory, and the full id of the epic called `name`."""
    workspace = find_workspace()
    return workspace, resolve_epic(workspace, name)
