"""The ledger of one machine: a repository of its own in the state folder, which no checkout touches."""

from pathlib import Path

from harnessctl.ledger.git_store import BRANCH, REF, GitStore, bare_repository, drop_stale_locks
from harnessctl.ledger.store import Lines
from harnessctl.workspace.git.repository import Objects
from harnessctl.workspace.root import LEDGER_SEEN, Workspace
from harnessctl.workspace.writing import locked

_PERSON = "by-a-person"
_PACK_EVERY_BYTES = 1024 * 1024


class LocalStore(GitStore):
    def __init__(self, state_dir: Path, *, by_a_person: bool = False) -> None:
        self._folder, self._by_a_person = state_dir / "ledger.git", by_a_person
        git = Objects(Path(state_dir.anchor), {"GIT_DIR": str(self._folder)})
        super().__init__(git, (REF,), state_dir / LEDGER_SEEN, f"The ledger in {self._folder}")

    def _find_tip(self) -> str | None:
        return super()._find_tip() if (self._folder / "HEAD").is_file() else None

    @property
    def is_a_persons(self) -> bool:
        """Whether anything but a CI job has written to it."""
        return (self._folder / _PERSON).exists()

    def require_writable(self) -> None:
        with locked(self._folder):
            bare_repository(self._folder)

    def append(self, lines: Lines) -> None:
        with locked(self._folder):
            bare_repository(self._folder)
            drop_stale_locks(self._folder)
            if self._by_a_person:
                (self._folder / _PERSON).touch()
            self.refresh()
            before = self.size()
            self._remember(*self._commit(lines, REF))
            if before // _PACK_EVERY_BYTES != self.size() // _PACK_EVERY_BYTES:
                self._git.run("repack", "--quiet", "-d", ok=range(256))


def fetched_copy(workspace: Workspace, remote: str) -> GitStore:
    """The shared ledger as the user's own `git fetch` last left it."""
    refs = (f"refs/remotes/{remote}/{BRANCH}", REF)
    return GitStore(
        workspace.repository, refs, workspace.state_dir / "fetched-seen.json", "The shared ledger"
    )
