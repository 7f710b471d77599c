"""Which commit a change is measured from."""

from collections.abc import Iterator
from typing import NamedTuple

from harnessctl.records.errors import HarnessError
from harnessctl.workspace.git import Repository

SHALLOW_REMEDY = (
    "This clone is shallow: run `git fetch --unshallow`, "
    "or set `fetch-depth: 0` (GitHub) or `GIT_DEPTH: 0` (GitLab)."
)


class Base(NamedTuple):
    commit: str
    name: str

    def __str__(self) -> str:
        short = self.commit[:12]
        return self.name if short in self.name else f"{self.name} ({short})"


class BaseFinder:
    """Finds bases for `tip`, which is None before the first commit."""

    def __init__(self, repository: Repository, tip: str | None, *, work_tree: bool) -> None:
        self._repository = repository
        self._tip = tip
        # In the middle of a merge the work tree already holds the other side's commits.
        merging = repository.commit("MERGE_HEAD") if work_tree else None
        self._merging = [merging] if merging else []

    def head(self) -> Base:
        if self._tip is None:
            return Base(self._repository.empty_tree, "the empty repository")
        return Base(self._tip, "HEAD")

    def named(self, ref: str, name: str | None = None, *, exact: bool = False) -> Base:
        name = name or ref
        commit = self._repository.commit(ref)
        if commit is None:
            if ref == self._repository.empty_tree:  # What a run before the first commit recorded.
                return Base(ref, name)
            raise self._unreachable(f"The base {name} is not a commit in this repository")
        if exact or (commit == self._tip and not self._merging):
            return Base(commit, name)
        fork = self._tip and self._repository.merge_base(commit, self._tip, *self._merging)
        if not fork:
            raise self._unreachable(f"The base {name} has no history in common with the change")
        return Base(fork, name)

    def defaults(self, recorded: str | None) -> Iterator[Base]:
        """The bases to try when none is named; the first that shows a change is the one."""
        default = self._repository.default_branch() if self._tip else None
        if self._tip is None:
            yield self.head()
        elif default is None and not recorded:
            raise self._unreachable("No base was given and there is no default branch such as main")
        elif default and not (recorded and self._is_on(default)):
            yield self.named(default, default.split("/", 2)[2])
        if recorded and self._tip:
            yield self.named(recorded, f"{recorded[:12]} (recorded for the epic)")

    def _is_on(self, default: str) -> bool:
        branch = default.split("/", 3 if default.startswith("refs/remotes/") else 2)[-1]
        return self._repository.branch == branch and self._repository.head == self._tip

    def _unreachable(self, cause: str) -> HarnessError:
        usual = "Fetch it, or name another with `--base REF`."
        return HarnessError(cause, SHALLOW_REMEDY if self._repository.is_shallow else usual)
