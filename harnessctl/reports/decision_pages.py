"""A decision as Markdown, which is also its record, and as one self-contained HTML page."""

import sys
from collections.abc import Iterable

from harnessctl.records.decisions import Decision, FollowUp, Outcome
from harnessctl.reports.decision_outline import Block, addition, facts, outline
from harnessctl.reports.markdown_text import text


def decision_markdown(decision: Decision) -> str:
    listed = "\n".join(f"- **{label}:** {_whole(value)}" for label, value in facts(decision))
    return f"# Council Decision: {_whole(decision.question)}\n\n{listed}\n\n{_markdown(outline(decision))}"


def addition_markdown(decision: Decision, entry: FollowUp | Outcome) -> str:
    return _markdown(addition(decision, entry))


def decision_html(decision: Decision) -> str:
    from harnessctl.reports.pages import render_page

    return render_page("decision.html", decision=decision, facts=facts(decision), blocks=outline(decision))


def _markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_block, blocks)) + "\n"


def _block(block: Block) -> str:
    label = f"**{block.label}:** " if block.label else ""
    if block.kind in ("heading", "subheading"):
        return f"{'##' if block.kind == 'heading' else '###'} {_whole(block.text)}"
    if block.kind == "notice":
        return f"> {label}{_whole(block.text)}"
    if block.kind == "text":
        return label + "\n\n".join(_whole(line) for line in block.text.split("\n") if line.strip())
    if block.kind == "list":
        return (f"{label.rstrip()}\n\n" if label else "") + "\n".join(
            f"- {_whole(row[0])}" for row in block.rows
        )
    header, *rows = (f"| {' | '.join(map(_whole, row))} |" for row in block.rows)
    return "\n".join([header, "|---" * len(block.rows[0]) + "|", *rows])


def _whole(untrusted: str) -> str:
    """A record is never cut short."""
    return text(untrusted, sys.maxsize)
