"""A change's edits to its own standard. They count once merged, and a loosening needs a person first."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from harnessctl.changes.delta import Delta, deltas_between
from harnessctl.changes.exemptions import ATTRIBUTES
from harnessctl.documents.decisions import decision_folders
from harnessctl.documents.rules import is_guidance
from harnessctl.ledger.entries import Approved, Judged
from harnessctl.records.councils import ACCEPTANCE, COUNCILS, highest_risk
from harnessctl.records.errors import HarnessError, IncompleteError
from harnessctl.records.findings import Waiver
from harnessctl.records.text import first_few, one_line
from harnessctl.records.verdicts import Loosening, loosening
from harnessctl.scope.approvers import is_approved
from harnessctl.scope.epic_runs import is_kept
from harnessctl.scope.model import Scope, subject_topic
from harnessctl.scope.projects import only, project_of, projects_in
from harnessctl.scope.seats import seat_council
from harnessctl.scope.virtual_epics import with_records
from harnessctl.workspace.files import decode, read_record
from harnessctl.workspace.own_files import is_harness_data
from harnessctl.workspace.policy.edits import added_globs, loosened
from harnessctl.workspace.policy.loading import load_policy, own_parent, with_inherited
from harnessctl.workspace.policy.model import Policy
from harnessctl.workspace.policy.parent import POLICY_FILE
from harnessctl.workspace.policy.tables import SEAT_KINDS
from harnessctl.workspace.root import HARNESS_FOLDER, Workspace
from harnessctl.workspace.state import State, is_past
from harnessctl.workspace.waivers import WAIVERS_FILE, load_waivers

_PATHS_NAMED = 5
_NAMES = "|".join(name for name in ATTRIBUTES if name != "filter")
_ATTRIBUTE = re.compile(rf"{_NAMES}|filter=lfs|[-!]filter")
_UNSET = re.compile(rf"[-!]({_NAMES}|filter)|({_NAMES})=false")
S = TypeVar("S")
T = TypeVar("T")


class BrokenStandard(HarnessError):
    """The change's own policy or waivers cannot be read."""


def waiver_loosening(path: str, waiver: Waiver) -> Loosening:
    summary = f"Waives {waiver.finding.id}, {waiver.finding.title}: {waiver.reason}"
    return loosening(path, summary, waiver.model_dump(mode="json", exclude_defaults=True))


