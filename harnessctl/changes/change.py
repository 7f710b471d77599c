"""The change that acceptance, release and `review` judge: from a base to the work tree or a commit."""

from collections.abc import Callable, Collection, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING

from harnessctl.changes.delta import Delta
from harnessctl.changes.exemptions import Exemptions
from harnessctl.records.base import fingerprint
from harnessctl.records.votes import FileCoverage
from harnessctl.workspace.git.repository import TreeFiles
from harnessctl.workspace.own_files import is_harness_data

if TYPE_CHECKING:
    from harnessctl.changes.reading import Reading

UNTRACKED = "git does not have it as it is on disk, so it was not sent"
READ_BEFORE = "read in an earlier review"


@dataclass(frozen=True)
class ChangedFile(Delta):
    """Its names, kind and blobs are free; asking for anything else opens all the change's files, once."""

    _readings: Callable[[], dict[str, "Reading"]] = field(repr=False, compare=False)

    @property
    def _reading(self) -> "Reading":
        return self._readings()[self.path]

    @property
    def excluded(self) -> str | None:
        return self._reading.excluded

    @property
    def unread(self) -> str | None:
        return self._reading.unread

    @property
    def is_too_large_to_compare(self) -> bool:
        return self._reading.is_too_large_to_compare

    @property
    def newly_wide(self) -> str | None:
        return self._reading.newly_wide

    @property
    def patch(self) -> str:
        r"""Hunks with enclosing functions, each after a bare `@@`. A `\` line notes a mode or the like."""
        return self._reading.patch.text

    @property
    def added(self) -> list[tuple[int, str]]:
        return self._reading.patch.added

    @property
    def removed(self) -> list[tuple[int, str]]:
        return self._reading.patch.removed

    @property
    def hunks(self) -> list[tuple[int, int]]:
        """The first and last new line of each hunk of a plain diff: where a forge accepts comments."""
        return self._reading.patch.hunks


@dataclass(eq=False)
class Change:
    base: str
    # The commit reviewed, or the one under the work tree; None before the first commit.
    head: str | None
    base_tree: TreeFiles
    tree: TreeFiles
    deltas: Sequence[Delta]
    exemptions: Exemptions
    # The branch that it is merged into, where the change left it. An epic's change can start earlier.
    merged: TreeFiles | None = None
    # What git does not track: files that count as unread, files named in flags, and harnessctl's own.
    untracked: list[str] = field(default_factory=list)
    named_in_flags: Sequence[str] = ()
    own_untracked: Collection[str] = ()
    # Files whose edits have been read and passed, and are not shown again.
    read_before: frozenset[str] = frozenset()

    @cached_property
    def files(self) -> list[ChangedFile]:
        # Not a method: a cycle would keep git's processes running until the next collection.
        read = cache(partial(_read, self.deltas, self.base_tree, self.exemptions, self.own_untracked))
        return [ChangedFile(delta.path, delta.old_path, delta.old, delta.new, read) for delta in self.deltas]

    def without(self, read_before: Collection[str]) -> "Change":
        """It shares the files that have been opened."""
        narrower = copy(self)
        narrower.files, narrower.read_before = self.files, frozenset(read_before)
        return narrower

    @property
    def readable(self) -> list[ChangedFile]:
        return [
            file for file in self.files if not (file.excluded or file.unread or file.path in self.read_before)
        ]

    @property
    def is_empty(self) -> bool:
        """Bookkeeping alone is no work."""
        return not self.untracked and self.edits().keys() <= set(self.own_untracked)

    @property
    def changed_lines(self) -> int:
        """Lines added and removed in the files that a model reads."""
        return sum(len(file.added) + len(file.removed) for file in self.readable)

    def coverage(self) -> list[FileCoverage]:
        listed = [self._coverage(file) for file in self.files]
        listed += [FileCoverage(path=path, status="unread", rule=UNTRACKED) for path in self.untracked]
        listed += [
            FileCoverage(path=path, status="excluded", rule="named-in-flag") for path in self.named_in_flags
        ]
        return listed

    def _coverage(self, file: ChangedFile) -> FileCoverage:
        covered = partial(FileCoverage, path=file.path, blob=file.new_blob)
        if file.excluded:
            return covered(status="excluded", rule=file.excluded)
        if file.path in self.read_before:
            return covered(status="reviewed", rule=READ_BEFORE)
        return covered(status="unread" if file.unread else "reviewed", rule=file.unread)

    def edits(self) -> dict[str, tuple[str, str]]:
        """The mode and blob of each path before and after, less bookkeeping. A rename is two paths."""
        halves = (half for delta in self.deltas for half in delta.halves() if not is_harness_data(half.path))
        return {half.path: (" ".join(half.old or ()), " ".join(half.new or ())) for half in halves}

    def blobs(self) -> dict[str, str | None]:
        """What each changed path now holds. A deleted or renamed one holds None."""
        return {path: self.tree.object_id(path) for path in self.edits()}

    def is_merged(self, path: str) -> bool:
        return self.merged is not None and self.merged.entries.get(path) == self.tree.entries.get(path)

    def identity(self) -> str:
        """The same for the same edits to the same files, committed or not. It opens no file."""
        halves = [half for delta in self.deltas for half in delta.halves() if not is_harness_data(half.path)]
        halves.sort(key=lambda half: half.path)
        return fingerprint([(half.path, half.old, half.new) for half in halves], self.untracked)


def _read(
    deltas: Sequence[Delta], base: TreeFiles, exemptions: Exemptions, unsent: Collection[str]
) -> dict[str, "Reading"]:
    from harnessctl.changes.reading import read_files

    readings = read_files(deltas, base, exemptions, unsent)
    return {delta.path: reading for delta, reading in zip(deltas, readings, strict=True)}
