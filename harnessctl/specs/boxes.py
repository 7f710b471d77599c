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
_LATER_BOX = re.compile(
    r"(?:(?<=[^\w\s=] |\d )|(?<= )(?=.{3}[ \t]*$))\[(?P<mark>[ xX])\](?![(\[])(?P<star>\*?) ?", re.M
)
# Words in brackets are also tags, such as [P], [US1] and [Story].
_TAG = re.compile(r"P\d?|[A-Z]{1,4}-?\d+[a-z]?")
_STATUS_WORD = re.compile(
    r"to-? ?do|wip|doing|blocked|pending|open|in[ _-]progress|not (?:started|done)", re.IGNORECASE
)
_TASK_ID = re.compile(r"T-?\d|\d+\.\d|Task \d")
_MARKED_BOX = re.compile(
    rf"(^[ \t>]*(?:{_MARKER}|#+[ \t]*)?|\|[ \t]*| (?=\[[xX]))\[{_SIGNS}\](?![(\[:])", re.MULTILINE
)
_LISTED = re.compile(rf"[ \t>]*{_MARKER}")


class Box(NamedTuple):
    # TICK, EMPTY, or whatever else was typed.
    mark: str
    starred: bool
    # The text without the box.
    rest: str


def box_in(text: str, *, among_boxes: bool = False) -> Box | None:
    """The box that decides a text's status: one that is not ticked, for choice."""
    opening = opening_box(text, among_boxes)
    # Each with the words that follow it.
    boxes = [(opening, opening.rest)] if opening else []
    for later in _LATER_BOX.finditer(opening.rest if opening else text):
        before, after = later.string[: later.start()], later.string[later.end() :]
        mark = EMPTY if later["mark"] == EMPTY else TICK
        boxes.append(
            (
                opening._replace(mark=mark) if opening else Box(mark, bool(later["star"]), before + after),
                after,
            )
        )
    unfinished = [(box, after) for box, after in boxes if box.mark != TICK]
    if len(unfinished) < len(boxes):
        # Beside a tick, as in `[ ] pending [x] done`, a box for a status is a legend or a choice.
        unfinished = [(box, after) for box, after in unfinished if not _STATUS_WORD.match(after)]
    return next((box for box, _ in unfinished), None) or next(
        (box for box, _ in boxes if box.mark == TICK), None
    )


def opening_box(text: str, among_boxes: bool = False) -> Box | None:
    if not (match := _BOX.match(text)) or text.startswith("= ", match.end()):
        return None
    rest, words = text[match.end() :], match["words"]
    if words and (
        _TAG.fullmatch(words) or not (among_boxes or _STATUS_WORD.fullmatch(words) or _TASK_ID.match(rest))
    ):
        return None
    mark = (words or match["signs"] or match["drawn"] or "").strip(f" \t\ufe0f{_DRAWN}")
    return Box(TICK if mark in _TICKS else mark or EMPTY, bool(match["star"]), rest)


def listed_marks(source: str) -> list[str]:
    """The marks of the lines that look like boxed list items."""
    items = (line[item.end() :] for line in source.split("\n") if (item := _LISTED.match(line)))
    return [box.mark for box in map(box_in, items) if box]


def unticked(text: str) -> str:
    return _MARKED_BOX.sub(r"\1[ ]", text)
