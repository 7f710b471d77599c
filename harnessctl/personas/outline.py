"""Cutting a persona's Markdown into headed blocks and items."""

import re
from collections.abc import Callable
from textwrap import dedent
from typing import NamedTuple

from harnessctl.personas.vocabulary import field_of
from harnessctl.records.markdown import BLOCKS_ONLY, Line, markdown_lines, parse, regular

_MARKER = re.compile(r"[ \t]*(?:[-*+]|\d{1,3}\.)\s+(?=\S)")
_BOLD = re.compile(r"\s*(?:\*\*|__)(.{1,200}?)(?:\*\*|__)(.*)")


class Block(NamedTuple):
    title: str
    body: str


def blocks(text: str, title_of: Callable[[str], Block | None]) -> list[Block]:
    """Cuts before each line that `title_of` accepts. The first block is the untitled text above them."""
    return _cut(text, lambda line: title_of(line.text))


def _cut(text: str, title_of: Callable[[Line], Block | None]) -> list[Block]:
    found: list[tuple[str, list[str]]] = [("", [])]
    for line in markdown_lines(text):
        if start := title_of(line) if line.text and not line.is_code else None:
            found.append((start.title, [start.body]))
        elif not line.is_rule:
            found[-1][1].append(line.text)
    return [Block(title, "\n".join(lines).strip("\n").rstrip()) for title, lines in found]


def headings(text: str) -> list[tuple[int, str]]:
    lines = markdown_lines(text) if "#" in text else ()
    return [(line.level, plain(line.title)) for line in lines if line.title]


def under_headings(text: str, deepest: int = 6) -> list[Block]:
    def title_of(line: Line) -> Block | None:
        return Block(plain(line.title), "") if line.title and line.level <= deepest else None

    return _cut(text, title_of)


def subsections(text: str) -> list[Block]:
    """The blocks under the highest headings in the text."""
    levels = [level for level, _ in headings(text)]
    return under_headings(text, min(levels))[1:] if levels else []


def bold_start(line: str) -> Block | None:
    match = _BOLD.match(line)
    return Block(match[1].strip(" :："), match[2].lstrip(" :：—–-")) if match else None


def label(line: str) -> Block | None:
    """A heading, or the bold words or `Label:` that open a line or a bullet."""
    if heading := headings(line):
        return Block(heading[0][1], "")
    line = unmarked(line).lstrip("> ")
    words = re.match(r"([^:：*。.]{1,30})[:：](.*)", line)
    return bold_start(line) or (Block(words[1].strip(), words[2].strip()) if words else None)


def model_field(line: str) -> Block | None:
    """A label such as `**Limits**:`, with the field that it names as its title."""
    start = label(line)
    return Block(name, start.body) if start and (name := field_of(start.title)) else None


def list_items(text: str) -> list[str]:
    """The outermost items with what is nested in them, else the rows of a table."""
    lines = (text := dedent(text)).split("\n")
    items: list[str] = []
    rows: list[list[str]] = []
    tokens = parse(text, without=BLOCKS_ONLY)
    for index, token in enumerate(tokens):
        if token.type == "list_item_open" and token.level == 1 and token.map:
            first, *rest = lines[token.map[0] : token.map[1]]
            nested = (line.strip() for line in rest if line[:1].isspace() and line.strip())
            items.append("\n".join([unmarked(first).strip(), *nested]))
        elif token.type == "tr_open":
            rows.append([])
        elif token.type == "td_open" and (cell := tokens[index + 1].content) and not cell.isdigit():
            rows[-1].append(cell)
    return items or [" — ".join(row) for row in rows if row]


def paragraphs(text: str) -> list[str]:
    return [paragraph.strip() for paragraph in re.split(r"\n[ \t]*\n", text) if paragraph.strip()]


def is_item(line: str) -> bool:
    return bool(_MARKER.match(regular(line)))


def unmarked(line: str) -> str:
    return marker.string[marker.end() :] if (marker := _MARKER.match(regular(line))) else line


def plain(text: str) -> str:
    return text.replace("**", "").strip().rstrip(" :：")
