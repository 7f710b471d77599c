"""What `init` finds in a project, for the person to add to its policy or to link."""

import posixpath
from contextlib import suppress

from harnessctl.changes.exemptions import Exemptions
from harnessctl.changes.reading import unreadable_files
from harnessctl.proof.languages import as_toml, proposal
from harnessctl.records.errors import HarnessError
from harnessctl.specs.discovery import HOMES, find_spec_folders
from harnessctl.workspace.epics import epic_ids, load_epic
from harnessctl.workspace.policy.loading import load_policy
from harnessctl.workspace.root import Workspace


def unlinked_specs(workspace: Workspace, project: str) -> list[str]:
    linked = {load_epic(workspace, epic_id).linked for epic_id in epic_ids(workspace)}
    homes = (posixpath.join(project, home) for home in HOMES)
    return [path for home in homes for path in find_spec_folders(workspace.files, home) if path not in linked]


def proof_settings(workspace: Workspace, project: str) -> list[str]:
    with suppress(HarnessError):
        if load_policy(workspace).proof:
            return []
    table = proposal(lambda name: (workspace.root / project / name).is_file())
    return as_toml(table) if table else []


def unreadable(workspace: Workspace) -> list[str]:
    if not (workspace.in_git and workspace.repository.head):
        return []
    tree = workspace.repository.tree("HEAD")
    try:
        return unreadable_files(tree, Exemptions(load_policy(workspace).exclude, tree))
    except HarnessError:
        return []  # `validate` says what is wrong with the policy.
