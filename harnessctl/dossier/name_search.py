"""Finding hundreds of names in a tree, at a cost that stops growing with its size.

`git grep` takes time in proportion to names times bytes. So the nearest files are read and split into
words, and git searches the rest for only the few names that matter most. A search for each of many
parts would grow with both the change and the tree, so then the rest is read once for all of them.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, islice
from pathlib import PurePosixPath

from harnessctl.dossier.source_code import MAX_LINE, module_words
from harnessctl.workspace.files import decode
from harnessctl.workspace.git import GitError, Match, TreeFiles

NEAREST_FILES = 1_500
FAR_NAMES = 12
_IMPORTED_FILES = 300
_FAR_MATCHES = 1_000
_FAR_FILES = _FAR_MATCHES // FAR_NAMES
_COMMON = 20
_VOCABULARIES_KEPT = 3 * NEAREST_FILES
_MAX_FILE_BYTES = 1024 * 1024
_LINES_PER_FILE = 100
_WORD = re.compile(r"\w+")
_SPACE_FOR_PUNCTUATION = bytes(byte if re.match(rb"\w", bytes([byte])) else ord(" ") for byte in range(256))


class NameSearch:
    """Over the files of one language family. What it has read is kept for the next part."""

    def __init__(
        self, tree: TreeFiles, suffixes: Sequence[str], all_parts: Callable[[], Iterable[str]] | None = None
    ) -> None:
        """`all_parts`, for a change in many parts, gives texts that hold every name that will be sought."""
        self._tree = tree
        self._all_parts = all_parts
        self._endings = tuple(f".{suffix}" for suffix in suffixes)
        self._paths = [path for path in tree.entries if path.endswith(self._endings)]
        self._folders = defaultdict(list)
        for path in self._paths:
            self._folders[path.rpartition("/")[0]].append(path)
        self._vocabularies: dict[str, str] = {}
        self._text = lru_cache(maxsize=NEAREST_FILES)(lambda path: decode(_read(tree, path)))

    def names_module(self, path: str, other: str) -> bool:
        """Whether one file names the other's module, as an import does."""
        return all(f" {word} " in self._vocabulary(path) for word in module_words(other))

    def holders(self, names: set[str], origins: Collection[str], far: Sequence[str]) -> dict[str, list[str]]:
        """The files that mention each name: those near the origins and, for a few `far` names, any."""
        found: dict[str, list[str]] = {name: [] for name in names}

        if len(self._vocabularies) > _VOCABULARIES_KEPT:
            self._vocabularies.clear()

        def look_in(paths: Sequence[str]) -> None:
            for path in self._tree.read_ahead(path for path in paths if path not in self._vocabularies):
                self._vocabulary(path)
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
            if end - start <= MAX_LINE and name in _WORD.findall(text, start, end):
                remaining -= 1
                yield Match(path, number, text[start:end])
            position = text.find(name, end)

    def _near(self, origins: Collection[str]) -> set[str]:
        ranked = self._by_distance(origins)
        if len(ranked) <= NEAREST_FILES:
            return set(ranked)
        named = {word for origin in origins for word in self._vocabulary(origin).split()}
        modules = (path for word in named for path in self._by_module_word.get(word, ()))
        imports = {path for path in modules if named.issuperset(module_words(path))}
        imported = filter(imports.__contains__, ranked[NEAREST_FILES:])
        return {*ranked[:NEAREST_FILES], *islice(imported, _IMPORTED_FILES)}

    @cached_property
    def _by_module_word(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for path in self._paths:
            paths[module_words(path)[-1]].append(path)
        return paths

    @cached_property
    def _far_holders(self) -> dict[bytes, list[str]]:
        assert self._all_parts
        sought = {word for text in self._all_parts() for word in _words(text.encode(errors="replace"))}
        holders = defaultdict(list)
        for path in self._tree.read_ahead(self._paths):
            for word in sought.intersection(_words(_read(self._tree, path))):
                holders[word].append(path)
                if len(holders[word]) == _FAR_FILES:
                    sought.remove(word)
        return holders

    def _anywhere(self, names: Sequence[str]) -> set[str]:
        if self._all_parts:
            return {path for name in names for path in self._far_holders.get(name.encode(), ())}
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

        def distance(folder: str) -> tuple[bool, int, str]:
            shared = sum(map(above.__contains__, accumulate(f"{name}/" for name in folder.split("/"))))
            return folder not in homes, -shared, folder

        return [path for folder in sorted(self._folders, key=distance) for path in self._folders[folder]]

    def _vocabulary(self, path: str) -> str:
        """The file's words between spaces, which takes far less memory than a set."""
        if path not in self._vocabularies:
            words = set(_words(_read(self._tree, path)))
            self._vocabularies[path] = f" {b' '.join(words).decode()} "
        return self._vocabularies[path]


def _read(tree: TreeFiles, path: str) -> bytes:
    return (tree.read(path) or b"") if (tree.size(path) or 0) <= _MAX_FILE_BYTES else b""


def _words(data: bytes) -> list[bytes]:
    return data.translate(_SPACE_FOR_PUNCTUATION).split()
