"""Cutting a persona's Markdown into headed blocks and items.

Lines are scanned directly: `gate` and a list of hundreds of personas cannot wait for a Markdown parser.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from harnessctl.personas.vocabulary import field_of
from harnessctl.records.markdown import markdown_lines

_HEADING = re.compile(r" {0,3}(#{1,6})(?:\s+|(?<=##)(?=[^#]))(\S.*)")
_RULE = re.compile(r"\s*(?:-{3,}|\*{3,}|_{3,}|={3,})\s*$")
_MARKER = re.compile(r"([ \t]*)(?:[-*+]\s+|[•·–]\s*|\d{1,3}(?:[.)]\s+|[.)](?=\*)|[、）]\s*)|[①-⑳]\s*)(?=\S)")
_BOLD = re.compile(r"\s*(?:\*\*|__)(.{1,200}?)(?:\*\*|__)(.*)")
_TABLE_RULE = re.compile(r"\s*\|[-:| ]+$")


class Block(NamedTuple):
    title: str
    body: str


def blocks(text: str, title_of: Callable[[str], Block | None]) -> list[Block]:
    """Cuts before each line that `title_of` accepts. The first block is the untitled text above them."""
    found: list[tuple[str, list[str]]] = [("", [])]
    for line, is_code in markdown_lines(text):
        if start := title_of(line) if line and not is_code else None:
            found.append((start.title, [start.body]))
        elif is_code or line[-1:] not in "-*_=" or not _RULE.match(line):
            found[-1][1].append(line)
    return [Block(title, "\n".join(lines).strip("\n").rstrip()) for title, lines in found]


def headings(text: str) -> list[tuple[int, str]]:
    if "#" not in text:
        return []
    matches = (_HEADING.match(line) for line, is_code in markdown_lines(text) if not is_code and "#" in line)
    return [(len(match[1]), plain(match[2])) for match in matches if match]


def under_headings(text: str, deepest: int = 6) -> list[Block]:
    def title_of(line: str) -> Block | None:
        match = _HEADING.match(line)
        return Block(plain(match[2]), "") if match and len(match[1]) <= deepest else None

    return blocks(text, title_of)


def subsections(text: str) -> list[Block]:
    """The blocks under the highest headings in the text."""
    levels = [level for level, _ in headings(text)]
    return under_headings(text, min(levels))[1:] if levels else []


def bold_start(line: str) -> Block | None:
    match = _BOLD.match(line)
    return Block(match[1].strip(" :："), match[2].lstrip(" :：—–-")) if match else None


def label(line: str) -> Block | None:
    """A heading, or the bold words or `Label:` that open a line or a bullet."""
    if heading := _HEADING.match(line):
        return Block(plain(heading[2]), "")
    line = unmarked(line).lstrip("> ")
    words = re.match(r"([^:：*。.]{1,30})[:：](.*)", line)
    return bold_start(line) or (Block(words[1].strip(), words[2].strip()) if words else None)


def model_field(line: str) -> Block | None:
    """A label such as `**Limits**:`, with the field that it names as its title."""
    start = label(line)
    return Block(name, start.body) if start and (name := field_of(start.title)) else None


def list_items(text: str) -> list[str]:
    """The outermost items with what is nested in them, else the rows of a table."""
    lines = [line for line, is_code in markdown_lines(text) if not is_code and line.strip()]
    indent = min((len(match[1]) for line in lines if (match := _MARKER.match(line))), default=0)
    items: list[list[str]] = []
    inside = False
    for line in lines:
        marker = _MARKER.match(line)
        if marker and len(marker[1]) <= indent + 1:
            items.append([line[marker.end() :]])
            inside = True
        elif inside := inside and line[0].isspace():
            items[-1].append(line.strip())
    return ["\n".join(item).strip() for item in items] or _table_rows(lines)


def paragraphs(text: str) -> list[str]:
    return [paragraph.strip() for paragraph in re.split(r"\n[ \t]*\n", text) if paragraph.strip()]


def is_item(line: str) -> bool:
    return bool(_MARKER.match(line))


def unmarked(line: str) -> str:
    return line[marker.end() :] if (marker := _MARKER.match(line)) else line


def plain(text: str) -> str:
    return text.replace("**", "").strip().removesuffix("##").rstrip(" :：")


def _table_rows(lines: list[str]) -> list[str]:
    rows: list[str] = []
    for line in lines:
        if _TABLE_RULE.match(line):
            del rows[-1:]
        elif line.lstrip().startswith("|"):
            cells = (cell.strip() for cell in line.split("|"))
            rows.append(" — ".join(cell for cell in cells if cell and not cell.isdigit()))
    return [row for row in rows if row]
