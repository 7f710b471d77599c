"""Writes that are whole or absent, and locks that hold across threads and processes."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import BaseModel

from harnessctl.records.errors import HarnessError
from harnessctl.records.text import inert_json
from harnessctl.workspace.git.folders import git_common_dir, git_top


class _Held(threading.local):
    def __init__(self) -> None:
        self.paths: set[Path] = set()


_held = _Held()


def write_atomic(path: Path, data: str | bytes) -> None:
    """Replaces the file in one step, creating its folder if need be."""
    content = data.encode(errors="backslashreplace") if isinstance(data, str) else data
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # A kill leaves the draft behind, so it is made where no commit can pick it up.
        # That fails if the git directory is read-only or on another file system.
        with suppress(OSError):
            if top := git_top(path.parent.absolute()):
                return _replace(path, content, git_common_dir(top))
        _replace(path, content, path.parent)
    except OSError as error:
        raise _unwritable(error, path) from error


def _replace(path: Path, content: bytes, drafts: Path) -> None:
    draft = drafts / f".harnessctl-{os.urandom(8).hex()}.tmp"
    try:
        with draft.open("xb") as stream:
            with suppress(FileNotFoundError):
                draft.chmod(path.stat().st_mode)
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()


def write_record(path: Path, record: BaseModel) -> None:
    write_atomic(path, inert_json(record.model_dump(mode="json", by_alias=True)) + "\n")


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Holds `<path>.lock` against other threads and processes; the thread that holds it may re-enter."""
    from filelock import FileLock

    if path in _held.paths:
        yield
        return
    lock = FileLock(f"{path}.lock")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire(poll_interval=0.01)
    except OSError as error:
        raise _unwritable(error, path.parent) from error
    try:
        _held.paths.add(path)
        yield
    finally:
        _held.paths.discard(path)
        lock.release()


def _unwritable(error: OSError, path: Path) -> HarnessError:
    remedy = "Check the free space and the permissions, then run the command again."
    return HarnessError(f"Cannot write it: {error.strerror}", remedy, str(path))
