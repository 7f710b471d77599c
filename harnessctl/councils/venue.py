"""Where a council sits: the content under review, and the side that is trusted to set the standard."""

from dataclasses import dataclass, replace
from pathlib import Path

from harnessctl.councils.options import Options
from harnessctl.records.base import fingerprint
from harnessctl.records.councils import Council
from harnessctl.records.errors import HarnessError
from harnessctl.records.text import slugify
from harnessctl.workspace.epics import resolve_epic
from harnessctl.workspace.git import Repository
from harnessctl.workspace.policy import Policy, load_policy
from harnessctl.workspace.root import Workspace, find_workspace


@dataclass(frozen=True)
class Venue:
    council: Council
    # None for `review`.
    epic_id: str | None
    options: Options
    # The work tree, where results are written.
    local: Workspace
    # The work tree or `--head`.
    content: Workspace
    # The work tree or `--policy-ref`.
    trusted: Workspace
    policy: Policy
    # Outside the work tree, so that no commit can plant anything in it.
    private: Path

    @property
    def guarded(self) -> bool:
        """Whether the records in the work tree are part of a change that must not judge itself."""
        return self.options.policy_ref is not None

    def of(self, council: Council) -> "Venue":
        return replace(self, council=council)

    def path(self, name: str) -> str:
        """A file or folder of this council's, such as `verdict-{}.json`."""
        assert self.epic_id
        return self.local.path("features", self.epic_id, "councils", name.format(self.council.type))


def open_venue(council: Council, epic: str | None, options: Options) -> Venue:
    local = find_workspace(Path(options.directory), required=epic is not None and options.head is None)
    content, trusted = _at(local, options.head), _at(local, options.policy_ref)
    epic_id = None if epic is None else resolve_epic(content, epic)
    # An epic's own files remember for it on every branch.
    memory = (
        "work-tree" if epic_id and options.policy_ref is None else options.memory or _branch(local, options)
    )
    private = memory_folder(local, memory)
    return Venue(council, epic_id, options, local, content, trusted, load_policy(trusted), private)


def memory_folder(workspace: Workspace, memory: str) -> Path:
    return workspace.state_dir / "memory" / f"{slugify(memory)}-{fingerprint(memory, workspace.harness)[:12]}"


def _at(workspace: Workspace, ref: str | None) -> Workspace:
    if ref is None:
        return workspace
    if not workspace.in_git:
        raise HarnessError(f"There is no git repository here to find {ref} in", "Run `git init`.")
    return workspace.viewing(Repository(workspace.root).tree(ref))


def _branch(workspace: Workspace, options: Options) -> str:
    if options.head not in (None, "HEAD"):
        return str(options.head)
    branch = Repository(workspace.root).branch if workspace.in_git else None
    return branch or "HEAD"
