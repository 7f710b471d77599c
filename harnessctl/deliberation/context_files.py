"""What `--context` names: files, ranges of lines, folders and globs."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from glob import escape, iglob
from pathlib import Path

from harnessctl.changes.content_kinds import as_utf8
from harnessctl.changes.file_kinds import is_lock_file
from harnessctl.deliberation.material import Excerpt, Material
from harnessctl.records.errors import HarnessError
from harnessctl.records.usage import estimate_tokens
from harnessctl.secrets.credential_files import is_credential_file
from harnessctl.secrets.masking import Masker
from harnessctl.workspace.files import MAX_DOCUMENT_BYTES, DiskFiles, read_text
from harnessctl.workspace.git.names import records
from harnessctl.workspace.git.repository import Repository
from harnessctl.workspace.root import Workspace, workspace_at

MAX_TOKENS = 150_000
LINE_RANGE = re.compile(r"(?::|#L)(\d{1,9})(?:[-–]L?(\d{1,9}))?$")
_OUTSIDE = "(outside the project) "


def read_context(workspace: Workspace, paths: Sequence[Path], masker: Masker) -> list[Excerpt]:
    excerpts: dict[tuple[str, str], Excerpt] = {}
    tokens = 0
    for path in paths:
        for excerpt in _excerpts(workspace, path, masker):
            excerpts[excerpt.name, excerpt.block] = excerpt
            _require_room(tokens := tokens + excerpt.tokens)
    return list(excerpts.values())


def reread_context(workspace: Workspace, names: Sequence[str], masker: Masker) -> list[Excerpt]:
    """For a follow-up. Anyone can commit a record, so it can name only ordinary files of the project."""
    excerpts = []
    for name in dict.fromkeys(names):
        path, first, last = _with_range(workspace.root / name)
        real = path.resolve()
        if real.is_relative_to(workspace.root) and ".git" not in real.parts and real.is_file():
            excerpts.append(_read(workspace, path, masker, first, last))
        else:
            excerpts.append(Excerpt.of(name, "This file is no longer at hand."))
    return excerpts


def require_room_for(question: str, material: Material) -> None:
    _require_room(estimate_tokens(question + material.text))


def _require_room(tokens: int) -> None:
    if tokens > MAX_TOKENS:
        cause = f"The question and context are over the limit of {MAX_TOKENS:,} tokens"
        raise HarnessError(cause, "Give less context: a range of lines, as in walk.rs:10-40, or fewer files.")


def _excerpts(workspace: Workspace, given: Path, masker: Masker) -> Iterator[Excerpt]:
    """A file that was named must be readable. In a folder or a glob, what is not text is passed over."""
    path, first, last = _with_range(given)
    if not (path.is_dir() or ("*" in str(path) and not path.exists())):
        excerpt = _read(workspace, path, masker, first, last)
        if not excerpt.lines:
            raise HarnessError("The file has no such lines", "Correct the range.", str(given))
        yield excerpt
        return
    found = False
    for file in _files_in(path):
        with suppress(HarnessError):
            excerpt, found = _read(workspace, file, masker, None, None), True
            yield excerpt
    if not found:
        raise HarnessError(
            "This holds no text file that may be sent", "Name the files that matter.", str(given)
        )


def _with_range(path: Path) -> tuple[Path, int | None, int | None]:
    lines = LINE_RANGE.search(path.name)
    if not lines or not lines.start() or path.exists():
        return path, None, None
    return path.with_name(path.name[: lines.start()]), int(lines[1]), int(lines[2] or lines[1])


def _files_in(path: Path) -> list[Path]:
    """Without hidden files, links, lock files, media and what git ignores."""
    top = next(folder for folder in (path, *path.parents) if folder.is_dir())
    # Only `*` is special, since brackets are common in the names of folders.
    pattern = "**" if top == path else "*".join(map(escape, str(path.relative_to(top)).split("*")))
    names = set(iglob(pattern, root_dir=top, recursive=True))  # noqa: PTH207 (it leaves hidden files out)
    top = top.resolve()
    if (around := workspace_at(top)).in_git:
        listing = Repository(around.root).run("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        known = {around.root / os.fsdecode(name) for name in records(listing)}
        names = {name for name in names if top / name in known}
    files = (top / name for name in sorted(names) if not is_lock_file(name))
    return [file for file in files if file.is_file() and file.resolve() == file and _is_text(file)]


def _is_text(file: Path) -> bool:
    with file.open("rb") as stream:
        return as_utf8(stream.read(8192)) is not None


def _read(workspace: Workspace, path: Path, masker: Masker, first: int | None, last: int | None) -> Excerpt:
    """The record shows no path outside the project. The file is masked whole, and then cut."""
    real = path.resolve()
    if is_credential_file(path.as_posix()) or is_credential_file(real.as_posix()):
        remedy = "Describe what matters in it without the secrets."
        raise HarnessError("This is a credential file, which is never sent to a model", remedy, str(path))
    if real.is_file() and real.stat().st_size > MAX_DOCUMENT_BYTES:
        cause = f"The file is over the limit of {MAX_DOCUMENT_BYTES:,} bytes"
        raise HarnessError(cause, "Give the part that matters.", str(path))
    if (text := read_text(DiskFiles(real.parent), real.name)) is None:
        raise HarnessError(
            "This context is not a file", "Name a file, or give a sentence of text.", str(path)
        )
    inside = real.is_relative_to(workspace.root)
    name = real.relative_to(workspace.root).as_posix() if inside else _OUTSIDE + real.name
    return Excerpt.of(name, masker.mask(text), first, last)
