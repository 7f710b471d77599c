"""`harnessctl init`."""

from pathlib import Path

import click

from harnessctl.cli.output import Output, reporting
from harnessctl.workspace.root import workspace_at
from harnessctl.workspace.setup import initialise


@click.command()
@reporting
def init(output: Output) -> None:
    """Create the .harness folder here. Files that exist already are left as they are."""
    workspace = workspace_at(Path.cwd())
    created = initialise(workspace)
    lines = [f"Created {path}" for path in created] or [f"{workspace.harness} is set up already."]
    output.emit(
        {
            "status": "created" if created else "unchanged",
            "harness_dir": workspace.harness,
            "created": created,
        },
        "\n".join([*lines, 'Next: harnessctl epic create "TITLE"']),
    )
