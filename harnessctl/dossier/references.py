"""What a change calls and what calls it, as far as a name alone can tell.

A name is followed only if it has one definition. Reviewers' tools serve for the rest, since a namesake costs
tokens in every request and misleads.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import islice

from harnessctl.changes.change import ChangedFile
from harnessctl.changes.path_kinds import is_test
from harnessctl.dossier import source_code
from harnessctl.dossier.source_code import defined_name, used_names
from harnessctl.dossier.visible import VisibleFiles
from harnessctl.workspace.git.repository import Match
from harnessctl.workspace.git.runner import GitError

# A search takes time in proportion to its names.
_NAMES_PER_SEARCH = 12
_MATCHES_PER_SEARCH = 5_000
_USERS_PER_NAME = 3
_DEFINITION_LINES = 50
_USER_MARGIN = 6
_IMPORT = re.compile(r"\s*(?:import|from|use|pub use|using|export \{|#include)\b|.*\brequire\(|\s*\w+,$")
_COMPOUND = re.compile(r"[a-z0-9][_A-Z]|[A-Z]_[A-Z]")

# A changed file and as much of its patch as one part shows.
Patch = tuple[ChangedFile, str]


class Need(IntEnum):
    """Why a reviewer would look a name up, most pressing first."""

    REMOVED = 0
    REDECLARED = 1
    USED = 2
    ALTERED = 3


@dataclass(frozen=True, order=True)
class Snippet:
    rank: int
    path: str
    lines: tuple[int, ...]
    label: str


@dataclass(frozen=True, order=True)
class _Want:
    need: Need
    origin: str
    name: str
    # A changed line that holds the name.
    line: str = ""


class References:
    """For one part's files of one language family."""

    def __init__(self, files: VisibleFiles, patches: Sequence[Patch], *, search: bool) -> None:
        """Without `search`, only the changed files themselves are looked in."""
        self._files = files
        self._patches = patches
        self._search = search
        self._suffixes = source_code.family(patches[0][0].path)
        self._shown = {
            file.path: {row[1:] for row in patch.split("\n") if row[:1] in "+ "} for file, patch in patches
        }
        self._code: dict[str, list[str]] = {}
        self._is_excluded: Callable[[str], bool] = lambda path: False

    def snippets(self) -> Iterator[Snippet]:
        sought: dict[str, _Want] = {}
        for file, patch in self._patches:
            defined = defaultdict(list)
            for number, line in enumerate(self._lines(file.path), 1):
                defined[defined_name(line, self._suffixes)].append(Match(file.path, number, line))
            for want in sorted(self._wants(file, patch)):
                if want.need is not Need.USED or want.name not in defined:
                    sought.setdefault(want.name, want)
                elif _COMPOUND.search(want.name) or not _is_member(want.name, want.line):
                    yield from self._definition(want, defined[want.name])
        for want, matches in self._found(sorted(sought.values())) if self._search else ():
            definitions = [one for one in matches if defined_name(one.text, self._suffixes) == want.name]
            if want.need is Need.USED:
                yield from self._definition(want, definitions)
            elif len(definitions) == (want.need is not Need.REMOVED):
                yield from self._users(want, [one for one in matches if one not in definitions])

    def _wants(self, file: ChangedFile, patch: str) -> Iterator[_Want]:
        if is_test(file.path):
            return
        lines, rows = self._lines(file.path), set(patch.split("\n"))
        added = {
            n: line for n, line in file.added if f"+{line}" in rows and "".join(lines[n - 1 : n]).strip()
        }
        used = {
            name: line
            for line in added.values()
            for name, is_called in used_names(line)
            if is_called or name.isupper()
        }
        yield from (_Want(Need.USED, file.path, name, line) for name, line in used.items())
        declared = {defined_name(line, self._suffixes) for line in added.values()}
        for _, line in file.removed:
            if f"-{line}" in rows and (name := defined_name(line, self._suffixes)):
                yield _Want(Need.REDECLARED if name in declared else Need.REMOVED, file.path, name)
        for number in added:
            if number - 1 not in added:
                for _, name in islice(source_code.enclosing(lines, number - 1, self._suffixes), 1):
                    if name not in declared:
                        yield _Want(Need.ALTERED, file.path, name)

    def _found(self, wants: Sequence[_Want]) -> Iterator[tuple[_Want, list[Match]]]:
        """Callers and definitions are sought apart, so that neither crowds the other out."""
        for is_used in (False, True):
            group = [want for want in wants if (want.need is Need.USED) == is_used]
            group.sort(key=lambda want: (not _COMPOUND.search(want.name), want.need, -len(want.name)))
            chosen = {want.name: want for want in group[:_NAMES_PER_SEARCH]}
            by_name, found = defaultdict(list), self._matches(list(chosen))
            self._is_excluded = self._files.excluded_among({match.path for match in found})
            for match in found:
                for name in chosen.keys() & re.findall(r"\w+", match.text):
                    by_name[name].append(match)
            yield from ((chosen[name], matches) for name, matches in sorted(by_name.items()))

    def _matches(self, names: Sequence[str]) -> list[Match]:
        """None if there are too many, since a second definition may be among the rest."""
        assert self._files.tree
        globs = [f"*.{suffix}" for suffix in self._suffixes]
        try:
            found = self._files.tree.search(names, word=True, paths=globs, limit=_MATCHES_PER_SEARCH)
        except GitError:
            return []  # A repository too large to search in time is still reviewed.
        return found if len(found) < _MATCHES_PER_SEARCH else []

    def _definition(self, want: _Want, matches: Sequence[Match]) -> Iterator[Snippet]:
        real = list(islice(filter(self._is_code, matches), 2))
        if len(real) != 1 or is_test(real[0].path) or not self._can_show(match := real[0]):
            return
        if self._reaches(Match(want.origin, 0, want.line), want.name, match.path):
            extent = source_code.block(self._files.lines(match.path), match.line - 1)
            yield Snippet(want.need, match.path, tuple(extent[:_DEFINITION_LINES]), f"defines {want.name}")

    def _users(self, want: _Want, matches: Sequence[Match]) -> Iterator[Snippet]:
        uses = (
            match
            for match in matches
            if (want.need is Need.REMOVED or not (is_test(match.path) or _IMPORT.match(match.text)))
            and any(name == want.name for name, _ in used_names(match.text))
            and self._reaches(match, want.name, want.origin)
            and self._is_code(match)
            and self._can_show(match)
        )
        for place, match in enumerate(islice(uses, _USERS_PER_NAME)):
            yield Snippet(want.need + place, match.path, self._around(match), f"uses {want.name}")

    def _reaches(self, use: Match, name: str, home: str) -> bool:
        """A plain name, or a method's, may be a library's. So then the user must be tied to its home."""
        if _COMPOUND.search(name) and not _is_member(name, use.text):
            return True
        if posixpath.dirname(use.path) == posixpath.dirname(home):
            return bool(_COMPOUND.search(name)) or not _is_member(name, use.text)
        text = self._files.unmasked(use.path) or ""
        return all(re.search(rf"(?i)\b{re.escape(word)}\b", text) for word in source_code.module_words(home))

    def _is_code(self, match: Match) -> bool:
        return any(map(str.strip, self._lines(match.path)[match.line - 1 : match.line]))

    def _can_show(self, match: Match) -> bool:
        is_shown = match.text in self._shown.get(match.path, ())
        return not (is_shown or self._is_excluded(match.path))

    def _lines(self, path: str) -> list[str]:
        if path not in self._code:
            self._code[path] = source_code.code_lines(self._files.unmasked(path) or "", self._suffixes)
        return self._code[path]

    def _around(self, match: Match) -> tuple[int, ...]:
        """The line's neighbours within its function, under that function's first line."""
        lines, index = self._lines(match.path), match.line - 1
        window = range(index - _USER_MARGIN, index + _USER_MARGIN + 1)
        for start, _ in source_code.enclosing(lines, index, self._suffixes):
            extent = source_code.block(lines, start)
            if index in extent and len(extent) > 1:
                return (start, *(number for number in window if number in extent))
        return (index,)


def _is_member(name: str, line: str) -> bool:
    """Whether it is reached through some other object."""
    return bool(re.search(rf"(?<!self)(?<!this)(?:\.|->|::){name}\b", line))