class StandardEdits:
    def __init__(self, scope: Scope, since: str, until: str | None = None) -> None:
        """`until` is a commit or tree to take in place of the judged content."""
        change = scope.change(since)
        if until:
            tree = scope.position.repository.tree(until)
            deltas = only(
                lambda path: scope.covers(path) or _exempts_from_above(path, scope.project),
                deltas_between(since, tree),
            )
            change = replace(change, tree=tree, deltas=deltas)
        self._scope, self._change = scope, change
        self._before = scope.local.viewing(change.base_tree)
        self._after = scope.local.viewing(change.tree)
        self._edits = [half for delta in change.deltas for half in delta.halves()]

    def loosenings(self) -> list[Loosening]:
        programs = self._programs()
        in_files = (found for edit in self._edits for found in self._loosenings_in(edit, programs))
        return [*self._in_projects(), *in_files, *self._in_new_files()]

    def unapproved(self) -> list[Loosening]:
        """An old branch may still hold an edit that has been merged, and undone, since it left."""
        scope, base = self._scope, self._change.base
        tip = scope.position.standard or base

        def is_allowed(edit: Loosening) -> bool:
            if not is_approved(scope, edit, base):
                return False
            return is_approved(scope, edit, tip) or edit in StandardEdits(scope, base, tip).loosenings()

        return [each for each in self.loosenings() if not is_allowed(each)]

    def notices(self) -> list[str]:
        harness, policy = self._after.harness, self._scope.policy
        decisions = tuple(
            f"{name}/" for side in (self._before, self._after) for name in decision_folders(side, policy)
        )
        paths = [
            one_line(edit.path)
            for edit in self._edits
            if is_guidance(edit.path)
            or posixpath.basename(edit.path) == ".gitattributes"
            or edit.path.startswith(decisions)
            or (edit.path.startswith(f"{harness}/") and _is_a_setting(edit.path))
        ]
        edited = first_few(paths, count=_PATHS_NAMED)
        return [f"This change edits its standard ({edited}). That counts only once it is merged."] * bool(
            paths
        )

    def _in_projects(self) -> Iterator[Loosening]:
        """With one `.harness/` more or less, files come under other rules and seats."""
        before, after = projects_in(self._change.base_tree), projects_in(self._change.tree)
        edited = {project_of(edit.path) for edit in self._edits}
        for project in sorted((before ^ after) & edited) if len(before | after) > 1 else ():
            policy = self._change.tree.blob_id(f"{project}{HARNESS_FOLDER}/{POLICY_FILE}")
            verb = "Adds" if project in after else "Deletes"
            summary = f"{verb} a project, which changes the policy that its files are judged by"
            yield loosening(project + HARNESS_FOLDER, summary, verb, policy)

    def _in_new_files(self) -> Iterator[Loosening]:
        """A new member or persona can take the name of one that is seated."""
        base, tree = self._change.base_tree, self._change.tree
        added = [edit.path for edit in self._edits if not edit.old and _is_a_setting(edit.path)]
        for project in sorted(projects_in(base) & set(map(project_of, added))) if added else ():
            before = replace(self._before, harness=project + HARNESS_FOLDER)
            new = {path: tree.read(path) or b"" for path in added if path.startswith(f"{before.harness}/")}
            if briefs := _or_nothing(self._briefs, before):
                now = _sound(self._briefs, with_records(before, base, new))
                if roles := [role for role in briefs if now[role] != briefs[role]]:
                    summary = f"Replaces what these seats are told: {first_few(roles)}"
                    yield loosening(min(new), summary, {path: tree.blob_id(path) for path in new})

    def _briefs(self, side: Workspace) -> dict[str, str]:
        """Empty unless policy defines seats of its own."""
        scope = replace(self._scope.trusting(side), engine="rules")
        councils = COUNCILS.values() if scope.policy.seats else ()
        return {
            seat.role: seat.standard for each in councils for seat in seat_council(scope, each, "high", None)
        }

    def _loosenings_in(self, edit: Delta, programs: set[str]) -> Iterator[Loosening]:
        path = edit.path
        project, _, below = f"/{path}".partition(f"/{HARNESS_FOLDER}/")
        harness = f"{project}/{HARNESS_FOLDER}".lstrip("/")
        before, after = (replace(side, harness=harness) for side in (self._before, self._after))
        if below == POLICY_FILE:
            yield from self._in_policy(path, before, after)
        elif below == WAIVERS_FILE:
            old = _or_nothing(load_waivers, before) or []
            yield from (waiver_loosening(path, new) for new in _sound(load_waivers, after) if new not in old)
        elif below.startswith("features/") and below.endswith("/state.json"):
            runs = self._scope.ledger.about(subject_topic(after, f"epic {below.split('/')[1]}"), Judged)
            yield from _in_state(path, before, after, runs)
        elif posixpath.basename(path) == ".gitattributes":
            yield from _in_attributes(path, _attribute_lines(before, path), _attribute_lines(after, path))
        elif not edit.old and _is_a_setting(path):
            # A name that the parent has too would stop every later run.
            if (parent := _or_nothing(own_parent, before)) and parent == _or_nothing(own_parent, after):
                _sound(with_inherited, after)
        elif edit.old and (path in programs or _is_a_setting(path)):
            yield loosening(
                path, "Edits what the reviewers are told, or a program that reviews", edit.old, edit.new
            )

    def _in_policy(self, path: str, before: Workspace, after: Workspace) -> Iterator[Loosening]:
        earlier, proposed = _or_nothing(load_policy, before), _sound(own_parent, after)
        if proposed and proposed.repository != (earlier and earlier.extends and earlier.extends.repository):
            summary, version = f"Takes its policy from {proposed}", self._change.tree.blob_id(path)
            yield (new_parent := loosening(path, summary, version, may_move_ledger=True))
            # Until a person has seen it, a change cannot send git and its credentials to an address.
            if self._scope.ledger.about(new_parent.id, Approved):
                _sound(self._seated_policy, after)
            return
        for key, old, new in loosened(earlier or Policy(), _sound(self._seated_policy, after)):
            # One by one, so that two changes which each add one can both be merged.
            if key == "exclude" and (globs := added_globs(old, new)):
                yield from (loosening(path, f"Adds {glob} to exclude", key, glob) for glob in globs)
            else:
                was, now = ("its default" if value is None else value for value in (old, new))
                summary = f"Sets {key} to {now}; it was {was}"
                edit = (key, old, new, *self._named_texts(key, old, new, after))
                yield loosening(path, summary, *edit, may_move_ledger=key.startswith("ledger"))

    def _named_texts(self, key: str, old: Any, new: Any, after: Workspace) -> list[object]:
        """To approve another brief or program is to approve its text, which nothing guards as yet."""
        *table, name = key.split(".")
        if name in ("command", "engine_command"):
            paths = _programs_in([new], after) - _programs_in([old], self._before)
            return [self._change.tree.blob_id(path) for path in sorted(paths)]
        is_a_brief = table[:1] == ["seats"] and name in SEAT_KINDS and new is not None
        return [_sound(self._briefs, after).get(table[1])] if is_a_brief else []

    def _seated_policy(self, side: Workspace) -> Policy:
        proposed = replace(self._scope.trusting(side), engine="rules")
        with_inherited(side)
        seat_council(proposed, ACCEPTANCE, "high", None)
        return proposed.policy

    def _programs(self) -> set[str]:
        """Those of every project, since one may run a program that another's folder holds."""
        scope = self._scope
        commands = _commands(scope.policy)
        for project in scope.projects - {scope.project}:
            if policy := _or_nothing(load_policy, replace(scope.trusted, harness=project + HARNESS_FOLDER)):
                commands += _commands(policy)
        return _programs_in(commands, scope.trusted)


