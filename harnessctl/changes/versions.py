"""Every version of a file that a change brings into the repository, not only the last."""

from collections.abc import Iterator
from typing import NamedTuple

from harnessctl.changes.change import Change
from harnessctl.workspace.git.names import name_from_git, records
from harnessctl.workspace.git.repository import SUBMODULE, Entry

_ABSENT = "000000"


class Version(NamedTuple):
    path: str
    entry: Entry
    # The blobs that it replaced. A merge has several.
    earlier: tuple[str, ...]
    # None for the version that the change ends with.
    commit: str | None = None


def versions(change: Change) -> list[Version]:
    """The final versions, then those that only an earlier commit holds, oldest first."""
    final = [
        Version(file.path, file.new, (file.old.blob,) if file.old and file.old.mode != SUBMODULE else ())
        for file in change.files
        if file.new and file.new.mode != SUBMODULE
    ]
    ends = {(version.path, version.entry.blob) for version in final}
    return final + [
        version for version in committed(change) if (version.path, version.entry.blob) not in ends
    ]


def committed(change: Change) -> Iterator[Version]:
    """What each of its commits wrote, in any project."""
    if change.head is None:
        return
    repository = change.tree.repository
    commits = repository.run("rev-list", "--reverse", change.head, f"^{change.base}", "--")
    # With -c a merge lists only the files that differ from every parent.
    options = ("--stdin", "--root", "-r", "-c", "-M", "-z", "--raw", "--no-abbrev")
    fields = iter(records(repository.run("diff-tree", *options, stdin=commits)) if commits else ())
    commit = ""
    for field in fields:
        if not field.startswith(b":"):
            commit = field.decode()
            continue
        *about, status = field.lstrip(b":").decode().split()
        path = next(fields)
        if not field.startswith(b"::") and status.startswith("R"):
            path = next(fields)
        *old, new = map(Entry, about[: len(about) // 2], about[len(about) // 2 :])
        if new.mode not in (_ABSENT, SUBMODULE):
            earlier = tuple(entry.blob for entry in old if entry.mode not in (_ABSENT, SUBMODULE))
            yield Version(name_from_git(path), new, earlier, commit)
