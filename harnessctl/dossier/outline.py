"""The list of every changed path. All parts share it, so it holds no count or size."""

from harnessctl.changes.change import READ_BEFORE, Change, ChangedFile
from harnessctl.dossier.fencing import fence, listed

_MAX_ROWS = 1_000
# Every run changes these, so naming them would stop any reply from replaying.
_BOOKKEEPING = ("harness-data", "named-in-flag")


def outline(change: Change) -> str:
    """Past the limit, deep paths are listed by folder."""
    files = sorted(
        (file for file in change.files if file.excluded not in _BOOKKEEPING), key=lambda file: file.path
    )
    depth = max((file.path.count("/") + 1 for file in files), default=0)
    while True:
        rows = list(dict.fromkeys(_row(file, depth, file.path in change.read_before) for file in files))
        if len(rows) <= _MAX_ROWS or depth == 1:
            return fence("outline", "\n".join(rows))
        depth -= 1


def folded(path: str, depth: int) -> str:
    """The path itself, or its folder at that depth with a closing slash."""
    names = path.split("/")
    return path if len(names) <= depth else "/".join([*names[:depth], ""])


def _row(file: ChangedFile, depth: int, read_before: bool) -> str:
    name = folded(file.path, depth)
    row = f"{file.kind}: {listed(name)}"
    if name == file.path and file.old_path and file.old_path != file.path:
        row += f" (was {listed(file.old_path)})"
    if file.excluded:
        return f"{row} (not shown, excluded by rule: {file.excluded})"
    if read_before:
        return f"{row} (not shown, {READ_BEFORE})"
    return f"{row} (not shown, could not be read)" if file.unread else row
