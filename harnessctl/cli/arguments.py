"""Arguments and flags that several commands share."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import click

from harnessctl.records.councils import RISK_LEVELS
from harnessctl.workspace.epics import resolve_epic
from harnessctl.workspace.root import Workspace, find_workspace

RISK = click.Choice(RISK_LEVELS, case_sensitive=False)

epic_argument = click.argument("name", metavar="EPIC")
risk_flag = click.option("--risk-level", type=RISK, help="Default: medium.")
model_engine_flag = click.option("--engine", metavar="NAME", help="Any engine but rules.")
own_model_flag = click.option("--model", metavar="NAME", help="The model, in place of the policy's.")
fresh_flag = click.option("--fresh", is_flag=True, help="Ask the model again instead of replaying.")


def with_flags(*flags: Any) -> Callable[[Any], Any]:
    return lambda command: reduce(lambda wrapped, flag: flag(wrapped), reversed(flags), command)


def open_epic(name: str) -> tuple[Workspace, str]:
    """The workspace around the working directory, and the full id of the epic called `name`."""
    workspace = find_workspace(Path.cwd())
    return workspace, resolve_epic(workspace, name)
