"""Checkboxes as people type them. Any mark makes a box, and only a tick makes it done."""

import re
from typing import NamedTuple

from harnessctl.records.markdown import BULLETS

TICK, EMPTY = "x", " "
_TICKS = frozenset("xXｘхХ✓✔✅☑√🗸")
_MARKER = rf"(?:[-*+{BULLETS}]|\d+[.)])[ \t]*"
_SIGNS = r"""(?!\.\.)(?:[xXｘхХ_]|[^\w\[\]{}"'\n]){0,4}"""
_BOX = re.compile(
    # An id or a label may come first, as in `T001 [ ] text` and `Status: [ ]`.
    rf"[ \t]*(?:{_MARKER})?(?:(?P<lead>\S*(?:\d[.)]?|[:：])\s)(?=\[[ xX]\]))?"
    rf"(?:[\[［【](?:(?P<signs>{_SIGNS})|(?P<words>\w[\w %!?-]{{0,14}}))[\]］】]|(?P<drawn>[☐⬜☑])\ufe0f?)"
    r"(?P<star>\*?)\s*"
)
# Words in brackets are also tags, such as [P], [US1] and [Story].
_TAG = re.compile(r"P\d?|[A-Z]{1,4}-?\d+[a-z]?")
_STATUS_WORD = re.compile(r"to-?do|wip|doing|blocked|pending|open|in[ _-]progress", re.IGNORECASE)
_TASK_ID = re.compile(r"T-?\d|\d+\.\d|Task \d")
_MARKED_BOX = re.compile(rf"(^[ \t>]*(?:{_MARKER}|#+[ \t]*)?|\|[ \t]*)\[{_SIGNS}\](?![(\[:])", re.MULTILINE)
_LISTED = re.compile(rf"[ \t>]*{_MARKER}")


class Box(NamedTuple):
    # TICK, EMPTY, or whatever else was typed.
    mark: str
    starred: bool
    # The text without the box.
    rest: str


def box_in(text: str, *, among_boxes: bool = False) -> Box | None:
    """The box that a text opens with."""
    if not (match := _BOX.match(text)):
        return None
    rest, words = (match["lead"] or "") + text[match.end() :], match["words"]
    if words and (
        _TAG.fullmatch(words) or not (among_boxes or _STATUS_WORD.fullmatch(words) or _TASK_ID.match(rest))
    ):
        return None
    mark = (words or match["signs"] or match["drawn"] or "").strip(" \t\ufe0f☐⬜")
    return Box(TICK if mark in _TICKS else mark or EMPTY, bool(match["star"]), rest)


def listed_marks(source: str) -> list[str]:
    """The marks of the lines that look like boxed list items."""
    items = (line[item.end() :] for line in source.split("\n") if (item := _LISTED.match(line)))
    return [box.mark for box in map(box_in, items) if box]


def unticked(text: str) -> str:
    return _MARKED_BOX.sub(r"\1[ ]", text)
