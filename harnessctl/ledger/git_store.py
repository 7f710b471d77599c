"""A ledger on a git branch: its pages as files, and a manifest that gives away any edit to them."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Literal

from pydantic import Field

from harnessctl.ledger.store import LedgerError, Lines
from harnessctl.records.base import Record
from harnessctl.records.errors import HarnessError
from harnessctl.workspace.files import parse_record
from harnessctl.workspace.git.repository import Objects
from harnessctl.workspace.git.runner import GitError
from harnessctl.workspace.writing import write_atomic

BRANCH = "harness-ledger"
REF = f"refs/heads/{BRANCH}"
PAGE_BYTES = 512 * 1024
_MANIFEST = "ledger.json"
# Each CI has its own words for "start no pipeline".
_MESSAGE = b"Add to the ledger [skip ci] ***NO_CI***"
_README = b"harnessctl keeps its record of reviews here. Never edit, rewrite, merge or delete this branch.\n"


class Manifest(Record):
    schema_version: Literal[1] = 1
    shelves: dict[str, list[tuple[int, str]]] = Field(
        default_factory=dict, description="The length and checksum of each page."
    )


class _Seen(Manifest):
    """The ledger as this machine last saw it. Whatever comes next must begin with the same bytes."""

    commit: str = ""


class GitStore:
    """Reads the first of `refs` that exists."""

    def __init__(self, git: Objects, refs: tuple[str, ...], seen_file: Path, name: str) -> None:
        self._git, self._refs, self._seen_file, self._name = git, refs, seen_file, name
        self._pages: dict[tuple[str, int, str], bytes] = {}
        self._state: tuple[str | None, Manifest] | None = None

    def shelves(self) -> list[str]:
        return list(self._manifest.shelves)

    def size(self) -> int:
        return sum(length for pages in self._manifest.shelves.values() for length, _ in pages)

    def pages(self, shelf: str) -> Iterator[bytes]:
        for number in reversed(range(len(self._manifest.shelves.get(shelf, ())))):
            yield self._page(shelf, number)

    def refresh(self) -> None:
        self._state = None

    def require_writable(self) -> None:
        raise LedgerError(f"{self._name} is only read here")

    def append(self, lines: Lines) -> None:
        self.require_writable()

    @property
    def tip(self) -> str | None:
        return self._opened()[0]

    @property
    def _manifest(self) -> Manifest:
        return self._opened()[1]

    def _find_tip(self) -> str | None:
        return next(filter(None, (self._git.resolve(f"{ref}^{{commit}}") for ref in self._refs)), None)

    def _opened(self) -> tuple[str | None, Manifest]:
        if self._state is None:
            # In this order, since another process may add to both.
            seen, tip = self._seen, self._find_tip()
            with self._reading():
                manifest = (
                    parse_record(self._file(tip, _MANIFEST), Manifest, _MANIFEST) if tip else Manifest()
                )
            self._require_grown(seen, tip, manifest)
            self._remember(tip, manifest)
        assert self._state
        return self._state

    def _require_grown(self, seen: _Seen, tip: str | None, manifest: Manifest) -> None:
        """Before the new tip is remembered, or a second run would take a rewrite for granted."""
        for shelf, pages in seen.shelves.items():
            now = manifest.shelves.get(shelf, [])
            if len(now) < len(pages):
                raise self._rewritten()
            for number, (length, checksum) in enumerate(pages):
                if now[number] != (length, checksum):
                    page = self._checked_page(tip, manifest, shelf, number)
                    if _checksum(page[:length]) != checksum:
                        raise self._rewritten()

    def _remember(self, tip: str | None, manifest: Manifest) -> None:
        self._state = tip, manifest
        if tip and tip != self._seen.commit:
            self._seen = _Seen(commit=tip, shelves=manifest.shelves)
            write_atomic(self._seen_file, self._seen.model_dump_json())

    @cached_property
    def _seen(self) -> _Seen:
        path = self._seen_file
        return parse_record(path.read_bytes(), _Seen, str(path)) if path.is_file() else _Seen()

    def _page(self, shelf: str, number: int) -> bytes:
        return self._checked_page(*self._opened(), shelf, number)

    def _checked_page(self, tip: str | None, manifest: Manifest, shelf: str, number: int) -> bytes:
        length, checksum = manifest.shelves[shelf][number]
        if (key := (shelf, number, checksum)) not in self._pages:
            with self._reading():
                page = self._file(tip, f"{shelf}.{number}")
                if (len(page), _checksum(page)) != (length, checksum):
                    raise HarnessError(f"{shelf}.{number} was edited")
            self._pages[key] = page
        return self._pages[key]

    def _file(self, commit: str | None, path: str) -> bytes:
        if not (blob := self._git.resolve(f"{commit}:{path}")):
            raise HarnessError(f"{path} is missing, or could not be fetched")
        return self._git.blob(blob)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except HarnessError as error:
            mend = f"Revert the commit that did that to {BRANCH}. Its history has every entry."
            remedy = error.remedy if error.remedy.startswith("Upgrade") else mend
            raise LedgerError(f"{self._name} cannot be read: {error.cause}", remedy) from error

    def _rewritten(self) -> LedgerError:
        return LedgerError(
            f"{self._name} was rewritten or deleted, so blockers may be missing from it",
            f"Put {BRANCH} back at {self._seen.commit} or later, from a clone that has it. "
            f"To go on without those entries, delete {self._seen_file}.",
        )

    def _commit(self, lines: Lines, ref: str) -> tuple[str, Manifest]:
        """Points `ref` at a commit that adds the lines to the tip."""
        shelves = {shelf: list(pages) for shelf, pages in self._manifest.shelves.items()}
        files = {} if self.tip else {"README.md": _README}
        for shelf, new in lines.items():
            pages = shelves.setdefault(shelf, [])
            number = max(len(pages) - 1, 0)
            written = {number: bytearray(self._page(shelf, number) if pages else b"")}
            for line in new:
                number += len(written[number]) >= PAGE_BYTES
                written.setdefault(number, bytearray()).extend(line)
            pages[min(written) :] = [(len(page), _checksum(bytes(page))) for page in written.values()]
            files |= {f"{shelf}.{number}": bytes(page) for number, page in written.items()}
        manifest = Manifest(shelves=shelves)
        files[_MANIFEST] = manifest.model_dump_json().encode()
        stream = [
            b"commit %s\ncommitter harnessctl <harnessctl@invalid> %d +0000\n" % (ref.encode(), time.time()),
            _data(_MESSAGE),
            b"from %s\n" % self.tip.encode() if self.tip else b"",
            *(b"M 644 inline %s\n%s" % (path.encode(), _data(data)) for path, data in files.items()),
            b"done\n",
        ]
        try:
            self._git.run("fast-import", "--quiet", "--force", "--done", stdin=b"".join(stream))
        except GitError as error:
            raise LedgerError(f"{self._name} cannot be written: {error.cause}", error.remedy) from error
        return str(self._git.resolve(ref)), manifest


def bare_repository(folder: Path, object_format: str = "sha1") -> None:
    """Made by hand, which saves a process and takes nothing from the user's templates."""
    if not (folder / "HEAD").is_file():
        version = int(object_format != "sha1")
        extension = f"[extensions]\nobjectFormat = {object_format}\n" * version
        write_atomic(
            folder / "config", f"[core]\nbare = true\nrepositoryFormatVersion = {version}\n{extension}"
        )
        for name in ("objects", "refs"):
            (folder / name).mkdir(exist_ok=True)
        write_atomic(folder / "HEAD", f"ref: {REF}\n")


def drop_stale_locks(folder: Path) -> None:
    """The caller holds our own lock, so any of git's was left by a process that was killed."""
    for lock in (*folder.glob("*.lock"), *folder.glob("refs/**/*.lock")):
        lock.unlink()


def _data(data: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(data), data)


def _checksum(page: bytes) -> str:
    return hashlib.sha256(page).hexdigest()[:16]
