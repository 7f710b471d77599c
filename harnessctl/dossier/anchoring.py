"""Turning a reviewer's quote into a place in a file. No line number is ever taken from a model."""

import json
import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from harnessctl.dossier.model import Dossier
from harnessctl.dossier.quotations import Passage, Reading, Span, readings
from harnessctl.dossier.visible import Side, VisibleFiles, clipped
from harnessctl.records.documents import Document
from harnessctl.workspace.files import decode

_EXCERPT_MARGIN = 3
_EXCERPT_LINES = 20
EXCERPT_WIDTH = 300
_PROSE_SUFFIXES = (".md", ".markdown", ".rst", ".txt")
_LOCATION_SUFFIX = re.compile(r"(?::L?\d+(?:[-–:,]L?\d+)*|#L\d+(?:-L?\d+)?| \(.*\))$")
_JSON_STRING = re.compile(r'"((?:[^"\\]|\\.)*)"')


@dataclass(frozen=True)
class Anchor:
    path: str
    line: int
    end_line: int
    side: Side
    quote: str
    excerpt: str
    excerpt_line: int


@dataclass(frozen=True)
class _Source:
    """One version of one file."""

    path: str
    side: Side
    passage: Passage
    changed_lines: frozenset[int] = frozenset()
    # Set when `passage` is a rendering of a JSON file, whose lines are not the file's.
    original: Passage | None = None

    def touches_change(self, span: Span) -> bool:
        return not self.changed_lines.isdisjoint(range(span.line, span.end_line + 1))


class Quotes:
    def __init__(self, dossier: Dossier) -> None:
        self._dossier = dossier
        self._files = VisibleFiles(dossier)
        self._documents: dict[str, list[Document]] = {}
        for document in dossier.documents:
            if document.kind != "history":
                self._documents.setdefault(document.path, []).append(document)
        self._sources: dict[str, list[_Source]] = {}
        self._lock = threading.Lock()

    def find(self, path: str, quote: str) -> Anchor | None:
        """Looks in the named file, then in the changed files and documents.

        Text that a file still holds is `head`, unless the quote marks it as deleted.
        """
        names = _spellings(path)
        named = [self._files.real_name(name) for name in names]
        with self._lock:
            sources = [source for name in named for source in self._sources_of(name)]
            options = readings(self._dossier.masker.mask_known(quote))
            if not options:
                return None
            if anchor := self._best(sources, options, named=True):
                return anchor
            alike = [shown for shown in self._shown_paths if shown.endswith(f"/{names[-1]}")]
            return self._search(alike, options, named=True) or self._search(self._shown_paths, options)

    def text(self, path: str) -> str | None:
        """The file's present text, masked; anchors on the `head` side count its lines."""
        documents = self._documents.get(path)
        if not documents:
            return self._files.text(path)
        if path in self._files.changed and self._files.allows(path):
            return self._files.text(path)
        data = self._dossier.workspace.files.read(path) if _is_json(path) else None
        return self._dossier.masker.mask(documents[0].text if data is None else decode(data))

    @cached_property
    def _shown_paths(self) -> list[str]:
        readable = self._dossier.change.readable if self._dossier.change else []
        return list(dict.fromkeys([*(file.path for file in readable), *self._documents]))

    def _search(self, paths: Iterable[str], options: list[Reading], *, named: bool = False) -> Anchor | None:
        return self._best([source for path in paths for source in self._sources_of(path)], options, named)

    def _best(self, sources: list[_Source], options: list[Reading], named: bool) -> Anchor | None:
        for reading in options:
            places = (
                (source, span)
                for source in sources
                if reading.words <= source.passage.words
                for span in source.passage.spans(reading.pieces)
                if (named or span.whole_lines or reading.is_distinctive) and self._fits(source, span, reading)
            )
            if best := min(places, key=_preference, default=None):
                return _anchor(*best)
        return None

    def _fits(self, source: _Source, span: Span, reading: Reading) -> bool:
        if reading.deleted:
            return source.side == "base" and source.touches_change(span)
        return not reading.replaces or any(
            old.side == "base" and any(old.passage.spans(reading.replaces))
            for old in self._sources_of(source.path)
        )

    def _sources_of(self, path: str) -> list[_Source]:
        if path not in self._sources:
            self._sources[path] = list(self._versions(path))
        return self._sources[path]

    def _versions(self, path: str) -> Iterator[_Source]:
        prose = is_prose(path)
        file = self._files.changed.get(path) if self._files.allows(path) else None
        text = self.text(path)
        present = None if text is None else Passage(text, prose=prose)
        if present:
            yield _Source(
                path, "head", present, frozenset(number for number, _ in file.added) if file else frozenset()
            )
        if file and (old := self._files.text(path, "base")) is not None:
            removed = frozenset(number for number, _ in file.removed)
            yield _Source(path, "base", Passage(old, prose=prose), removed)
        for document in self._documents.get(path, ()):
            shown = self._dossier.masker.mask(document.text)
            # A changed rules file is shown as the trusted side has it, so what differs is no longer there.
            side: Side = "base" if file and document.kind == "rules" else "head"
            if shown != text:
                original = present if _is_json(path) else None
                yield _Source(path, side, Passage(shown, prose=prose), original=original)


def _preference(place: tuple[_Source, Span]) -> tuple[bool, bool, bool, bool, int]:
    source, span = place
    return (
        source.side == "base",
        source.original is not None,
        not source.touches_change(span),
        not span.whole_lines,
        span.end_line - span.line,
    )


def _anchor(source: _Source, span: Span) -> Anchor:
    quote = source.passage.text_of(span)
    lines, line, end_line = source.passage.lines, span.line, span.end_line
    if source.original:
        lines = source.original.lines
        line = end_line = _line_in_json(source.original, quote)
    return Anchor(source.path, line, end_line, source.side, quote, *excerpt_of(lines, line, end_line))


def excerpt_of(lines: Sequence[str], line: int, end_line: int) -> tuple[str, int]:
    """The text around those lines, and the number of its first line."""
    first = max(1, line - _EXCERPT_MARGIN)
    around = lines[first - 1 : end_line + _EXCERPT_MARGIN][:_EXCERPT_LINES]
    return "\n".join(clipped(row, EXCERPT_WIDTH) for row in around).rstrip(), first


def _line_in_json(original: Passage, quote: str) -> int:
    """The line of the quote's longest string that the file has, in plain or escaped form; else the first."""
    fragments = {*_JSON_STRING.findall(quote), *quote.split("\n"), *re.split(r"\n|: |- ", quote)}
    for fragment in sorted(fragments, key=lambda text: (-len(text), text)):
        for spelling in (fragment, json.dumps(fragment.strip())[1:-1]):
            if span := next(original.spans((spelling,)), None):
                return span.line
    return 1


def _spellings(path: str) -> list[str]:
    """The path as given, then without the decorations that models add."""
    bare = _LOCATION_SUFFIX.sub("", path.strip().strip("`'\"")).replace("\\", "/")
    relative = bare.removeprefix("./").lstrip("/")
    return list(dict.fromkeys([path, relative, re.sub("^[ab]/", "", relative)]))


def _is_json(path: str) -> bool:
    return path.endswith(".json")


def is_prose(path: str) -> bool:
    return path.lower().endswith(_PROSE_SUFFIXES)
