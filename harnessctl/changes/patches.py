"""Line differences between pairs of texts, with the enclosing functions.

The texts are compared outside the repository and under numbers for names, so that no attribute, git
setting or odd file name can alter the result.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from harnessctl.changes.file_kinds import DIFF_DRIVERS, suffix
from harnessctl.records.errors import HarnessError
from harnessctl.workspace.git.runner import diff_folders

if TYPE_CHECKING:
    from unidiff.patch import Hunk

# An enclosing function is shown up to this many lines from a changed one.
FUNCTION_REACH = 80

_FILE_HEADER = re.compile(rb"^diff --git a/a/(\d+)", re.MULTILINE)


@dataclass
class Patch:
    text: str = ""
    added: list[tuple[int, str]] = field(default_factory=list)
    removed: list[tuple[int, str]] = field(default_factory=list)
    hunks: list[tuple[int, int]] = field(default_factory=list)


class Differ:
    """Collects pairs in an empty folder and compares them all with two git commands."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._with_functions: set[int] = set()
        for side in "ab":
            (folder / side).mkdir()
        drivers = "".join(f"*.{name} diff={name}\n" for name in set(DIFF_DRIVERS.values()))
        self._write("attributes", drivers.encode())

    def add(self, number: int, path: str, old: bytes, new: bytes) -> None:
        driver = DIFF_DRIVERS.get(suffix(path))
        if driver and old and new:
            self._with_functions.add(number)
        self._write(f"a/{number}.{driver or 'txt'}", old)
        self._write(f"b/{number}.{driver or 'txt'}", new)

    def _write(self, name: str, data: bytes) -> None:
        try:
            (self._folder / name).write_bytes(data)
        except OSError as error:
            remedy = "Free some space, or set TMPDIR to another folder."
            raise HarnessError(f"Cannot write a temporary file: {error.strerror}", remedy) from error

    def compare(self) -> dict[int, tuple[bytes, bytes | None]]:
        """For each pair that differs: its plain diff and, for code, the one with whole functions."""
        plain = self._diffs("-U3")
        for file in self._folder.glob("[ab]/*"):
            if int(file.stem) not in self._with_functions:
                file.unlink()
        wide = self._diffs("-U3", "-W") if self._with_functions else {}
        return {number: (diff, wide.get(number)) for number, diff in plain.items()}

    def _diffs(self, *options: str) -> dict[int, bytes]:
        output = diff_folders(self._folder, *options)
        headers = list(_FILE_HEADER.finditer(output))
        ends = [header.start() for header in headers[1:]] + [len(output)]
        return {
            int(header[1]): output[header.start() : end] for header, end in zip(headers, ends, strict=False)
        }


def parse_patch(plain: bytes, with_functions: bytes | None) -> Patch:
    patch = Patch()
    hunks = _hunks(plain)
    for hunk in hunks:
        if hunk.target_length:
            patch.hunks.append((hunk.target_start, hunk.target_start + hunk.target_length - 1))
        for line in hunk:
            if line.is_added and line.target_line_no:
                patch.added.append((line.target_line_no, _bare(line.value)))
            elif line.is_removed and line.source_line_no:
                patch.removed.append((line.source_line_no, _bare(line.value)))
    shown = _hunks(with_functions) if with_functions else hunks
    patch.text = "".join(f"{line}\n" for hunk in shown for line in _within_reach(hunk))
    return patch


def _hunks(diff: bytes) -> Sequence["Hunk"]:
    from unidiff.patch import PatchSet

    # Only LF ends a line for git; str.splitlines would also split at a lone CR or a form feed.
    lines = diff.decode(errors="replace").split("\n")[:-1]
    return PatchSet(f"{line}\n" for line in lines)[0]


def _bare(value: str) -> str:
    return value.removesuffix("\n").removesuffix("\r").removeprefix("\ufeff")


def _within_reach(hunk: "Hunk") -> Iterator[str]:
    """The hunk's lines, with `@@` where it starts and where distant context is left out."""
    near: set[int] = set()
    covered = 0
    for index, line in enumerate(hunk):
        if not line.is_context:
            start, covered = max(covered, index - FUNCTION_REACH), index + FUNCTION_REACH + 1
            near.update(range(start, covered))
    for index, line in enumerate(hunk):
        if index in near:
            if index - 1 not in near:
                yield "@@"
            yield line.line_type + _bare(line.value)
