"""The work tree as a git tree, so that committed and uncommitted content are judged alike."""

import hashlib
import os
import shutil
from pathlib import Path

from harnessctl.records.base import fingerprint
from harnessctl.records.errors import HarnessError
from harnessctl.workspace.git.names import name_for_git, name_from_git, records
from harnessctl.workspace.git.repository import SUBMODULE, Repository, ScratchIndex, TreeFiles
from harnessctl.workspace.own_files import is_harness_data
from harnessctl.workspace.root import Workspace

_MOST_UNTRACKED = 200


def snapshot(workspace: Workspace, *, staged: bool = False) -> TreeFiles:
    """The tracked work tree, or the index. It adds loose objects and changes nothing else."""
    repository = workspace.repository
    with repository.scratch_index() as index:
        if (real := _index_file(repository)).is_file():
            # Git compares the index's own time with its entries' to catch edits made in the same instant.
            shutil.copy2(real, index.path)
        if not staged:
            _add_work_tree(workspace, index)
        elif index.run("ls-files", "--unmerged"):
            raise HarnessError("The index has unresolved conflicts", "Resolve them and `git add` the files.")
        return TreeFiles(repository, index.run("write-tree").decode().strip())


def untracked(workspace: Workspace, tree: TreeFiles) -> list[str]:
    """What is on disk and not in the snapshot: files that git does not ignore, and edits in submodules."""
    repository = workspace.repository
    index = ScratchIndex(repository, _index_file(repository))
    listing = index.run("ls-files", "-z", "--others", "--exclude-standard")
    submodules = [path for path, entry in tree.entries.items() if entry.mode == SUBMODULE]
    if submodules:
        specs = (f":(literal){path}" for path in submodules)
        listing += index.run("diff-files", "-z", "--name-only", "--ignore-submodules=none", "--", *specs)
    return sorted(name_from_git(name).rstrip("/") for name in records(listing))


def untracked_versions(workspace: Workspace) -> dict[str, str]:
    """The blob that each file will be once it is added, by its path. Both are `hidden`."""
    if not workspace.in_git:
        return {}
    repository = workspace.repository
    listed = records(repository.run("ls-files", "-z", "--others", "--exclude-standard"))
    own = (name for name in listed if not is_harness_data(name_from_git(name)))
    names = [name for name in own if (workspace.root / os.fsdecode(name)).is_file()][:_MOST_UNTRACKED]
    # Git stops at a file that it cannot read, and the rest then count as untested.
    blobs = repository.run("hash-object", "--", *map(os.fsdecode, names), ok=(0, 128)) if names else b""
    pairs = zip(names, blobs.decode().split(), strict=False)
    return {hidden(name_from_git(name)): hidden(blob) for name, blob in pairs}


def hidden(name: str | None) -> str:
    """A receipt is committed, and an untracked file may be private."""
    return fingerprint(name)[:16]


def content_id(tree: TreeFiles, *, without: str | None = None) -> str:
    digest = hashlib.sha256()
    for path, entry in tree.entries.items():
        if not (is_harness_data(path) or (without and f"{path}/".startswith(f"{without}/"))):
            digest.update(f"{entry.mode} {entry.blob} {path}\0".encode())
    return digest.hexdigest()


def work_tree_content_id(workspace: Workspace) -> str | None:
    return content_id(snapshot(workspace)) if workspace.in_git else None


def _index_file(repository: Repository) -> Path:
    """During `git commit -a` a hook is told of another index; one of another repository is ignored."""
    if named := os.environ.get("GIT_INDEX_FILE"):
        path = repository.root / named
        if path.is_file() and (
            not (path.parent / "HEAD").exists() or path.parent.samefile(repository.git_dir)
        ):
            return path
    return repository.git_dir / "index"


def _add_work_tree(workspace: Workspace, index: ScratchIndex) -> None:
    # Git does not look at files with these marks, so an edit to one would go unseen.
    assumed, skipped = [], []
    for record in records(index.run("ls-files", "-z", "-v")):
        tag, name = record[:1], record[2:]
        if tag.islower():
            assumed.append(name)
        if tag in b"Ss" and os.path.lexists(workspace.root / os.fsdecode(name)):
            skipped.append(name)
    _update(index, "--no-assume-unchanged", assumed)
    _update(index, "--no-skip-worktree", skipped)
    index.run("add", "--update")

    # The standard applies whether or not it is tracked, so committing it must not change the content.
    standard = [
        workspace.path(name) for name in ("policy.toml", "waivers.json", ".gitignore", "rules", "briefs")
    ]
    specs = [f":(literal){os.fsdecode(name_for_git(path))}" for path in standard]
    found = records(index.run("ls-files", "-z", "--others", "--exclude-standard", "--", *specs))
    _update(
        index,
        "--add",
        [name for name in found if name.endswith((b".toml", b"/waivers.json", b".gitignore", b".md"))],
    )


def _update(index: ScratchIndex, option: str, names: list[bytes]) -> None:
    if names:
        index.run("update-index", option, "-z", "--stdin", stdin=b"\0".join(names) + b"\0")
