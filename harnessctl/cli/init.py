"""`harnessctl init`."""

import posixpath
import shlex
from contextlib import suppress
from pathlib import Path

import click

from harnessctl.cli.output import Output, reporting
from harnessctl.dossier.exemptions import Exemptions, exclude_line
from harnessctl.dossier.reading import unreadable_files
from harnessctl.dossier.specs.discovery import HOMES, find_spec_folders
from harnessctl.proof.languages import as_toml, proposal
from harnessctl.records.errors import HarnessError
from harnessctl.reports.wording import counted
from harnessctl.workspace.epics import epic_ids, load_epic
from harnessctl.workspace.policy import load_policy
from harnessctl.workspace.root import Workspace, workspace_at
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
    if unreadable := _unreadable(workspace):
        lines.append(
            f"No reviewer can read {counted(len(unreadable), 'file')}. To let them change, add to policy:"
        )
        lines.append(f"  {exclude_line(unreadable)}")
    if proof := _proof_settings(workspace, project):
        lines.append("To have findings proved by running, add to policy and try it with `harnessctl doctor`:")
        lines += [f"  {line}" for line in proof]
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
            "unreadable": unreadable,
            "proof": "\n".join(proof) or None,
        },
        "\n".join(lines),
    )


def _proof_settings(workspace: Workspace, project: str) -> list[str]:
    with suppress(HarnessError):
        if load_policy(workspace).proof:
            return []
    table = proposal(lambda name: (workspace.root / project / name).is_file())
    return as_toml(table) if table else []


def _unreadable(workspace: Workspace) -> list[str]:
    if not (workspace.in_git and workspace.repository.head):
        return []
    tree = workspace.repository.tree("HEAD")
    try:
        return unreadable_files(tree, Exemptions(load_policy(workspace).exclude, tree))
    except HarnessError:
        return []  # `validate` says what is wrong with the policy.
