"""The commit that an epic's work is measured from once it is on the default branch."""

import re
from collections.abc import Sequence
from dataclasses import replace

from harnessctl.councils.interrupts import has_local_state
from harnessctl.councils.venue import Venue, recorded_base
from harnessctl.dossier.change import Change, ChangedFile, load_change
from harnessctl.dossier.delta import Delta, deltas_between
from harnessctl.dossier.file_kinds import DIFF_DRIVERS, suffix
from harnessctl.dossier.path_kinds import is_documentation, is_test
from harnessctl.records.errors import HarnessError
from harnessctl.workspace.event import current_event
from harnessctl.workspace.git import Repository
from harnessctl.workspace.own_files import is_harness_data
from harnessctl.workspace.root import Workspace
from harnessctl.workspace.state import ACCEPTED_STAGES, editing_state, load_state

_NOT_BEGUN = ("pending", "blocked", "cancelled", "unknown")
_VERSION = re.compile(r"\b\d+\.\d[\w.+-]*")


def starting_point(workspace: Workspace) -> str | None:
    """A commit of the default branch, since a feature branch's own do not survive a squash merge."""
    if not workspace.in_git:
        return None
    repository = Repository(workspace.root)
    default = repository.default_branch()
    if repository.head and default:
        return repository.merge_base(default, repository.head)
    return repository.head


def is_usual_base(venue: Venue, base: str) -> bool:
    """Whether `base` came from the default branch or the CI event, and not from a caller's own choice."""
    options = venue.options
    if options.staged or options.base is None:
        return not options.staged
    if not (options.policy_ref and current_event(venue.local)):
        return False
    return Repository(venue.local.root).merge_base(options.policy_ref, options.head or "HEAD") == base


def base_of_merged_work(venue: Venue, branch: Change) -> str | None:
    """The epic's recorded base, unless `branch` can stand for all of its work.

    It can if it brings code, and nothing merged before it touched that code or began the epic's tasks.
    """
    epic_id, repository = venue.epic_id, branch.tree.repository
    if not (epic_id and branch.head):
        return None
    began = recorded_base(venue.trusted, epic_id, branch.head) if venue.guarded else None
    began = began or _stated_base(venue, epic_id, branch.head)
    if not began or began == branch.base:
        return None
    merged: set[str] = set()
    # If it is missing and the work needs it, whoever measures from it says so.
    if began == repository.empty_tree or repository.commit(began):
        merged = _paths(deltas_between(began, branch.base_tree))
        is_later = repository.merge_base(began, branch.base) == branch.base
        # A branch that reverts all of the merged work would leave nothing to judge.
        if is_later or not merged or not _paths(deltas_between(began, branch.tree)):
            return None
    before = venue.local.viewing(branch.base_tree)
    stage = _stage_in(before, epic_id)
    if stage == "DONE" and venue.options.base:
        return None  # In CI, its work has passed this gate on the way to DONE.
    code = _paths([file for file in branch.files if _brings_code(file)])
    if not code or stage in ("VERIFY", "FIX", *ACCEPTED_STAGES):
        return began
    return began if stage == "EXECUTE" and (code & merged or _has_begun_tasks(before, epic_id)) else None


def record_base(venue: Venue, base: str) -> None:
    """Keeps an acceptance run's base, unless that would hide earlier commits from every later run."""
    if not (venue.epic_id and has_local_state(venue)):
        return
    with editing_state(venue.local, venue.epic_id) as state:
        if not (state.base_commit and _skips_work(venue, state.base_commit, base)):
            state.base_commit = base


def _skips_work(venue: Venue, earlier: str, base: str) -> bool:
    """Whether the caller chose a commit later than the recorded one, which a plain run would not have."""
    is_later = base != earlier and Repository(venue.local.root).merge_base(earlier, base) == earlier
    if not is_later or is_usual_base(venue, base):
        return False
    try:
        branch = load_change(venue.local, venue.policy, head=venue.options.head, recorded_base=earlier)
    except HarnessError:
        return True
    plain = replace(venue, options=replace(venue.options, base=None))
    return (base_of_merged_work(plain, branch) or branch.base) != base


def _stated_base(venue: Venue, epic_id: str, head: str) -> str | None:
    """Only a CI job fetches it."""
    if venue.guarded:
        return recorded_base(venue.content, epic_id, head)
    return load_state(venue.content, epic_id).base_commit


def _stage_in(side: Workspace, epic_id: str) -> str | None:
    """None if the branch adds the epic, or repairs its state."""
    try:
        return load_state(side, epic_id).current_stage
    except HarnessError:
        return None


def _paths(deltas: Sequence[Delta]) -> set[str]:
    return {half.path for delta in deltas for half in delta.halves() if not is_harness_data(half.path)}


def _brings_code(file: ChangedFile) -> bool:
    path = file.path
    if suffix(path) not in DIFF_DRIVERS or is_test(path) or is_documentation(path) or file.excluded:
        return False
    # Raising a version number is how an epic is closed, not how it is built.
    old, new = ([_VERSION.sub("", text) for _, text in lines] for lines in (file.removed, file.added))
    return old != new or not new


def _has_begun_tasks(side: Workspace, epic_id: str) -> bool:
    # Slow to import, and needed only once the default branch has moved.
    from harnessctl.dossier.plan import load_plan

    try:
        return any(task.status not in _NOT_BEGUN for task in load_plan(side, epic_id).tasks)
    except HarnessError:
        return True
