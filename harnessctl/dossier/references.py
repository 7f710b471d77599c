"""What a change calls and what calls it, ranked by how likely a reviewer is to need each."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice

from harnessctl.dossier import source_code
from harnessctl.dossier.change import ChangedFile
from harnessctl.dossier.grouping import shared_depth
from harnessctl.dossier.name_search import NEAREST_FILES, NameSearch
from harnessctl.dossier.path_kinds import is_test
from harnessctl.dossier.source_code import defined_name
from harnessctl.dossier.symbols import Need, symbols_of
from harnessctl.dossier.visible import VisibleFiles
from harnessctl.workspace.git import Match, TreeFiles

_DEFINITION_NAMES = 200
_CALLER_NAMES = 60
_DEFINITION_FILES = 40
_CALLER_FILES = 20
_DEFINITIONS_PER_NAME = 2
_CALLERS_PER_NAME = 5
_DEFINITION_LINES = 70
_CALLER_LINES = 40
_CALLER_MARGIN = 10
# With more definitions than this, a name alone does not say which is meant.
_NAMESAKES = 3
# Up to this many, a search by git for each part is quicker than reading every file once.
_FEW_PARTS = 4
_IMPORT = re.compile(r"\s*(?:import|from|use|pub use|using|export \{|#include)\b|.*\brequire\(|\s*\w+,$")
_COMPOUND = re.compile(r"[a-z0-9][_A-Z]|[A-Z]_[A-Z]")
_SAME_FILE, _LINKED, _SAME_FOLDER, _ELSEWHERE = range(4)

# A changed file and as much of its patch as one part shows.
Patch = tuple[ChangedFile, str]


@dataclass(frozen=True, order=True)
class Snippet:
    rank: tuple[int, ...]
    path: str
    lines: tuple[int, ...]
    label: str


@dataclass(frozen=True)
class _Want:
    """A name, and the changed file that needs it."""

    name: str
    need: Need
    origin: str

    @property
    def priority(self) -> int:
        """Lower comes first."""
        return self.need + 3 * is_test(self.origin)

    @property
    def is_distinctive(self) -> bool:
        """A plain name such as `load` may be anyone's."""
        return len(self.name) >= 8 or self.name.startswith("_") or bool(_COMPOUND.search(self.name))


