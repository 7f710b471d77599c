"""Reading a repository's files, whether they are on disk or in a git tree."""

from typing import Protocol


class Files(Protocol):
    """Paths are POSIX and relative to the repository."""

    def read(self, path: str) -> bytes | None:
        """The file's bytes, or None if there is no such file."""

    def under(self, folder: str) -> list[str]:
        """Every file below the folder, sorted; "" is the whole repository."""
