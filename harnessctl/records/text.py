"""Keeping text from users and models as text, wherever it is shown."""

import json
import re
import unicodedata
from collections.abc import Sequence

_INVISIBLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)
# CI runners obey these when they appear in a job's log.
_LINE_COMMAND = re.compile(r"^([^\S\n]*):(?=:)", re.MULTILINE)
_INLINE_COMMAND = re.compile(r"(##(?:vso)?)\[")


def inert(text: str) -> str:
    """Text that can neither drive a terminal nor command a CI runner. Newlines and tabs stay."""
    visible = _INVISIBLE.sub(lambda match: ascii(match[0])[1:-1], text)
    # A template would be looked up on every call, and almost none has a match.
    spaced = _LINE_COMMAND.sub(lambda match: f"{match[1]}: ", visible)
    return _INLINE_COMMAND.sub(lambda match: f"{match[1]} [", spaced)


def one_line(text: str, limit: int = 200) -> str:
    line = inert(" ".join(text.split()))
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def first_few(names: Sequence[str], separator: str = ", ", *, count: int = 8) -> str:
    more = f" and {len(names) - count:,} more" if len(names) > count else ""
    return separator.join(names[:count]) + more


def display_width(text: str) -> int:
    """An East Asian character takes two cells."""
    wide = 0 if text.isascii() else sum(unicodedata.east_asian_width(c) in ("W", "F") for c in text)
    return len(text) + wide


def in_columns(rows: Sequence[Sequence[str]]) -> list[str]:
    """A line for each row, with the cells aligned."""
    widths = [max(map(display_width, column)) for column in zip(*rows, strict=True)]

    def padded(cell: str, width: int) -> str:
        return cell + " " * (width - display_width(cell))

    return ["  ".join(map(padded, row, widths)).rstrip() for row in rows]


def inert_json(value: object, indent: int | None = 2) -> str:
    """JSON that parses to exactly `value`, and is as safe to print as `inert` text."""
    text = json.dumps(value, indent=indent, ensure_ascii=False)
    visible = _INVISIBLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
    return _INLINE_COMMAND.sub(r"\1\\u005b", visible)


def slugify(text: str, limit: int = 40) -> str:
    """Lower-case words of any script, joined by hyphens; empty if the text has no words."""
    letters = unicodedata.normalize("NFC", text.lower())
    spaced = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in letters)
    return "-".join(spaced.split())[:limit].strip("-")


def whole_word_slug(text: str, limit: int = 40) -> str:
    """Cut between words, in a script that has spaces."""
    slug = slugify(text, limit + 1)
    return slug if len(slug) <= limit else slug.rpartition("-")[0] or slug[:limit]
