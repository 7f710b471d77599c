"""Styled lines, printed in colour and wrapped on a terminal, and as they are anywhere else."""

import sys
from collections.abc import Iterable
from typing import NamedTuple

from harnessctl.records.text import inert

Span = str | tuple[str, str]
"""Text, or text and its rich style."""


class Line(NamedTuple):
    """Every row of a line is indented, so a newline in reviewed text cannot pose as a heading."""

    spans: tuple[Span, ...]
    indent: int
    wrap: bool


def line(*spans: Span, indent: int = 0, wrap: bool = True) -> Line:
    return Line(spans, indent, wrap)


def print_lines(lines: Iterable[Line]) -> None:
    if sys.stdout.isatty():
        _print_styled(lines)
    else:
        print(inert("\n".join(map(_plain, lines))))


def _plain(item: Line) -> str:
    text = "".join(span if isinstance(span, str) else span[0] for span in item.spans)
    return "\n".join((" " * item.indent + row).rstrip() for row in text.split("\n"))


def _print_styled(lines: Iterable[Line]) -> None:
    from rich.console import Console
    from rich.segment import Segment, Segments
    from rich.text import Text

    console = Console()
    segments: list[Segment] = []
    for item in lines:
        text = Text.assemble(
            *(inert(span) if isinstance(span, str) else (inert(span[0]), span[1]) for span in item.spans)
        )
        width = max(20, min(console.width, 120) - item.indent)
        folded = item.wrap and text.cell_len > width
        for row in text.wrap(console, width) if folded else text.split(allow_blank=True):
            # Wrapping can bring `::` to the start of a row, and some CI jobs run in a terminal.
            safe = inert(row.plain)
            content = row.render(console) if safe == row.plain else [Segment(safe)]
            segments += [Segment(" " * item.indent), *content, Segment.line()]
    console.print(Segments(segments), crop=False)
