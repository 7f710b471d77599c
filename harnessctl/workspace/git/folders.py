"""Where a repository's work tree and git directory are, without running git."""

import os
from pathlib import Path


def git_top(start: Path) -> Path | None:
    for folder in (start, *start.parents):
        if (folder / ".git").is_file() or (folder / ".git" / "HEAD").exists():
            return folder
    return None


def own_git_dir(root: Path) -> Path:
    git_dir = root / ".git"
    # In a submodule or a linked work tree, `.git` is a file that points to the real folder.
    if git_dir.is_file():
        git_dir = root / os.fsdecode(git_dir.read_bytes()).removeprefix("gitdir:").strip()
    return git_dir


def git_common_dir(root: Path) -> Path:
    git_dir = own_git_dir(root)
    if (git_dir / "commondir").is_file():
        git_dir /= os.fsdecode((git_dir / "commondir").read_bytes()).strip()
    return git_dir.resolve()
