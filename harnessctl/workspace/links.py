"""Symbolic links among the files that set the standard. A commit holds only the name of their target."""

from collections.abc import Callable, Iterator

from harnessctl.records.errors import HarnessError
from harnessctl.workspace.git.repository import TreeFiles
from harnessctl.workspace.root import Workspace


def refuse_links(workspace: Workspace, path: str, matters: Callable[[str], bool] = bool) -> None:
    """At or below `path`. Passing over one would judge by less than the person sees on disk."""
    for link in filter(matters, _links(workspace, path)):
        cause = "This is a symbolic link or a submodule, whose content cannot be read from a commit"
        raise HarnessError(cause, "Replace it with a real file or folder.", link)


def _links(workspace: Workspace, path: str) -> Iterator[str]:
    if isinstance(files := workspace.files, TreeFiles):
        yield from files.links_at(path)
    else:
        top = workspace.root / path
        for found in (top, *top.rglob("*")):
            if found.is_symlink():
                yield found.relative_to(workspace.root).as_posix()
