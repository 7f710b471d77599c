"""Code outside the patches that a reviewer needs: what the change calls, and what calls it."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from harnessctl.dossier import source_code
from harnessctl.dossier.change import ChangedFile
from harnessctl.dossier.fencing import fence
from harnessctl.dossier.grouping import estimate_tokens, shared_depth
from harnessctl.dossier.name_search import WORD, NameSearch
from harnessctl.dossier.symbols import Need, symbols_of
from harnessctl.dossier.visible import VisibleFiles, clipped
from harnessctl.workspace.git import Match, TreeFiles

# A search costs time in proportion to its names.
_MAX_DEFINITION_NAMES = 200
_MAX_CALLER_NAMES = 60
_CANDIDATES = 20
_DEFINITIONS_PER_NAME = 2
_CALLERS_PER_NAME = 5
_DEFINITION_LINES = 70
_CALLER_LINES = 40
_CALLER_MARGIN = 10
_BLOCK_OVERHEAD = 50
_IMPORT = re.compile(
    r"\s*(?:import|from|use|pub use|using|export \{|#include)\b|.*\brequire\(|\s*[\"']?\w+[\"']?,$"
)
_COMPOUND = re.compile(r"[a-z0-9][_A-Z]|[A-Z]_[A-Z]")

# A changed file and as much of its patch as one part shows.
Patch = tuple[ChangedFile, str]


@dataclass(frozen=True)
class _Want:
    """A name, and the changed file that has the most pressing need of it."""

    name: str
    need: Need
    origin: str


@dataclass(frozen=True, order=True)
class _Snippet:
    rank: tuple[int, ...]
    path: str
    lines: tuple[int, ...]
    label: str


class Context:
    def __init__(self, files: VisibleFiles, tree: TreeFiles) -> None:
        self._files = files
        self._tree = tree
        self._is_excluded = files.excluded_among(())
        self._words: dict[str, frozenset[str]] = {}

    def blocks(self, patches: Sequence[Patch], budget: int) -> list[str]:
        """The most useful snippets that fit the budget, a block for each file. Depends on no other part."""
        shown = {
            file.path: {row[1:] for row in patch.split("\n") if row[:1] in "+ "} for file, patch in patches
        }
        by_family = defaultdict(list)
        for file, patch in patches:
            if suffixes := source_code.family(file.path):
                by_family[suffixes].append((file, patch))
        snippets = [
            snippet
            for suffixes, group in by_family.items()
            for snippet in self._snippets(group, suffixes, shown)
        ]
        chosen: dict[str, set[int]] = defaultdict(set)
        labels: dict[str, set[str]] = defaultdict(set)
        for snippet in sorted(snippets):
            lines = self._files.lines(snippet.path)
            fresh = set(snippet.lines) - chosen[snippet.path]
            cost = estimate_tokens(_excerpt(lines, fresh) + snippet.label + snippet.path) + _BLOCK_OVERHEAD
            if fresh and cost <= budget:
                budget -= cost
                chosen[snippet.path] |= fresh
                labels[snippet.path].add(snippet.label)
        return [
            fence(
                "context",
                _excerpt(self._files.lines(path), chosen[path]),
                path=path,
                about=", ".join(sorted(about)),
            )
            for path, about in sorted(labels.items())
        ]

    def _snippets(
        self, patches: list[Patch], suffixes: tuple[str, ...], shown: dict[str, set[str]]
    ) -> Iterator[_Snippet]:
        used: list[_Want] = []
        altered: list[_Want] = []
        for file, patch in patches:
            lines = self._files.lines(file.path)
            symbols = symbols_of(file, patch, self._files.lines(file.path, "base"), lines)
            altered += (_Want(name, need, file.path) for name, need in symbols.alters.items())
            own = defaultdict(list)
            for number, line in enumerate(lines, 1):
                if (name := source_code.defined_name(line, suffixes)) in symbols.uses:
                    own[name].append(Match(file.path, number, line))
            for name, need in symbols.uses.items():
                want = _Want(name, need, file.path)
                if name in own:
                    yield from self._definitions(want, own[name], shown)
                elif need is not Need.MENTIONED or not name.islower() or _is_distinctive(name):
                    used.append(want)

        used, altered = _foremost(used, _MAX_DEFINITION_NAMES), _foremost(altered, _MAX_CALLER_NAMES)
        search = NameSearch(self._tree, suffixes, [file.path for file, _ in patches])
        definitions = search.definitions({want.name for want in used})
        mentions = search.mentions({want.name for want in altered})
        paths = {match.path for matches in (*definitions.values(), *mentions.values()) for match in matches}
        self._is_excluded = self._files.excluded_among(paths)
        for want in used:
            yield from self._definitions(want, definitions[want.name], shown)
        for want in altered:
            yield from self._callers(want, mentions[want.name], shown)

    def _definitions(
        self, want: _Want, matches: list[Match], shown: dict[str, set[str]]
    ) -> Iterator[_Snippet]:
        if not source_code.is_test(want.origin):
            matches = [match for match in matches if not source_code.is_test(match.path)]
        # A plain name such as `load` may be anyone's, unless the changed file names the module.
        is_unique = len(matches) <= 3 and _is_distinctive(want.name)
        ranked = self._nearest(want, matches, lambda path: self._refers(want.origin, path), is_unique)
        for place, (distance, match) in enumerate(ranked[:_DEFINITIONS_PER_NAME]):
            if match.text not in shown.get(match.path, ()):
                lines = self._files.lines(match.path)
                extent = source_code.block(lines, match.line - 1)
                kept = tuple(extent[:_DEFINITION_LINES])
                rank = (_priority(want, place), distance, len(matches))
                yield _Snippet(rank, match.path, kept, f"defines {want.name}")

    def _callers(self, want: _Want, matches: list[Match], shown: dict[str, set[str]]) -> Iterator[_Snippet]:
        suffixes = source_code.family(want.origin)
        definitions = [
            match for match in matches if source_code.defined_name(match.text, suffixes) == want.name
        ]
        uses = [
            match
            for match in matches
            if match.text not in shown.get(match.path, ())
            and any(name == want.name for name, _ in source_code.used_names(match.text))
            and source_code.defined_name(match.text, suffixes) != want.name
            and (want.need is Need.REMOVED or not _IMPORT.match(match.text))
        ]
        is_unique = len(definitions) <= 3 and (_is_distinctive(want.name) or len(uses) <= _CALLERS_PER_NAME)
        ranked = self._nearest(want, uses, lambda path: self._refers(path, want.origin), is_unique)
        # One call in each file says more than several in the same one.
        seen: Counter[str] = Counter()
        turns = []
        for distance, match in ranked:
            turns.append((source_code.is_test(match.path), seen[match.path], distance, match))
            seen[match.path] += 1
        turns.sort(key=lambda turn: turn[:3])
        for place, (in_test, _, distance, match) in enumerate(turns[:_CALLERS_PER_NAME]):
            kept = _around(self._files.lines(match.path), match.line - 1, suffixes)
            rank = (_priority(want, place + 2 * in_test), distance, len(uses))
            yield _Snippet(rank, match.path, kept, f"uses {want.name}")

    def _nearest(
        self, want: _Want, matches: list[Match], is_linked: Callable[[str], bool], is_unique: bool
    ) -> list[tuple[int, Match]]:
        """With their distance: the same file, a linked one, the same folder, then any if the name is rare."""
        folder = posixpath.dirname(want.origin)
        paths = sorted(
            {match.path for match in matches},
            key=lambda path: (
                path != want.origin,
                source_code.is_test(path),
                -shared_depth(path, want.origin),
                path,
            ),
        )
        distances = {}
        for order, path in enumerate(path for path in paths[:_CANDIDATES] if self._files.allows(path)):
            ties = (path == want.origin, is_linked(path), posixpath.dirname(path) == folder, is_unique)
            if any(ties) and not self._is_excluded(path):
                distances[path] = (ties.index(True), order)
        kept = sorted(
            (match for match in matches if match.path in distances), key=lambda m: distances[m.path]
        )
        return [(distances[match.path][0], match) for match in kept]

    def _refers(self, path: str, other: str) -> bool:
        """Whether one file names the other's module, as an import does."""
        if path not in self._words:
            self._words[path] = frozenset(WORD.findall(self._files.unmasked(path) or ""))
        module = source_code.subject(other)
        if module in ("__init__", "index", "mod", "lib") or other.endswith(".go"):
            module = posixpath.basename(posixpath.dirname(other))
        return bool(module) and self._words[path].issuperset(WORD.findall(module))


