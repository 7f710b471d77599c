"""Notes that say a spec is unfinished."""

import re

from harnessctl.specs.markdown import Outline
from harnessctl.specs.plan import Marker

_MARKER = re.compile(
    r"""
      \[\s?(?P<question>needs[ _-]clarification)(?!\]\s(?:marker|tag)|:\sspecific\squestion\])
    | (?<![\w"'“‘/-])(?P<blank>TBD)(?![\w"'”’/-])
    | (?:^|(?<=[:：|\[(（【.]))\s?(?P<note>TODO|FIXME|待补充|待確認|待确认|待定)
      (?=\s?(?:[:：|\])）】]|\(\w+\):|\s-\s|\.?$))
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
# Each of these is also the name of a thing or of a status in some products.
_SUBJECT = re.compile(r"\btodos?\b|待確認|待确认|待定", re.IGNORECASE)


def markers_in(outline: Outline) -> list[Marker]:
    """Markers in prose, one a line. Code spans, fences and comments are not prose."""
    subjects = {
        word.upper().removesuffix("S")
        for block in outline.blocks
        for word in _SUBJECT.findall(_MARKER.sub("", block.prose))
    }
    found = []
    for block in outline.blocks:
        for offset, prose in enumerate(block.prose.split("\n")):
            if word := first_marker(prose):
                place = outline.at(_line_with(outline, word, block.line + offset))
                found.append(Marker(word=word, certain=word not in subjects, **place))
    return found


def first_marker(text: str) -> str | None:
    match = _MARKER.search(text.strip())
    return (match["question"] or match["blank"] or match["note"]).upper() if match else None


def _line_with(outline: Outline, word: str, earliest: int) -> int:
    """A code span or link that wraps makes a block's text shorter than its source by a few lines."""
    nearby = enumerate(outline.lines[earliest - 1 : earliest + 5], earliest)
    return next((number for number, text in nearby if word in text.upper()), earliest)
