"""The change that acceptance, release and `review` judge: from a base to the work tree or a commit."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING

from harnessctl.dossier.base import SHALLOW_REMEDY, Base, BaseFinder
from harnessctl.dossier.delta import Delta, deltas_between
from harnessctl.records.base import fingerprint
from harnessctl.records.errors import HarnessError
from harnessctl.records.votes import FileCoverage
from harnessctl.workspace.git import Repository, TreeFiles
from harnessctl.workspace.own_files import is_harness_data
from harnessctl.workspace.policy import Policy
from harnessctl.workspace.root import Workspace
from harnessctl.workspace.snapshot import snapshot, untracked

if TYPE_CHECKING:
    from harnessctl.dossier.reading import Reading

UNTRACKED = "it is untracked, so it was not sent; run `git add -N` on it, ignore it, or pass `--head HEAD`"


class NoChange(HarnessError):
    """There is nothing between the base and the head to judge."""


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
    exclude: Sequence[str] = ()
    # What git does not track: files that count as unread, files named in flags, and harnessctl's own.
    untracked: list[str] = field(default_factory=list)
    named_in_flags: Sequence[str] = ()
    own_untracked: Collection[str] = ()

    @cached_property
    def files(self) -> list[ChangedFile]:
        # Not a method: a cycle would keep git's processes running until the next collection.
        read = cache(partial(_read, self.deltas, self.base_tree, self.exclude, self.own_untracked))
        return [ChangedFile(delta.path, delta.old_path, delta.old, delta.new, read) for delta in self.deltas]

    @property
    def readable(self) -> list[ChangedFile]:
        return [file for file in self.files if not file.excluded and not file.unread]

    @property
    def changed_lines(self) -> int:
        """Lines added and removed in the files that a model reads."""
        return sum(len(file.added) + len(file.removed) for file in self.readable)

    def coverage(self) -> list[FileCoverage]:
        listed = [
            FileCoverage(
                path=file.path,
                status="excluded" if file.excluded else "unread" if file.unread else "reviewed",
                rule=file.excluded or file.unread,
                blob=file.new_blob,
            )
            for file in self.files
        ]
        listed += [FileCoverage(path=path, status="unread", rule=UNTRACKED) for path in self.untracked]
        listed += [
            FileCoverage(path=path, status="excluded", rule="named-in-flag") for path in self.named_in_flags
        ]
        return listed

    def blobs(self) -> dict[str, str | None]:
        """What each changed path now holds, less bookkeeping. A deleted or renamed one holds None."""
        paths = (half.path for delta in self.deltas for half in delta.halves())
        return {path: self.tree.blob_id(path) for path in paths if not is_harness_data(path)}

    def identity(self) -> str:
        """The same for the same edits to the same files, committed or not. It opens no file."""
        halves = [half for delta in self.deltas for half in delta.halves() if not is_harness_data(half.path)]
        halves.sort(key=lambda half: half.path)
        return fingerprint([(half.path, half.old, half.new) for half in halves], self.untracked)


def _read(
    deltas: Sequence[Delta], base: TreeFiles, exclude: Sequence[str], unsent: Collection[str]
) -> dict[str, "Reading"]:
    from harnessctl.dossier.reading import read_files

    readings = read_files(deltas, base, exclude, unsent)
    return {delta.path: reading for delta, reading in zip(deltas, readings, strict=True)}


def load_change(
    workspace: Workspace,
    policy: Policy,
    *,
    base: str | None = None,
    head: str | None = None,
    staged: bool = False,
    recorded_base: str | None = None,
    exempt: Collection[str] = (),
    exact_base: bool = False,
) -> Change:
    """`exempt` names files or folders, given in flags, that may be untracked."""
    if not workspace.in_git:
        raise HarnessError("There is no git repository here, so no change to review", "Run `git init`.")
    if staged and head is not None:
        raise HarnessError("`--staged` and `--head` name different content", "Pass only one of them.")
    if head is None:
        tree = snapshot(workspace, staged=staged)
        repository, tip = tree.repository, tree.repository.head
    else:
        repository = Repository(workspace.root)
        if (tip := repository.commit(head)) is None:
            remedy = SHALLOW_REMEDY if repository.is_shallow else "Check the name, or fetch it first."
            raise HarnessError(f"The head {head} is not a commit in this repository", remedy)
        tree = repository.tree(tip)

    loose = untracked(workspace) if head is None and not staged else []
    own = {path for path in loose if path.startswith(f"{workspace.harness}/") or is_harness_data(path)}
    named = {path for path in loose if any(f"{path}/".startswith(f"{name.rstrip('/')}/") for name in exempt)}
    unread = [path for path in loose if path not in own and path not in named]

    finder = BaseFinder(repository, tip, work_tree=head is None)
    candidates: Iterable[Base]
    if base is not None:
        candidates = [finder.named(base, exact=exact_base)]
    else:
        candidates = [finder.head()] if staged else finder.defaults(recorded_base)
    for start in candidates:
        deltas = deltas_between(start.commit, tree)
        if any(not is_harness_data(delta.path) and delta.path not in own for delta in deltas):
            break
    else:
        if not unread:
            what = head or ("the index" if staged else "the work tree")
            remedy = SHALLOW_REMEDY if repository.is_shallow else "Name an earlier commit with `--base REF`."
            raise NoChange(f"There is no change to review between the base {start} and {what}", remedy)
    base_tree = repository.tree(start.commit)
    return Change(
        start.commit, tip, base_tree, tree, deltas, policy.exclude, unread, sorted(named - own), own
    )
