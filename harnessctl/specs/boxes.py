"""Checkboxes as people type them. Any mark makes a box, and only a tick makes it done."""

import re
from typing import NamedTuple

from harnessctl.records.markdown import BULLETS

TICK, EMPTY = "x", " "
_DRAWN = "☐⬜□◻🔲"
_TICKS = frozenset("xXｘхХ✓✔✅☑√🗸")
_MARKER = rf"(?:[-*+{BULLETS}]|\d+[.)])[ \t]*"
_SIGNS = r"""(?!\.\.)(?:[xXｘхХ_]|[^\w\[\]{}"'\n]){0,4}"""
_BOX = re.compile(
    rf"[ \t]*(?:{_MARKER})?(?:[\[［【](?:(?P<signs>{_SIGNS})|(?P<words>\w[\w %!?/-]{{0,14}}))[\]］】]"
    rf"|(?P<drawn>[{_DRAWN}☑])\ufe0f?)(?P<star>\*?)\s*"
)
# Later in a line, a box follows an id, a label or a sign, or ends the line. Among words it is spoken of.
_LATER = r"(?=\[)(?:(?<=[^\w\s=] |\d )|(?<= )(?=.{3}[ \t]*$))\[(?P<mark>[ xX])\](?![(\[])"
_LATER_BOX = re.compile(rf"{_LATER}(?P<star>\*?) ?", re.MULTILINE)
_LATER_TICK = re.compile(rf"(?P<code>`[^`\n]*`)|{_LATER}", re.MULTILINE)
# Words in brackets are also tags, such as [P], [US1] and [Story].
_TAG = re.compile(r"P\d?|[A-Z]{1,4}-?\d+[a-z]?")
_STATUS_LABEL = re.compile(
    r"(?:to-? ?do|wip|doing|blocked|pending|open|in[ _-]progress|not (?:started|done))(?! ?\w)", re.IGNORECASE
)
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
    """The box that decides a text's status: one that is not ticked, for choice."""
    first = opening_box(text, among_boxes)
    later = list(_LATER_BOX.finditer(first.rest if first else text))
    if not later:
        return first
    # Each mark, and whether it labels a status.
    marks = [(each["mark"].lower(), bool(_STATUS_LABEL.match(each.string, each.end()))) for each in later]
    if first:
        marks.insert(0, (first.mark, bool(_STATUS_LABEL.match(first.rest))))
    else:
        first = Box(EMPTY, bool(later[0]["star"]), text[: later[0].start()] + text[later[0].end() :])
    # Beside a tick, as in `[ ] pending / [x] done`, a box for a status is a legend or a choice.
    has_tick = any(mark == TICK for mark, _ in marks)
    unfinished = (mark for mark, is_status in marks if mark != TICK and not (has_tick and is_status))
    return first._replace(mark=next(unfinished, TICK))


def opening_box(text: str, among_boxes: bool = False) -> Box | None:
    if not (match := _BOX.match(text)) or text.startswith("= ", match.end()):
        return None
    rest, words = text[match.end() :], match["words"]
    if words and (
        _TAG.fullmatch(words) or not (among_boxes or _STATUS_LABEL.fullmatch(words) or _TASK_ID.match(rest))
    ):
        return None
    mark = (words or match["signs"] or match["drawn"] or "").strip(f" \t\ufe0f{_DRAWN}")
    return Box(TICK if mark in _TICKS else mark or EMPTY, bool(match["star"]), rest)


def listed_marks(source: str) -> list[str]:
    """The marks of the lines that look like boxed list items."""
    items = (line[item.end() :] for line in source.split("\n") if (item := _LISTED.match(line)))
    return [box.mark for box in map(box_in, items) if box]


def unticked(text: str) -> str:
    return _LATER_TICK.sub(lambda match: match["code"] or "[ ]", _MARKED_BOX.sub(r"\1[ ]", text))
