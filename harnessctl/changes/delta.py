"""Which paths differ between two trees. No file is opened."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from harnessctl.workspace.git.names import name_from_git, records
from harnessctl.workspace.git.repository import Entry, TreeFiles
from harnessctl.workspace.own_files import is_harness_data

Kind = Literal["added", "modified", "deleted", "renamed", "mode"]

# Past this many candidates git pairs only identical files, and the rest are read whole.
_RENAME_CANDIDATES = 1000


@dataclass(frozen=True)
class Delta:
    """One changed path. `old_path` is set for a rename alone."""

    path: str
    old_path: str | None
    old: Entry | None
    new: Entry | None

    @property
    def kind(self) -> Kind:
        if self.old is None:
            return "added"
        if self.new is None:
            return "deleted"
        if self.old_path:
            return "renamed"
        return "mode" if self.old.blob == self.new.blob else "modified"

    @property
    def new_blob(self) -> str | None:
        return self.new.blob if self.new else None

    def halves(self) -> list["Delta"]:
        """A rename as a deletion and an addition; anything else as it is."""
        if self.old_path is None:
            return [self]
        return [Delta(self.old_path, None, self.old, None), Delta(self.path, None, None, self.new)]


def paths_in(deltas: Iterable[Delta]) -> list[str]:
    """With both names of a renamed file."""
    return [half.path for delta in deltas for half in delta.halves()]


def deltas_between(base: str, tree: TreeFiles) -> list[Delta]:
    options = [
        "-r",
        "-z",
        "--raw",
        "--no-abbrev",
        "--ignore-submodules=none",
        "-M",
        f"-l{_RENAME_CANDIDATES}",
    ]
    fields = iter(records(tree.repository.run("diff-tree", *options, base, tree.id, "--")))
    deltas = []
    for about in fields:
        old_mode, new_mode, old_blob, new_blob, status = about[1:].decode().split()
        old_path = name_from_git(next(fields)) if status.startswith("R") else None
        old = None if status == "A" else Entry(old_mode, old_blob)
        new = None if status == "D" else Entry(new_mode, new_blob)
        delta = Delta(name_from_git(next(fields)), old_path, old, new)
        # Source moved into the bookkeeping is a deletion to review, and the reverse is new source.
        crosses = old_path and (is_harness_data(old_path) or is_harness_data(delta.path))
        deltas += delta.halves() if crosses else [delta]
    return sorted(deltas, key=lambda delta: delta.path)
