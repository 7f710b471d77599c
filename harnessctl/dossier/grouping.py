"""Dividing a large change so that related files stay together and an edit moves few boundaries."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from harnessctl.changes.path_kinds import is_test
from harnessctl.dossier.source_code import family, subject
from harnessctl.records.usage import estimate_tokens


def group_files(sizes: Mapping[str, int], budget: int) -> list[list[str]]:
    """Groups of paths, each within the budget unless it is one file.

    Where a group may be cut depends on the paths alone, and sizes decide only whether it is. Filling each
    group to the brim would make fewer, but one longer file would then shift every group after it.
    """
    if sum(sizes.values()) <= budget:
        return [sorted(sizes)]
    homes = _homes(list(sizes))
    order = sorted(sizes, key=lambda path: (posixpath.split(homes[path]), path != homes[path], path))
    oversized = {path for path in order if sizes[path] > budget}

    def divide(paths: Sequence[str]) -> Iterator[list[str]]:
        fitting = [path for path in paths if path not in oversized]
        if sum(sizes[path] for path in fitting) <= budget:
            yield fitting
            return
        margin = max(1, len(paths) // 4)
        cut = min(
            range(margin, len(paths) - margin + 1),
            key=lambda at: (_kinship(homes[paths[at - 1]], homes[paths[at]]), abs(2 * at - len(paths))),
        )
        yield from divide(paths[:cut])
        yield from divide(paths[cut:])

    return [group for group in divide(order) if group] + [[path] for path in sorted(oversized)]


def shared_depth(path: str, other: str) -> int:
    """How many leading folders the two paths have in common."""
    return _shared_depth(path.rpartition("/")[0], other.rpartition("/")[0])


@lru_cache(maxsize=10_000)
def _shared_depth(folder: str, other: str) -> int:
    return len(posixpath.commonprefix([folder.split("/"), other.split("/")])) if folder and other else 0


def _homes(paths: list[str]) -> dict[str, str]:
    """For a test, the changed source file of the same name; for any other file, itself."""
    sources = defaultdict(list)
    for path in sorted(paths):
        if not is_test(path):
            sources[subject(path), family(path)].append(path)

    def home(path: str) -> str:
        namesakes = sources.get((subject(path), family(path)), []) if is_test(path) else []
        folders = set(path.split("/"))
        return max(namesakes, key=lambda source: len(folders.intersection(source.split("/"))), default=path)

    return {path: home(path) for path in paths}


def _kinship(path: str, other: str) -> tuple[int, bool, bool]:
    same_folder = posixpath.dirname(path) == posixpath.dirname(other)
    return shared_depth(path, other), same_folder, same_folder and subject(path) == subject(other)


def cut_patch(patch: str, budget: int) -> list[str]:
    """Pieces within the budget that add up to the patch: cut between hunks, else lines, else anywhere."""
    pieces: list[list[str]] = []
    room = 0
    for unit in filter(None, _units(patch, budget)):
        size = len(unit.encode(errors="replace"))
        if size > room:
            pieces.append([])
            room = budget * 3
        pieces[-1].append(unit)
        room -= size
    return ["".join(piece) for piece in pieces]


def _units(patch: str, budget: int) -> Iterator[str]:
    for hunk in re.split(r"(?m)^(?=@@)", patch):
        if estimate_tokens(hunk) <= budget:
            yield hunk
            continue
        for line in re.split(r"(?<=\n)", hunk):
            if estimate_tokens(line) <= budget:
                yield line
            else:
                width = budget * 3 if line.isascii() else budget * 3 // 4
                yield from (line[start : start + width] for start in range(0, len(line), width))
