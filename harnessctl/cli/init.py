"""`harnessctl init`."""

import posixpath
import shlex
from pathlib import Path

import click

from harnessctl.cli.output import Output, reporting
from harnessctl.dossier.specs.discovery import HOMES, find_spec_folders
from harnessctl.workspace.epics import epic_ids, load_epic
from harnessctl.workspace.root import workspace_at
from harnessctl.workspace.setup import initialise


@click.command()
@reporting
def init(output: Output) -> None:
    """Create the .harness folder here. Files that exist already are left as they are.

    Lists the spec-kit, OpenSpec and Kiro folders that no epic reads yet.
    """
    workspace = workspace_at(Path.cwd())
    created = initialise(workspace)
    lines = [f"Created {path}" for path in created] or [f"{workspace.harness} is set up already."]
    project = posixpath.dirname(workspace.harness)
    linked = {load_epic(workspace, epic_id).linked for epic_id in epic_ids(workspace)}
    homes = (posixpath.join(project, home) for home in HOMES)
    found = [
        path for home in homes for path in find_spec_folders(workspace.files, home) if path not in linked
    ]
    if found:
        lines.append("Found specs that can be gated as they are:")
        lines += [
            f"  harnessctl epic link {shlex.quote(posixpath.relpath(path, project or '.'))}" for path in found
        ]
    else:
        lines.append('Next: harnessctl epic create "TITLE"')
    output.emit(
        {
            "status": "created" if created else "unchanged",
            "harness_dir": workspace.harness,
            "created": created,
            "spec_folders": found,
        },
        "\n".join(lines),
    )