def _foremost(wants: list[_Want], limit: int) -> list[_Want]:
    """Each name once, with those of source files before those of tests."""
    first: dict[str, _Want] = {}
    for want in sorted(wants, key=lambda want: (_priority(want, 0), not _is_distinctive(want.name))):
        first.setdefault(want.name, want)
    return list(first.values())[:limit]


def _priority(want: _Want, place: int) -> int:
    """Lower comes first. A name's second snippet waits for the first of slightly less pressing names."""
    return want.need + place + 3 * source_code.is_test(want.origin)


def _is_distinctive(name: str) -> bool:
    return len(name) >= 8 or name.startswith("_") or bool(_COMPOUND.search(name))


def _around(lines: Sequence[str], index: int, suffixes: Sequence[str]) -> tuple[int, ...]:
    """The function that holds the line if it is short, else its first line and the line's neighbours."""
    window = range(max(index - _CALLER_MARGIN, 0), min(index + _CALLER_MARGIN + 1, len(lines)))
    for start, _ in source_code.enclosing(lines, index, suffixes):
        extent = source_code.block(lines, start)
        if index in extent and len(extent) > 1:
            return (
                tuple(extent)
                if len(extent) <= _CALLER_LINES
                else (start, *(n for n in window if n in extent))
            )
    return tuple(n for n in window if abs(n - index) <= 3)


def _excerpt(lines: Sequence[str], indexes: set[int]) -> str:
    """The lines, with `...` wherever some are left out."""
    rows = []
    for index in sorted(indexes):
        rows.append(clipped(lines[index], source_code.MAX_LINE))
        if index + 1 not in indexes and any(lines[index + 1 : index + 4]):
            rows.append("...")
    return "\n".join(rows)
