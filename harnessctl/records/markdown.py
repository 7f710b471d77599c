"""Telling code from prose in Markdown, for readers that cannot wait for a parser."""

import re
from collections.abc import Iterator

_FENCE = re.compile(r"[ \t]*(`{3,}(?=[^`]*$)|~{3,})")


def markdown_lines(text: str) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it is fenced code."""
    fence = ""
    for line in map(str.rstrip, text.split("\n")):
        match = _FENCE.match(line) if "```" in line or "~~~" in line else None
        yield line, bool(fence or match)
        if match and not fence:
            fence = match[1]
        elif match and match[1].startswith(fence) and not line[match.end() :].strip():
            fence = ""
