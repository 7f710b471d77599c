"""Which commit a change is measured from: what is owed, and what this run reads."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import dropwhile
from typing import Protocol, TypeVar

from harnessctl.ledger.passes import Occasion, Pass, Passes
from harnessctl.records.errors import HarnessError
from harnessctl.workspace.git.repository import FETCH_DEPTHS, SHALLOW_REMEDY, NoHistory

T = TypeVar("T")
# Commits with their trees, newest first.
Ancestry = list[tuple[str, str]]


class NoChange(HarnessError):
    """There is nothing between a base and the head to judge."""


class NoBase(NoChange):
    """Nothing says where the change began."""


class Commits(Protocol):
    @property
    def empty_tree(self) -> str: ...

    @property
    def is_shallow(self) -> bool: ...

    def merge_base(self, a: str, b: str) -> str | None: ...

    def ancestry(self, commit: str, limit: int) -> Ancestry: ...

    def fetch(self, *commits: str, depth: int = ...) -> bool: ...

    def deepen(self, commit: str, other: str) -> None: ...


@dataclass(frozen=True, kw_only=True)
class Place:
    """The judged content among the commits. Every field is an object id, never a name."""

    head: str | None
    tree: str
    # Where it left the branch that it is for.
    fork: str | None = None
    # From `--base`.
    asked: str | None = None
    staged: bool = False
    # It is the default branch itself, or a tag.
    is_landed: bool = False
    on_tag: bool = False
    # The base of landed content while nothing has passed.
    before: str | None = None
    may_fetch: bool = False


@dataclass(frozen=True)
class Range:
    base: str
    # What a gate demands. `--base` cannot move it.
    required: str
    tree: str
    # It reads all that is required.
    complete: bool
    # A pass would answer for the whole default branch.
    covers_landed: bool = False
    # It starts at content that has passed or is from before the gate, so an empty change is a revert.
    may_be_empty: bool = False
    # The default branch has had no pass yet, so what is required starts at the gate's start or before it.
    before_any_pass: bool = False
    # For landed content: blockers found since this day may be anywhere in it.
    checked_until: str | None = None

    @property
    def earliest(self) -> str:
        return self.base if self.complete else self.required


class Bases:
    def __init__(self, commits: Commits, place: Place, passes: Passes, owed_since: str | None = None) -> None:
        self._commits, self._place, self._passes, self._owed_since = commits, place, passes, owed_since

    def range(
        self, recorded: Sequence[str] = (), *, is_release: bool = False, asked: str | None = None
    ) -> Range:
        """`recorded` is where an epic's work began. `asked` stands in for `--base`."""
        place = replace(self._place, asked=self._recorded(asked)) if asked else self._place
        if place.staged or place.head is None:
            start = place.head or self._commits.empty_tree
            return Range(place.asked or start, start, place.tree, complete=not place.staged)
        owed = [*map(self._recorded, recorded), *filter(None, [place.fork])]
        covers_landed = place.is_landed and (is_release or not owed)
        # A tag or a release does not judge all that the default branch's own job does.
        occasions: list[Occasion] = ["branch", "release", "tag"] if is_release or place.on_tag else ["branch"]
        last = self.last_pass(*occasions) if place.is_landed and (is_release or not recorded) else None
        passed = self.joined(last.commit) if last and covers_landed else None
        if covers_landed:
            owed += filter(None, [passed or self.start(), self._owed_since])
        # The first recorded run may have been on a branch that was stacked on unreviewed work.
        is_first = covers_landed and not (passed or place.on_tag) and self.start() is not None
        owed += filter(None, [place.before] if is_first else [])
        if not owed and not (first := place.asked or place.before):
            remedy = SHALLOW_REMEDY if self._commits.is_shallow else "Name one with `--base REF`."
            raise NoBase("No base was given and there is no default branch such as main", remedy)
        required = self._oldest(*owed or [str(first)])
        base = place.asked or required
        complete = self._oldest(base, required) == base
        return Range(
            base,
            required,
            place.tree,
            complete,
            covers_landed=covers_landed and complete,
            may_be_empty=passed == base or (is_first and base == self.start() != place.head),
            before_any_pass=is_first,
            checked_until=(last.day if last else self._passes.started_at) if place.is_landed else None,
        )

    def last_pass(self, *occasions: Occasion) -> Pass | None:
        """The nearest earlier content that has passed. Its own is left out, so that it replays."""
        if self._passes.start is None:
            return None

        def passed(ancestry: Ancestry) -> Pass | None:
            earlier = list(dropwhile(lambda each: each[1] == self._place.tree, ancestry))
            return self._passes.last_passed(earlier, occasions)

        # Without it, more is owed.
        with suppress(NoHistory):
            return self.nearest(str(self._place.head), passed)
        return None

    def nearest(self, commit: str, choose: Callable[[Ancestry], T | None]) -> T | None:
        """Shows `choose` ever more of the commit's history, until it finds one."""
        commits = self._commits
        for depth in FETCH_DEPTHS:
            is_cut = self._place.may_fetch and commits.is_shallow and not commits.fetch(commit, depth=depth)
            if found := choose(ancestry := commits.ancestry(commit, depth)):
                return found
            if is_cut:
                raise NoHistory(commit)
            if len(ancestry) < depth and not (self._place.may_fetch and commits.is_shallow):
                break
        return None

    def own_work(self) -> str:
        """Where the work that a laptop answers for began. On a default branch, that is its last pass."""
        place = self._place
        if place.is_landed and not (place.asked or place.fork):
            return self.range().required
        return place.asked or place.fork or place.head or self._commits.empty_tree

    def passed_or_start(self, occasion: Occasion) -> str | None:
        return last.commit if (last := self.last_pass(occasion)) else self.start()

    def last_release(self) -> str:
        return self.passed_or_start("tag") or self.range().required

    def start(self) -> str | None:
        start = self._passes.start
        # If history was rewritten, nothing shows what came before the gate.
        return start and (self.joined(start) or self._commits.empty_tree)

    def _recorded(self, commit: str) -> str:
        if joined := self.joined(commit):
            return joined
        cause = f"The base {commit[:12]}, recorded for the epic, is not in the change's history"
        usual = "Fetch it, or correct `base_commit` in the epic's state.json."
        raise HarnessError(cause, SHALLOW_REMEDY if self._commits.is_shallow else usual)

    def joined(self, commit: str) -> str | None:
        """The last of its history that the judged content has too."""
        if commit == self._commits.empty_tree:
            return commit
        if self._place.may_fetch:
            self._commits.deepen(str(self._place.head), commit)
        return self._commits.merge_base(commit, str(self._place.head))

    def builds_on(self, commit: str) -> bool:
        return self.joined(commit) == commit

    def _oldest(self, first: str, *others: str) -> str:
        for other in others:
            first = self._commits.merge_base(first, other) or self._commits.empty_tree
        return first
