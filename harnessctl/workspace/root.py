"""Finding the repository and its `.harness/` folder, without running git."""

import os
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from harnessctl.records.base import fingerprint
from harnessctl.records.errors import HarnessError
from harnessctl.workspace.files import DiskFiles, Files
from harnessctl.workspace.git.folders import git_common_dir, git_top, own_git_dir
from harnessctl.workspace.names import is_inside
from harnessctl.workspace.writing import locked

if TYPE_CHECKING:
    from harnessctl.workspace.git.repository import Repository

HARNESS_FOLDER = ".harness"
# In the state folder. It is written whenever the local ledger grows.
LEDGER_SEEN = "ledger-seen.json"


@dataclass(frozen=True)
class Workspace:
    root: Path
    harness: str
    files: Files
    in_git: bool
    state_dir: Path

    @property
    def repository(self) -> "Repository":
        from harnessctl.workspace.git.repository import repository_at

        return repository_at(self.root)

    @property
    def is_sparse(self) -> bool:
        """Whether git leaves some tracked files off the disk."""
        if not (self.in_git and (own_git_dir(self.root) / "info/sparse-checkout").exists()):
            return False
        return self.repository.run("config", "--bool", "core.sparseCheckout", ok=(0, 1)).strip() == b"true"

    def path(self, *parts: str) -> str:
        """A path below the harness folder, relative to the repository."""
        for part in parts:
            _require_inside(part)
        return str(PurePosixPath(self.harness, *parts))

    def disk(self, path: str) -> Path:
        """Where to write a path of the repository. A link could redirect the write, so none is followed."""
        _require_inside(path)
        target = self.root
        for part in PurePosixPath(path).parts:
            target /= part
            if target.is_symlink():
                link = target.relative_to(self.root).as_posix()
                cause = "This is a symbolic link, and harnessctl does not write through links"
                raise HarnessError(cause, "Replace it with a real file or folder.", link)
        return target

    def viewing(self, files: Files) -> "Workspace":
        return replace(self, files=files)

    def lock(self, name: str) -> AbstractContextManager[None]:
        return locked(self.state_dir / "locks" / fingerprint(str(self.root), self.harness, name)[:32])


def find_workspace(start: Path | str = ".", *, required: bool = True) -> Workspace:
    """The nearest `.harness/` at or above `start`, looking no higher than the top of the repository."""
    start = Path(start).resolve()
    top = git_top(start)
    for folder in (start, *start.parents):
        if (folder / HARNESS_FOLDER).is_dir():
            return workspace_at(folder)
        if folder == top:
            break
    if required:
        cause = "There is no .harness folder here or above"
        raise HarnessError(cause, "Run `harnessctl init`.", str(start)).until("init")
    return workspace_at(top or start)


def workspace_at(project: Path) -> Workspace:
    """The workspace whose harness folder is, or will be, directly in `project`."""
    project = project.resolve()
    top = git_top(project)
    root = top or project
    harness = (project / HARNESS_FOLDER).relative_to(root).as_posix()
    return Workspace(root, harness, DiskFiles(root), top is not None, _state_dir(root, top is not None))


def _require_inside(path: str) -> None:
    if not is_inside(path):
        raise HarnessError("This path leads out of its folder", "Use a relative path without `..`.", path)


def _state_dir(root: Path, in_git: bool) -> Path:
    if chosen := os.environ.get("HARNESS_STATE_DIR"):
        return Path(chosen).resolve()
    if in_git:
        return git_common_dir(root) / "harnessctl"
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "harnessctl" / fingerprint(str(root))[:16]
