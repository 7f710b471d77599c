"""Finding many names in a tree with a few searches."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress

from harnessctl.dossier.source_code import MAX_LINE, defined_name, definition_patterns
from harnessctl.workspace.git import GitError, Match, TreeFiles

WORD = re.compile(r"\w+")
_LIMIT = 5_000
_COMMON = 100
_MAX_NEIGHBOURS = 500

_Search = Callable[[Sequence[str], Sequence[str]], list[Match]]


class NameSearch:
    """Searches the files of one language family; `near` are the paths whose folders matter most."""

    def __init__(self, tree: TreeFiles, suffixes: Sequence[str], near: Sequence[str]) -> None:
        self._tree = tree
        self._suffixes = suffixes
        self._folders = {posixpath.dirname(path) for path in near}

    def definitions(self, names: set[str]) -> defaultdict[str, list[Match]]:
        def search(names: Sequence[str], paths: Sequence[str]) -> list[Match]:
            patterns = definition_patterns(names, self._suffixes)
            return self._tree.search(patterns, regex=True, paths=paths, limit=_LIMIT)

        found = defaultdict(list)
        for match in self._matches(names, search):
            if (name := defined_name(match.text, self._suffixes)) and name in names:
                found[name].append(match)
        return found

    def mentions(self, names: set[str]) -> defaultdict[str, list[Match]]:
        def search(names: Sequence[str], paths: Sequence[str]) -> list[Match]:
            # One alternation is several times faster than a pattern for each name.
            return self._tree.search(["|".join(names)], regex=True, word=True, paths=paths, limit=_LIMIT)

        found = defaultdict(list)
        for match in self._matches(names, search):
            for name in names.intersection(WORD.findall(match.text)):
                found[name].append(match)
        return found

    def _matches(self, names: set[str], search: _Search) -> list[Match]:
        """One search for all. If common names flood it, the rare ones and the nearby files get one each."""
        if not names:
            return []
        everywhere = [f"*.{suffix}" for suffix in self._suffixes]
        matches: list[Match] = []
        is_complete = False
        # A repository too large to search in time is still reviewed, with context from nearby alone.
        with suppress(GitError):
            matches = search(sorted(names), everywhere)
            is_complete = len(matches) < _LIMIT
            counts = Counter(word for match in matches for word in WORD.findall(match.text))
            rare = sorted(name for name in names if counts[name] < _COMMON)
            if not is_complete and 0 < len(rare) < len(names):
                matches += search(rare, everywhere)
        if not is_complete and (neighbours := self._neighbours()):
            matches += search(sorted(names), neighbours)
        return sorted({match for match in matches if len(match.text) <= MAX_LINE})

    def _neighbours(self) -> list[str]:
        endings = tuple(f".{suffix}" for suffix in self._suffixes)
        paths = (path for path in self._tree.entries if path.endswith(endings))
        return [path for path in paths if path.rpartition("/")[0] in self._folders][:_MAX_NEIGHBOURS]
