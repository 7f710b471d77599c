"""Where a ledger's lines are kept: in shelves of pages, which only ever grow."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol

from harnessctl.records.errors import IncompleteError

Lines = Mapping[str, Sequence[bytes]]


class LedgerError(IncompleteError):
    """The ledger cannot be read, believed or written."""


class Store(Protocol):
    def shelves(self) -> list[str]: ...

    def pages(self, shelf: str) -> Iterator[bytes]:
        """Newest first. Each is whole lines, oldest first."""

    def size(self) -> int:
        """In bytes. It never shrinks."""

    def refresh(self) -> None:
        """Takes in what others have added."""

    def require_writable(self) -> None: ...

    def append(self, lines: Lines) -> None:
        """All of them or none."""


class MemoryStore:
    def __init__(self) -> None:
        self.lines: dict[str, list[bytes]] = defaultdict(list)

    def shelves(self) -> list[str]:
        return list(self.lines)

    def pages(self, shelf: str) -> Iterator[bytes]:
        if shelf in self.lines:
            yield b"".join(self.lines[shelf])

    def size(self) -> int:
        return sum(len(line) for lines in self.lines.values() for line in lines)

    def refresh(self) -> None:
        pass

    def require_writable(self) -> None:
        pass

    def append(self, lines: Lines) -> None:
        for shelf, new in lines.items():
            self.lines[shelf] += new
