"""Pointing out a change's edits to its own standard and record. They have no effect until it is merged."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator

from harnessctl.councils.venue import Venue
from harnessctl.dossier.decisions import decision_folders
from harnessctl.dossier.delta import deltas_between
from harnessctl.dossier.rules import rule_documents
from harnessctl.records.councils import highest_risk
from harnessctl.records.errors import HarnessError
from harnessctl.records.text import one_line
from harnessctl.workspace.files import read_record
from harnessctl.workspace.git import Repository, TreeFiles
from harnessctl.workspace.own_files import is_harness_data
from harnessctl.workspace.policy import POLICY_FILE, load_policy
from harnessctl.workspace.root import Workspace
from harnessctl.workspace.snapshot import snapshot
from harnessctl.workspace.state import INTERRUPTS_BY_RISK, State
from harnessctl.workspace.waivers import WAIVERS_FILE

_OPENING = "This change edits "
_PATHS_NAMED = 5
_RECORDS = {"verdict-": "verdicts", "votes-": "votes", "history-": "the history of rounds and overrides"}


def with_tampering(venue: Venue, notices: list[str]) -> list[str]:
    """A replayed verdict has the notices of an earlier commit, so those are replaced."""
    return [*tampering(venue), *(notice for notice in notices if not notice.startswith(_OPENING))]


def tampering(venue: Venue) -> list[str]:
    ref, repository = venue.options.policy_ref, Repository(venue.local.root)
    if ref is None:
        return []
    files = venue.content.files
    tree = files if isinstance(files, TreeFiles) else snapshot(venue.local, staged=venue.options.staged)
    fork = repository.merge_base(ref, venue.options.head or "HEAD") or repository.tree(ref).id
    before, after = venue.local.viewing(repository.tree(fork)), venue.local.viewing(tree)
    paths = [half.path for delta in deltas_between(fork, tree) for half in delta.halves()]
    rules = _rule_paths(before, paths) | _rule_paths(after, paths)
    decisions = tuple(
        f"{folder}/" for side in (before, after) for folder in decision_folders(side, venue.policy)
    )
    edited = defaultdict(list)
    for path in paths:
        if path in rules:
            edited["repository rules"].append(path)
        elif path.startswith(decisions):
            edited["decisions"].append(path)
        else:
            for subject in _subjects(path, before, after):
                edited[subject].append(path)
    return [
        f"{_OPENING}{subject} ({_some(found)}). That counts only once it is merged."
        for subject, found in edited.items()
    ]


def _rule_paths(workspace: Workspace, changed: list[str]) -> set[str]:
    try:
        return {document.path for document in rule_documents(workspace, changed)}
    except HarnessError:
        return set()


def _subjects(path: str, before: Workspace, after: Workspace) -> Iterator[str]:
    below = path.removeprefix(f"{after.harness}/")
    parts = below.split("/")
    if posixpath.basename(path) == ".gitattributes":
        yield "exclusions"
    elif below == path:
        return
    elif below == POLICY_FILE:
        yield "policy"
        if _exclusions(before) != _exclusions(after):
            yield "exclusions"
    elif below == WAIVERS_FILE:
        yield "waivers"
    elif parts[0] == "features" and parts[2:] == ["state.json"]:
        yield from _state_edits(path, before, after)
    elif parts[0] == "features" and parts[2:3] == ["councils"]:
        yield from (subject for start, subject in _RECORDS.items() if "".join(parts[3:]).startswith(start))
    elif parts[0] == "personas":
        yield "personas"
    elif not is_harness_data(path) and below != ".gitignore":
        yield "repository rules" if parts[0] == "rules" else "briefs or scripts of seats"


def _exclusions(workspace: Workspace) -> tuple[str, ...] | None:
    try:
        return load_policy(workspace).exclude
    except HarnessError:
        return None


def _state_edits(path: str, before: Workspace, after: Workspace) -> Iterator[str]:
    try:
        old, new = (read_record(side.files, path, State) for side in (before, after))
    except HarnessError:
        yield "an epic's state, which cannot be read"
        return
    if new is None:
        yield "an epic, by deleting it"
        return
    if old and highest_risk(old.risk_level, new.risk_level) != new.risk_level:
        yield f"an epic's risk, from {old.risk_level} down to {new.risk_level}"
    if old and old.base_commit not in (None, new.base_commit):
        yield "the commit that an epic's work is measured from"
    usual: tuple[object, ...] = (INTERRUPTS_BY_RISK[new.risk_level], 0, [], [])
    if _budget(new) != (_budget(old) if old else usual):
        yield "an interrupt budget"


def _budget(state: State) -> tuple[object, ...]:
    return state.interrupt_budget.total, state.interrupt_budget.consumed, state.grants, state.interrupts


def _some(paths: list[str]) -> str:
    more = f" and {len(paths) - _PATHS_NAMED} more" if len(paths) > _PATHS_NAMED else ""
    return ", ".join(one_line(path) for path in paths[:_PATHS_NAMED]) + more
