"""The change that a council judges, and which of its files the seats still have to read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from harnessctl.changes.change import Change
from harnessctl.changes.exemptions import exclude_line, matching
from harnessctl.ledger.entries import Judged
from harnessctl.records.councils import Council
from harnessctl.records.documents import Document
from harnessctl.records.errors import HarnessError
from harnessctl.records.text import first_few, one_line
from harnessctl.records.votes import Problem
from harnessctl.scope.base import NoChange, Range
from harnessctl.scope.model import Scope
from harnessctl.scope.seats import stated_risk, trusted_state
from harnessctl.workspace.git.names import name_for_git
from harnessctl.workspace.git.repository import SHALLOW_REMEDY, TreeFiles
from harnessctl.workspace.names import COMMIT_ID
from harnessctl.workspace.policy.parent import POLICY_FILE
from harnessctl.workspace.state import load_state

# Up to this many files, an epic whose work has all passed in other reviews is still shown whole.
_SMALL_EPIC = 50


@dataclass(frozen=True)
class Measured:
    range: Range
    change: Change
    # The change from the required base, where `--base` is later.
    required: Change

    @property
    def left_out(self) -> frozenset[str]:
        return frozenset(self.required.edits().keys() - self.change.edits().keys())


def measure(
    scope: Scope,
    council: Council,
    epic_id: str | None,
    runs: Sequence[Judged],
    documents: Sequence[Document],
    reports: Sequence[str],
    base: str | None,
    *,
    needed: bool,
) -> Measured | None:
    """`base` stands in for `--base`. None if there is no change and none is `needed`."""
    if not (needed or scope.local.in_git):
        return None
    try:
        began = _recorded_bases(scope, epic_id, runs) if epic_id else _pushed_failure(scope, runs)
        span = scope.bases.range(began, is_release=council.type == "release_council", asked=base)
    except NoChange:
        if needed:
            raise
        return None
    change = _with_untracked(scope, scope.change(span.base, reports), documents)
    if change.is_empty and not span.may_be_empty and epic_id and not needed:
        return None
    if change.is_empty and not span.may_be_empty and needed:
        remedy = (
            SHALLOW_REMEDY
            if change.tree.repository.is_shallow
            else "Name an earlier commit with `--base REF`."
        )
        raise NoChange(
            f"There is no change to review since the base {scope.position.name_of(span.base)}", remedy
        )
    is_whole = span.complete or span.base == span.required
    return Measured(span, change, change if is_whole else scope.change(span.required, reports))


def already_passed(scope: Scope, council: Council, epic_id: str | None, measured: Measured) -> frozenset[str]:
    """A branch's own files are always read, since what they rely on may have changed."""
    change, is_release = measured.change, council.type == "release_council"
    span, place = measured.range, scope.position.place
    has_pushed_work = place.is_landed and place.fork not in (None, span.required)
    if scope.fresh or not (epic_id or span.covers_landed or has_pushed_work):
        return frozenset()
    edits = change.edits()
    passed = scope.passes.passed_edits(edits, stated_risk(scope, epic_id))
    for rule in scope.policy.risk:
        risky = {path: edits[path] for path in matching(rule.paths, list(passed), also_from=scope.project)}
        passed -= risky.keys() - scope.passes.passed_edits(risky, rule.level)
    paths = {delta.path for delta in change.deltas if all(half.path in passed for half in delta.halves())}
    return frozenset(
        filter(change.is_merged, paths) if epic_id and change.merged and not is_release else paths
    )


def spared(passed: frozenset[str], council: Council, epic_id: str | None, change: Change) -> frozenset[str]:
    """Those of the files that have passed which the seats are not shown."""
    is_small = epic_id and council.type != "release_council" and len(passed) <= _SMALL_EPIC
    return frozenset() if passed and is_small and not change.without(passed).readable else passed


def unreadable_in(change: Change, scope: Scope) -> list[Problem]:
    return list(_unreadable(change, scope.trusted.path(POLICY_FILE)))


def _unreadable(change: Change, policy: str) -> Iterator[Problem]:
    if paths := change.untracked:
        yield Problem(
            kind="unread",
            cause=f"Git does not have {_some(paths)} as on disk, so that was not sent",
            remedy="Run `git add -N` on what belongs to the work and ignore the rest, or pass `--head HEAD`.",
        )
    if files := [file for file in change.files if file.unread and file.path not in change.read_before]:
        paths = [file.path for file in files]
        yield Problem(
            kind="unread",
            cause=f"No reviewer can read {_some(paths)}" + f": {files[0].unread}" * (len(files) == 1),
            remedy=f"Take it out of the change. If it needs no review, put `{exclude_line(paths)}` "
            f"in {policy}, and merge that first or, on a laptop, run `harnessctl approve`.",
        )


def _some(paths: Sequence[str]) -> str:
    return one_line(first_few(paths, count=3))


def _recorded_bases(scope: Scope, epic_id: str, runs: Sequence[Judged]) -> list[str]:
    """Where the epic's work began. A state file can be edited, so the ledger is asked too."""
    states = (trusted_state(scope, epic_id), load_state(scope.content, epic_id))
    stated = next((state.base_commit for state in states if state.base_commit), None)
    if stated and not COMMIT_ID.fullmatch(stated):
        raise HarnessError(
            f"The `base_commit` of {epic_id} is not a commit's full id", "Correct its state.json."
        )
    first = next((run.began for run in runs if run.began), None)
    # With no stated base an epic is as long as its branch, until that has been merged.
    if not (stated or scope.position.place.is_landed) or not (first and scope.bases.joined(first)):
        first = None
    return list(dict.fromkeys(filter(None, (stated, first))))


def _pushed_failure(scope: Scope, runs: Sequence[Judged]) -> list[str]:
    """A laptop's default branch is measured from what is pushed, but pushing a failure does not pass it."""
    place = scope.position.place
    # The hooks hold an agent to its own commits alone.
    if not (place.is_landed and place.fork) or scope.in_hook:
        return []

    def has_a_say(run: Judged) -> bool:
        return run.is_round if run.passed else run.code_at is not None and scope.bases.builds_on(run.code_at)

    last = next((run for run in reversed(runs) if run.base and run.complete and has_a_say(run)), None)
    if not (last and last.base):
        return []
    # Until a fix that has passed is pushed, the same base lets that replay.
    is_owed = not last.passed or (last.head == place.head != place.fork and scope.bases.builds_on(last.base))
    return [last.base] if is_owed and scope.deltas(last.base, scope.position.tree) else []


def _with_untracked(scope: Scope, change: Change, documents: Sequence[Document]) -> Change:
    """The change as it will be once the epic's own documents are committed. They are read either way."""
    paths = {document.path for document in documents}.intersection(change.untracked)
    if not paths:
        return change
    repository = change.tree.repository
    with repository.scratch_index() as index:
        index.run("read-tree", change.tree.id)
        index.run(
            "update-index", "--add", "-z", "--stdin", stdin=b"\0".join(map(name_for_git, paths)) + b"\0"
        )
        tree = TreeFiles(repository, index.run("write-tree").decode().strip())
    unread = [path for path in change.untracked if path not in paths]
    return replace(change, tree=tree, deltas=scope.deltas(change.base, tree), untracked=unread)
