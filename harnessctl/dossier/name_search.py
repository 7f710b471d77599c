"""Finding hundreds of names in a tree, at a cost that stops growing with its size.

`git grep` takes time in proportion to names times bytes. So the nearest files are read and split into
words, and git searches the rest for only the few names that matter most.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import PurePosixPath

from harnessctl.dossier.source_code import MAX_LINE, module_words
from harnessctl.workspace.files import decode
from harnessctl.workspace.git import GitError, Match, TreeFiles

NEAREST_FILES = 1_500
FAR_NAMES = 12
_IMPORTED_FILES = 300
_FAR_MATCHES = 1_000
_COMMON = 20
_MAX_FILE_BYTES = 1024 * 1024
_LINES_PER_FILE = 100
_SPACE_FOR_PUNCTUATION = bytes(byte if re.match(rb"\w", bytes([byte])) else ord(" ") for byte in range(256))


class NameSearch:
    """Over the files of one language family. What it has read is kept for the next part."""

    def __init__(self, tree: TreeFiles, suffixes: Sequence[str]) -> None:
        self._tree = tree
        self._endings = tuple(f".{suffix}" for suffix in suffixes)
        self._paths = [path for path in tree.entries if path.endswith(self._endings)]
        self._vocabularies: dict[str, str] = {}
        self._text = lru_cache(maxsize=NEAREST_FILES)(lambda path: decode(self._read(path)))

    def names_module(self, path: str, other: str) -> bool:
        """Whether one file names the other's module, as an import does."""
        return all(f" {word} " in self._vocabulary(path) for word in module_words(other))

    def holders(self, names: set[str], origins: Collection[str], far: Sequence[str]) -> dict[str, list[str]]:
        """The files that mention each name: those near the origins and, for a few `far` names, any."""
        found: dict[str, list[str]] = {name: [] for name in names}

        def look_in(paths: Iterable[str]) -> None:
            for path in paths:
                for name in names.intersection(self._vocabulary(path).split()):
                    found[name].append(path)

        near = self._near(origins) if names else set()
        look_in(sorted(near))
        if len(near) < len(self._paths):
            rare = [name for name in far if len(found[name]) < _COMMON]
            look_in(sorted(self._anywhere(rare[:FAR_NAMES]) - near))
        return found

    def lines_with(self, name: str, path: str) -> Iterator[Match]:
        text, number, counted = self._text(path), 1, 0
        position = text.find(name)
        remaining = _LINES_PER_FILE
        while position >= 0 and remaining:
            start = text.rfind("\n", 0, position) + 1
            end = text.find("\n", position)
            end = len(text) if end < 0 else end
            number, counted = number + text.count("\n", counted, start), start
            if end - start <= MAX_LINE and name in re.findall(r"\w+", text[start:end]):
                remaining -= 1
                yield Match(path, number, text[start:end])
            position = text.find(name, end)

    def _near(self, origins: Collection[str]) -> set[str]:
        ranked = self._by_distance(origins)
        named = {word for origin in origins for word in self._vocabulary(origin).split()}
        imported = (path for path in ranked[NEAREST_FILES:] if named.issuperset(module_words(path)))
        return {*ranked[:NEAREST_FILES], *islice(imported, _IMPORTED_FILES)}

    def _anywhere(self, names: Sequence[str]) -> set[str]:
        globs = [f"*{ending}" for ending in self._endings]
        try:
            return {
                match.path for match in self._tree.search(names, word=True, paths=globs, limit=_FAR_MATCHES)
            }
        except GitError:
            # A repository too large to search in time is still reviewed, with context from nearby alone.
            return set()

    def _by_distance(self, origins: Collection[str]) -> list[str]:
        homes = {posixpath.dirname(origin) for origin in origins}
        above = {f"{parent}/" for origin in origins for parent in PurePosixPath(origin).parents}
        folders = defaultdict(list)
        for path in self._paths:
            folders[path.rpartition("/")[0]].append(path)

        def distance(folder: str) -> tuple[bool, int, str]:
            shared = sum(f"{folder}/"[: slash.end()] in above for slash in re.finditer("/", f"{folder}/"))
            return folder not in homes, -shared, folder

        return [path for folder in sorted(folders, key=distance) for path in folders[folder]]

    def _vocabulary(self, path: str) -> str:
        """The file's words between spaces, which takes far less memory than a set."""
        if path not in self._vocabularies:
            words = set(self._read(path).translate(_SPACE_FOR_PUNCTUATION).split())
            self._vocabularies[path] = f" {b' '.join(words).decode()} "
        return self._vocabularies[path]

    def _read(self, path: str) -> bytes:
        data = self._tree.read(path) or b""
        return data if len(data) <= _MAX_FILE_BYTES else b""