def loosens_an_enforcing_project(scope: Scope, edit: Loosening) -> bool:
    """One whose policy cannot be read passes nothing."""
    projects = (_or_nothing(scope.within, name) for name in scope.projects)
    return any(each and not each.policy.report_only and _bears_on(each, edit) for each in projects)


def _bears_on(project: Scope, edit: Loosening) -> bool:
    """Whether a project is judged by what the edit changes, although another's folder may hold it."""
    return (
        edit.may_move_ledger
        or posixpath.basename(edit.path) == HARNESS_FOLDER
        or _exempts_from_above(edit.path, project.project)
        or edit.path in _programs_in(_commands(project.policy), project.trusted)
    )


def _programs_in(commands: Sequence[Sequence[str] | None], side: Workspace) -> set[str]:
    if not any(commands):
        return set()
    from harnessctl.reviewers.command.files import own_paths

    return {path for command in commands if command for path in own_paths(command, side)}


def _exempts_from_above(path: str, project: str) -> bool:
    folder, name = posixpath.split(path)
    return name == ".gitattributes" and f"/{project}".startswith(posixpath.join("/", folder, ""))


def _commands(policy: Policy) -> list[tuple[str, ...] | None]:
    seats = policy.seats.values()
    return [table.engine_command for table in (policy, policy.examiner, *seats)] + [s.command for s in seats]


def _is_a_setting(path: str) -> bool:
    """A file in some project's `.harness/` that is part of its standard."""
    is_inside = f"/{HARNESS_FOLDER}/" in f"/{path}" and posixpath.basename(path) != ".gitignore"
    return is_inside and (path.endswith(WAIVERS_FILE) or not is_harness_data(path))


def _in_state(path: str, before: Workspace, after: Workspace, runs: Sequence[Judged]) -> Iterator[Loosening]:
    old, new = (
        _or_nothing(lambda side: read_record(side.files, path, State), side) for side in (before, after)
    )
    if not old or (old.current_stage == "DONE" and is_kept(runs)):
        return
    if not new:
        if any(run.promised for run in runs) or is_past(old.current_stage, "PLAN"):
            yield loosening(path, "Deletes an epic whose plan has passed, and with it every criterion")
        return
    if old.current_stage == "DONE" and not is_past(new.current_stage, "EXECUTE"):
        yield loosening(path, "Reopens an epic that is done, so that the council it fails no longer sits")
    if highest_risk(old.risk_level, new.risk_level) != new.risk_level:
        yield risk_loosening(path, old.risk_level, new.risk_level)
    # A revert takes the base away with the move that recorded it.
    if old.base_commit not in (None, new.base_commit) and (new.base_commit or new.current_stage != "PLAN"):
        summary = "Moves the commit that the epic's work is measured from"
        yield loosening(path, summary, old.base_commit, new.base_commit)


def risk_loosening(path: str, old: str, new: str) -> Loosening:
    return loosening(path, f"Lowers the epic's risk from {old} to {new}", old, new)


def _in_attributes(path: str, old: list[str], new: list[str]) -> Iterator[Loosening]:
    """A later line can undo an earlier one, so removing or moving that exempts files too."""
    for line in sorted(set(new) - set(old)):
        if any(not _UNSET.match(word) for word in line.split()[1:] if _ATTRIBUTE.search(word)):
            yield loosening(path, f"Exempts files from review: {line}", line)
    undoing = [line for line in old if any(map(_UNSET.match, line.split()[1:]))]
    if undoing and [line for line in old if line in new or line in undoing] != [
        line for line in new if line in old
    ]:
        yield loosening(path, f"Removes or moves an exception to an exemption: {undoing[0]}", old, new)


def _attribute_lines(side: Workspace, path: str) -> list[str]:
    """With macros spelt out."""

    def rows(name: str) -> Iterator[list[str]]:
        return filter(None, map(str.split, decode(side.files.read(name) or b"").split("\n")))

    macros = {name.removeprefix("[attr]"): rest for name, *rest in rows(".gitattributes") if "[attr]" in name}
    lines = (
        " ".join([glob, *(word for each in rest for word in macros.get(each, [each]))])
        for glob, *rest in rows(path)
    )
    return [line for line in lines if _ATTRIBUTE.search(line.partition(" ")[2]) and not line.startswith("#")]


def _sound(load: Callable[[Workspace], T], after: Workspace) -> T:
    """Councils read the trusted side's copy, so nothing else would open the change's own."""
    try:
        return load(after)
    except IncompleteError:
        raise
    except HarnessError as error:
        cause = f"Once merged, this would stop the gate for later changes: {error.cause}"
        raise BrokenStandard(cause, error.remedy, error.path) from error


def _or_nothing(load: Callable[[S], T], side: S) -> T | None:
    try:
        return load(side)
    except IncompleteError:
        raise  # A parent that is out of reach is no empty policy.
    except HarnessError:
        return None
