"""The commit that an epic's work is measured from once it is on the default branch."""

from harnessctl.councils.interrupts import has_local_state
from harnessctl.councils.venue import Venue
from harnessctl.workspace.git import Repository
from harnessctl.workspace.root import Workspace
from harnessctl.workspace.state import editing_state


def starting_point(workspace: Workspace) -> str | None:
    """A commit of the default branch, since a feature branch's own do not survive a squash merge."""
    if not workspace.in_git:
        return None
    repository = Repository(workspace.root)
    default = repository.default_branch()
    if repository.head and default:
        return repository.merge_base(default, repository.head)
    return repository.head


def record_base(venue: Venue, base: str) -> None:
    """Keeps an acceptance run's base, unless that would hide earlier commits from every later run."""
    if not (venue.epic_id and has_local_state(venue)):
        return
    with editing_state(venue.local, venue.epic_id) as state:
        if not (state.base_commit and _skips_work(venue, state.base_commit, base)):
            state.base_commit = base


def _skips_work(venue: Venue, earlier: str, base: str) -> bool:
    """Whether `--base` named a later commit than both the recorded one and the branch's own fork point."""
    repository = Repository(venue.local.root)
    if venue.options.base is None or repository.merge_base(earlier, base) != earlier:
        return False
    default = repository.default_branch()
    return not default or repository.merge_base(default, venue.options.head or "HEAD") != base
