"""Finding a quotation in a text, as models really write them."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from harnessctl.dossier.fencing import JOINER

# Texts are compared token by token, so spacing is free but `limit = 10` is not found in `limit = 100`.
# Outside ASCII each character is a token, since Chinese has no spaces.
_MASKED = r"\[MASKED(?::[\w.…]{1,8})?\]"
_CODE_TOKEN = re.compile(rf"{_MASKED}|[A-Za-z0-9_]+|[^\s{JOINER}]")
_PROSE_TOKEN = re.compile(rf"{_MASKED}|[A-Za-z0-9_]+|[^\s{JOINER}*`]")
_PLAIN_QUOTES = str.maketrans("“”‘’", "\"\"''")

_WRAPPED = re.compile(r"```[\w+#-]*\n(.*?)\n?\s*```|`++(.*?)`++|[\"“](.*)[\"”]", re.DOTALL)
_LINE_NUMBER = re.compile(r"^(?:\S+?:(?=\d+:)| *L?)\d+(?:\t| ?[:|│→] ?| *$)", re.MULTILINE)
_GAP = r"(?:\.{3,}|…)"
_ELISION = re.compile(
    rf"^[ \t]*(?:#|//|/\*|--)[ \t]*{_GAP}[ \t]*(?:\*/)?$|^@@.*$|\[{_GAP}\]|{_GAP}", re.MULTILINE
)
_MAX_ELIDED_LINES = 1_000
# Shorter fragments than this, in letters and digits, occur by chance.
_DISTINCTIVE = 8


@dataclass(frozen=True)
class Span:
    """Lines count from 1; `pieces` are start and end offsets in the passage's token string."""

    line: int
    end_line: int
    pieces: tuple[tuple[int, int], ...]
    whole_lines: bool


class Passage:
    """A text prepared for many searches. In prose, emphasis and backticks are ignored."""

    def __init__(self, text: str, *, prose: bool = False) -> None:
        self.lines = text.split("\n")
        self._token = _PROSE_TOKEN if prose else _CODE_TOKEN
        rows = [self._spaced(line) for line in self.lines]
        self._starts = list(accumulate(map(len, rows), initial=0))
        self._flat = "".join(rows) + " "
        self.words = frozenset(self._flat.split())

    def spans(self, pieces: tuple[str, ...]) -> Iterator[Span]:
        """Every place where the pieces follow one another."""
        needles = [f"{spaced} " for spaced in map(self._spaced, pieces) if spaced]
        start = self._flat.find(needles[0]) if needles else -1
        while start >= 0:
            if found := self._following(needles, start):
                end = found[-1][1]
                line, end_line = self._line_at(start), self._line_at(end - 1)
                whole = start == self._starts[line - 1] and end == self._starts[end_line]
                yield Span(line, end_line, found, whole)
            start = self._flat.find(needles[0], start + 1)

    def text_of(self, span: Span) -> str:
        """The passage's own spelling, elided where the quote was."""
        return "\n...\n".join(self._between(start, end) for start, end in span.pieces)

    def _between(self, start: int, end: int) -> str:
        first, last = self._line_at(start) - 1, self._line_at(end - 1) - 1
        rows = self.lines[first : last + 1]
        if end < self._starts[last + 1]:
            kept = self._flat.count(" ", self._starts[last], end)
            rows[-1] = rows[-1][: list(self._token.finditer(rows[-1]))[kept - 1].end()]
        if skipped := self._flat.count(" ", self._starts[first], start):
            rows[0] = rows[0][list(self._token.finditer(rows[0]))[skipped].start() :]
        return "\n".join(rows).strip()

    def _following(self, needles: list[str], start: int) -> tuple[tuple[int, int], ...]:
        found = [(start, start + len(needles[0]) - 1)]
        for needle in needles[1:]:
            end = found[-1][1]
            horizon = self._starts[min(self._line_at(end) + _MAX_ELIDED_LINES, len(self.lines))]
            start = self._flat.find(needle, end, horizon + len(needle))
            if start < 0:
                return ()
            found.append((start, start + len(needle) - 1))
        return tuple(found)

    def _line_at(self, offset: int) -> int:
        return bisect_right(self._starts, offset)

    def _spaced(self, text: str) -> str:
        tokens = self._token.findall(re.sub(_MASKED, "[MASKED]", text) if "[MASKED:" in text else text)
        return f" {' '.join(tokens)}".translate(_PLAIN_QUOTES) if tokens else ""


@dataclass(frozen=True)
class Reading:
    """One way to read a quote: the pieces that must be there, in order."""

    pieces: tuple[str, ...]
    # Its diff markers say that this is deleted text.
    deleted: bool = False
    # The other half of a quoted diff, which must be in the old version.
    replaces: tuple[str, ...] = ()

    @cached_property
    def words(self) -> frozenset[str]:
        """A passage without all of these need not be searched."""
        return frozenset(re.findall(r"[A-Za-z0-9_]+", re.sub(_MASKED, " ", " ".join(self.pieces))))

    @cached_property
    def is_distinctive(self) -> bool:
        return _letters("".join(self.pieces)) >= _DISTINCTIVE


def readings(quote: str) -> list[Reading]:
    """The most literal first; none for a quote with no letter or digit."""
    quote = quote.replace("\r\n", "\n").strip("\n")
    texts = [quote]
    if wrapped := _WRAPPED.fullmatch(quote.strip()):
        texts.append(wrapped[wrapped.lastindex or 0])
    if "\n" not in quote:
        texts.append(texts[-1].replace("\\n", "\n").replace("\\t", "\t").replace('\\"', '"'))
    texts += [_LINE_NUMBER.sub("", text) for text in texts]
    exact = [reading for text in dict.fromkeys(texts) for reading in (Reading((text,)), *_as_diff(text))]
    elided = [
        Reading(tuple(_ELISION.split(reading.pieces[0])), reading.deleted, reading.replaces)
        for reading in exact
    ]
    usable = [reading for reading in exact if _letters(reading.pieces[0])]
    return list(dict.fromkeys(usable + [reading for reading in elided if reading.is_distinctive]))


def _as_diff(text: str) -> Iterator[Reading]:
    rows = [row for row in text.split("\n") if not row.startswith(("\\ No newline", "+++ ", "--- a/"))]
    markers = {row[:1] for row in rows}
    old = "\n".join(row.removeprefix("-") for row in rows if not row.startswith("+"))
    new = "\n".join(row.removeprefix("+") for row in rows if not row.startswith("-"))
    if "+" in markers:
        yield Reading((new,), replaces=tuple(_ELISION.split(old)) if "-" in markers else ())
    elif "-" in markers:
        yield Reading((old,), deleted=True)
        # A dash may be a bullet of the model's own, or the wrong marker.
        yield Reading((old,))


def _letters(text: str) -> int:
    return sum(map(str.isalnum, re.sub(_MASKED, "", text)))