class References:
    """For the files of one language family."""

    def __init__(self, files: VisibleFiles, tree: TreeFiles, suffixes: Sequence[str], parts: int) -> None:
        self._files = files
        self._suffixes = suffixes
        # Nothing here refers back to `self`, so that all this text is freed without a collection.
        all_parts = partial(_changed_texts, files, suffixes) if parts > _FEW_PARTS else None
        self._search = NameSearch(tree, suffixes, all_parts)
        kept = lru_cache(maxsize=NEAREST_FILES)
        self._text = text = kept(lambda path: files.unmasked(path) or "")
        self._code = kept(lambda path: source_code.code_lines(text(path), suffixes))

    def snippets(self, patches: Sequence[Patch]) -> Iterator[Snippet]:
        own, used, altered = self._wants(patches)
        pressing = [want.name for want in (*altered, *used) if want.is_distinctive]
        origins = [file.path for file, _ in patches]
        holders = self._search.holders({want.name for want in used + altered}, origins, pressing)
        is_excluded = self._files.excluded_among({path for paths in holders.values() for path in paths})
        shown = {
            file.path: {row[1:] for row in patch.split("\n") if row[:1] in "+ "} for file, patch in patches
        }

        def usable(match: Match) -> bool:
            if is_excluded(match.path) or not self._files.allows(match.path):
                return False
            return any(map(str.strip, self._code(match.path)[match.line - 1 : match.line]))

        def is_new(match: Match) -> bool:
            return match.text not in shown.get(match.path, ())

        for want, matches in own:
            yield from (
                self._definition(want, match, place, _SAME_FILE)
                for place, match in enumerate(matches)
                if is_new(match)
            )
        for want in used:
            paths = [path for path in holders[want.name] if is_test(want.origin) or not is_test(path)]
            ties = {path: _tie(want, path, self._search.names_module(want.origin, path)) for path in paths}
            for place, match in enumerate(
                islice(filter(usable, self._definers(want, ties)), _DEFINITIONS_PER_NAME)
            ):
                if is_new(match):
                    yield self._definition(want, match, place, ties[match.path], len(paths))
        for want in altered:
            paths = _nearest(want, dict.fromkeys(holders[want.name], _ELSEWHERE), 10 * _CALLER_FILES)
            ties = {path: _tie(want, path, self._search.names_module(path, want.origin)) for path in paths}
            calls = filter(usable, filter(is_new, self._users(want, ties)))
            for place, match in enumerate(islice(calls, _CALLERS_PER_NAME)):
                rank = (want.priority + place + 2 * is_test(match.path), ties[match.path], len(paths))
                yield Snippet(rank, match.path, self._around(match), f"uses {want.name}")

    def _wants(
        self, patches: Sequence[Patch]
    ) -> tuple[list[tuple[_Want, list[Match]]], list[_Want], list[_Want]]:
        """Names defined in the file that uses them, with where; other names used; and names altered."""
        own, used, altered = [], [], []
        for file, patch in patches:
            lines = self._code(file.path)
            old = source_code.code_lines(self._files.unmasked(file.path, "base") or "", self._suffixes)
            symbols = symbols_of(file, patch, old, lines)
            altered += [_Want(name, need, file.path) for name, need in symbols.alters.items()]
            defined = defaultdict(list)
            for number, line in enumerate(lines, 1):
                if (name := defined_name(line, self._suffixes)) and name in symbols.uses:
                    defined[name].append(Match(file.path, number, line))
            for name, need in symbols.uses.items():
                want = _Want(name, need, file.path)
                if name not in defined:
                    if need is not Need.MENTIONED or not name.islower() or want.is_distinctive:
                        used.append(want)
                elif len(defined[name]) <= _NAMESAKES:
                    own.append((want, defined[name]))
        return own, _foremost(used)[:_DEFINITION_NAMES], _foremost(altered)[:_CALLER_NAMES]

    def _definers(self, want: _Want, ties: dict[str, int]) -> list[Match]:
        if not want.is_distinctive:
            # Tests that share a folder seldom share code.
            farthest = _LINKED if is_test(want.origin) else _SAME_FOLDER
            ties = {path: tie for path, tie in ties.items() if tie <= farthest}
        found = [
            match
            for path in _nearest(want, ties, _DEFINITION_FILES)
            for match in self._search.lines_with(want.name, path)
            if defined_name(match.text, self._suffixes) == want.name
        ]
        return [match for match in found if ties[match.path] != _ELSEWHERE or len(found) <= _NAMESAKES]

    def _users(self, want: _Want, ties: dict[str, int]) -> list[Match]:
        uses, definitions = [], 0
        for path in _nearest(want, ties, _CALLER_FILES):
            for match in self._search.lines_with(want.name, path):
                if defined_name(match.text, self._suffixes) == want.name:
                    definitions += 1
                elif any(name == want.name for name, _ in source_code.used_names(match.text)):
                    uses.append(match)
        if want.need is not Need.REMOVED:
            uses = [match for match in uses if not _IMPORT.match(match.text)]
        if definitions > _NAMESAKES or not (want.is_distinctive or len(uses) <= _CALLERS_PER_NAME):
            uses = [match for match in uses if ties[match.path] != _ELSEWHERE]
        # One call in each file says more than several in the same one.
        seen: Counter[str] = Counter()
        turns = {}
        for match in uses:
            turns[match] = (is_test(match.path), seen[match.path])
            seen[match.path] += 1
        return sorted(uses, key=turns.__getitem__)

    def _definition(self, want: _Want, match: Match, place: int, tie: int, mentions: int = 0) -> Snippet:
        extent = source_code.block(self._text(match.path).split("\n"), match.line - 1)
        rank = (want.priority + place, tie, mentions)
        return Snippet(rank, match.path, tuple(extent[:_DEFINITION_LINES]), f"defines {want.name}")

    def _around(self, match: Match) -> tuple[int, ...]:
        """The function that holds the line if it is short, else its first line and the line's neighbours."""
        lines, index = self._code(match.path), match.line - 1
        window = range(max(index - _CALLER_MARGIN, 0), min(index + _CALLER_MARGIN + 1, len(lines)))
        for start, _ in source_code.enclosing(lines, index, self._suffixes):
            extent = source_code.block(lines, start)
            if index in extent and len(extent) > 1:
                is_short = len(extent) <= _CALLER_LINES
                return tuple(extent) if is_short else (start, *(n for n in window if n in extent))
        return tuple(n for n in window if abs(n - index) <= 3)


def _changed_texts(files: VisibleFiles, suffixes: Sequence[str]) -> Iterator[str]:
    for path, file in files.changed.items():
        if source_code.family(path) == tuple(suffixes) and not (file.excluded or file.unread):
            yield from (files.unmasked(path) or "", files.unmasked(path, "base") or "")


def _foremost(wants: list[_Want]) -> list[_Want]:
    """Each name once, the most pressing first."""
    first: dict[str, _Want] = {}
    for want in sorted(wants, key=lambda want: (want.priority, not want.is_distinctive)):
        first.setdefault(want.name, want)
    return list(first.values())


def _tie(want: _Want, path: str, is_linked: bool) -> int:
    """`is_linked` says that one of the two files names the other's module, as an import does."""
    if path == want.origin:
        return _SAME_FILE
    if is_linked:
        return _LINKED
    return _SAME_FOLDER if posixpath.dirname(path) == posixpath.dirname(want.origin) else _ELSEWHERE


def _nearest(want: _Want, ties: dict[str, int], limit: int) -> list[str]:
    order = sorted(ties, key=lambda path: (is_test(path), ties[path], -shared_depth(path, want.origin), path))
    return order[:limit]
