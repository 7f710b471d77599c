"""Arguments that the workspace commands share."""

from pathlib import Path

import click

from harnessctl.records.councils import RISK_LEVELS
from harnessctl.workspace.epics import resolve_epic
from harnessctl.workspace.root import Workspace, find_workspace

RISK = click.Choice(RISK_LEVELS, case_sensitive=False)

epic_argument = click.argument("name", metavar="EPIC")


def open_epic(name: str) -> tuple[Workspace, str]:
    """The workspace around the working directory, and the full id of the epic called `name`."""
    workspace = find_workspace(Path.cwd())
    return workspace, resolve_epic(workspace, name)
