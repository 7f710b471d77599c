"""The projects of a repository: each folder with a `.harness/`, written `shop/`, or empty for the top."""

from collections.abc import Callable, Collection, Iterable

from harnessctl.changes.delta import Delta
from harnessctl.workspace.git.repository import TreeFiles
from harnessctl.workspace.root import HARNESS_FOLDER

_INSIDE = f"/{HARNESS_FOLDER}/"


def projects_in(tree: TreeFiles) -> frozenset[str]:
    return frozenset(project_of(path) for path in tree.entries if _INSIDE in f"/{path}")


def project_of(harness_file: str) -> str:
    return (f"/{harness_file}".partition(_INSIDE)[0] + "/")[1:]


def nearest(projects: Collection[str], path: str) -> str | None:
    """None for a file that is in no project."""
    while True:
        path = path[: path.rfind("/", 0, -1) + 1]
        if path in projects:
            return path
        if not path:
            return None


def only(covers: Callable[[str], bool], deltas: Iterable[Delta]) -> list[Delta]:
    """A file that moves between projects is a deletion to one and a new file to the other."""
    kept = []
    for delta in deltas:
        halves = [half for half in delta.halves() if covers(half.path)]
        kept += [delta] if len(halves) == len(delta.halves()) else halves
    return sorted(kept, key=lambda delta: delta.path)
