"""Reading many blobs through `git cat-file`, which stays open so that a read costs no new process."""

import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import IO

# This many ids fit in any pipe, so asking never waits for git while git waits for us.
BATCH = 50
_KEPT_BYTES = 16 * 1024 * 1024
_SMALL_BYTES = 128 * 1024

# Git's input and output, for `--batch` or `--batch-check`.
Pipes = Callable[[str], tuple[IO[bytes], IO[bytes]]]


class Blobs:
    """Thread-safe. An id stands for its content, so nothing remembered here can go stale.

    Each exchange with git is a wait, and a long one beside a busy thread, so they are kept few.
    """

    def __init__(self, pipes: Pipes) -> None:
        self._pipes = pipes
        self._lock = threading.Lock()
        self._sizes: dict[str, int] = {}
        self._recent: OrderedDict[str, bytes] = OrderedDict()
        self._recent_bytes = 0

    def resolve(self, name: str) -> str | None:
        """The id that a name has now, which is never remembered. Raises EOFError if git gives up."""
        with self._lock:
            questions, answers = self._pipes("--batch-check")
            with suppress(BrokenPipeError):
                os.write(questions.fileno(), f"{name}\n".encode())
            if not (header := answers.readline().split()):
                raise EOFError
            return header[0].decode() if len(header) == 3 and header[2].isdigit() else None

    def size(self, blob: str) -> int | None:
        """None if git cannot read it."""
        with self._lock:
            self._measure([blob])
            return self._sizes.get(blob)

    def read(self, blob: str) -> bytes | None:
        """None if git cannot read it."""
        with self._lock:
            return self._recent[blob] if blob in self._recent else self._fetch([blob]).get(blob)

    def expect(self, blobs: Sequence[str]) -> None:
        """Fetches the small ones together. At most `BATCH`."""
        with self._lock:
            self._measure(blobs)
            small = (blob for blob in blobs if self._sizes.get(blob, _KEPT_BYTES) <= _SMALL_BYTES)
            self._fetch(blob for blob in small if blob not in self._recent)

    def _measure(self, blobs: Iterable[str]) -> None:
        unknown = (blob for blob in blobs if blob not in self._sizes)
        self._sizes.update({blob: size for blob, size, _ in self._ask("--batch-check", unknown)})

    def _fetch(self, blobs: Iterable[str]) -> dict[str, bytes]:
        found = {}
        for blob, size, stream in self._ask("--batch", blobs):
            data = stream.read(size)
            if stream.read(1) == b"\n":
                found[blob] = data
                self._keep(blob, data)
        return found

    def _ask(self, mode: str, blobs: Iterable[str]) -> Iterator[tuple[str, int, IO[bytes]]]:
        if not (wanted := dict.fromkeys(blobs)):
            return
        questions, answers = self._pipes(mode)
        with suppress(BrokenPipeError):  # A reader that has died gives no header below.
            os.write(questions.fileno(), "".join(f"{blob}\n" for blob in wanted).encode())
        for blob in wanted:
            header = answers.readline().split()
            if len(header) == 3 and header[0] == blob.encode():
                yield blob, int(header[2]), answers

    def _keep(self, blob: str, data: bytes) -> None:
        if len(data) <= _SMALL_BYTES:
            self._recent[blob] = data
            self._recent_bytes += len(data)
            while self._recent_bytes > _KEPT_BYTES:
                self._recent_bytes -= len(self._recent.popitem(last=False)[1])
