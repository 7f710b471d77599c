"""A decision in a terminal or a log."""

from collections.abc import Iterable, Iterator

from harnessctl.records.decisions import Decision, FollowUp, Outcome
from harnessctl.records.text import in_columns, one_line
from harnessctl.reports.decisions.outline import Block, addition, facts, named, outline, standing
from harnessctl.reports.decisions.summary import summary
from harnessctl.reports.lines import Line, line, print_lines

_CELL = 40


def print_decision(decision: Decision, *, whole: bool) -> None:
    """The transcript, or the one page and who stood where."""
    blocks = outline(decision)
    if decision.synthesis and not whole:
        blocks = [*summary(decision, decision.synthesis), *named(standing(decision), decision)]
    lines = [
        line((one_line(decision.question, 1000), "bold")),
        line(("; ".join(f"{label}: {one_line(value)}" for label, value in facts(decision)), "dim")),
        *_lines(blocks),
    ]
    print_lines([*lines, *_record(decision)])


def print_addition(decision: Decision, entry: FollowUp | Outcome) -> None:
    print_lines([*_lines(addition(decision, entry)), *_record(decision)][1:])


def _record(decision: Decision) -> list[Line]:
    files = {f"Record ({decision.status})": decision.path, "Transcript": decision.transcript}
    rows = [line(f"{label}: {one_line(path, 1000)}", wrap=False) for label, path in files.items() if path]
    return rows and [line(), *rows]


def _lines(blocks: Iterable[Block]) -> Iterator[Line]:
    for block in blocks:
        label = (
            f"{block.label}: " if block.label else "",
            "bold yellow" if block.kind == "notice" else "dim",
        )
        if block.kind == "heading":
            yield from (line(), line((one_line(block.text), "bold cyan")))
        elif block.kind == "subheading":
            yield line((one_line(block.text), "bold"), indent=2)
        elif block.kind == "list":
            yield from [line(label, indent=4)] if block.label else []
            yield from (line(f"- {row[0]}", indent=4) for row in block.rows)
        elif block.kind == "links":
            yield from (line(f"- {name}: {text}", indent=4) for name, _, text in block.rows)
        elif block.kind == "table":
            header, *rows = block.rows
            for first, *cells in rows:
                yield line(f"- {first}", indent=4)
                for name, cell in zip(header[1:], cells, strict=True):
                    yield line((f"{name}: ", "dim"), cell, indent=6)
        elif block.kind == "grid":
            yield from _grid(block)
        else:
            yield line(label, block.text, indent=4)


def _grid(block: Block) -> Iterator[Line]:
    rows = [[one_line(cell, _CELL) for cell in row] for row in block.rows]
    for number, (row, text) in enumerate(zip(rows, in_columns(rows), strict=True)):
        style = "dim" if number == 0 else "yellow" if row[-1].startswith("dissents") else ""
        yield line((text, style), indent=4, wrap=False)
