"""What `setup` leaves behind, kept until the dependencies change."""

import os
import posixpath
import re
import shutil
import tarfile
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path

from harnessctl.changes.file_kinds import is_lock_file
from harnessctl.proof.archives import disk_name
from harnessctl.proof.sandbox import PACKAGES, TREE, Mount
from harnessctl.workspace.git.repository import TreeFiles
from harnessctl.workspace.writing import locked

BUILT = "/sandbox/built.tar"
# These are large, and are shared read-only. Whatever else `setup` makes is copied into each run.
_SHARED = (".venv", "venv", "node_modules", "vendor")
_MANIFEST = re.compile(
    r"pyproject\.toml|setup\.(py|cfg)|Pipfile|package\.json|go\.(mod|sum|work)|Cargo\.toml|Gemfile"
    r"|composer\.json|pom\.xml|.*\.gradle(\.kts)?|\.(python|node|tool)-versions?|rust-toolchain.*"
)
_REQUIREMENTS = re.compile(r"(^|/)[^/]*(requirements|constraints).*\.(txt|in)$")
_KEPT = 3


def dependency_files(tree: TreeFiles, setup: Sequence[str], project: str) -> dict[str, str]:
    """By blob: the manifests, the lock files and any file that `setup` names."""
    named = {posixpath.normpath(posixpath.join(project, part)) for word in setup for part in word.split()}
    return {
        path: entry.blob
        for path, entry in tree.entries.items()
        if path in named
        or is_lock_file(path)
        or _MANIFEST.fullmatch(posixpath.basename(path))
        or _REQUIREMENTS.search(path)
    }


def installed(folder: Path, tree: TreeFiles, setup: Callable[[list[Mount]], None]) -> list[Mount]:
    """The mounts that give a run what `setup` made. It is called only if `folder` does not hold that yet."""
    built, files, packages = folder / "built.tar", folder / "tree", folder / "packages"
    with locked(folder):
        if not built.exists():
            shutil.rmtree(folder, ignore_errors=True)
            for empty in (files, packages):
                empty.mkdir(parents=True, exist_ok=True)
            setup([Mount(files, TREE, writable=True), Mount(packages, PACKAGES, writable=True)])
            _keep_what_is_new(files, {disk_name(path) for path in tree.entries}, built)
        os.utime(folder)
    _drop_old(folder.parent)
    shared = []
    for parent, folders, _ in os.walk(files):
        shared += [Path(parent, name) for name in folders if name in _SHARED]
        folders[:] = [name for name in folders if name not in _SHARED]
    mounts = (Mount(path, f"{TREE}/{path.relative_to(files)}") for path in sorted(shared))
    return [Mount(built, BUILT), Mount(packages, PACKAGES), *mounts]


def _keep_what_is_new(top: Path, tracked: Collection[str], built: Path) -> None:
    """Leaves only the shared folders in `top`. No copy of the trusted source may reach a run."""
    holding_source = {str(parent) for path in tracked for parent in Path(path).parents}
    unfinished = built.with_suffix(".part")

    def sort_out(folder: Path, archive: tarfile.TarFile) -> None:
        for path in sorted(folder.iterdir()):
            name = str(path.relative_to(top))
            if path.is_symlink() or not path.is_dir():
                if name not in tracked:
                    archive.add(path, name)
                path.unlink()
            elif path.name not in _SHARED or name in holding_source:
                sort_out(path, archive)
                with suppress(OSError):
                    path.rmdir()

    with tarfile.open(unfinished, "w", format=tarfile.GNU_FORMAT) as archive:
        sort_out(top, archive)
    unfinished.replace(built)


def _drop_old(cache: Path) -> None:
    with suppress(OSError):
        folders = sorted(filter(Path.is_dir, cache.iterdir()), key=lambda path: -path.stat().st_mtime)
        for folder in folders[_KEPT:]:
            (folder / "built.tar").unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
