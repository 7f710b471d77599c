"""A decision as Markdown, which is also its record, and as one self-contained HTML page."""

import re
from collections.abc import Iterable

from harnessctl.deliberation.archive import link
from harnessctl.documents.decision_page import NUMBERED, DecisionPage
from harnessctl.records.decisions import Decision, FollowUp, Outcome
from harnessctl.records.markdown_escaping import cell, fenced, inline, paragraphs
from harnessctl.records.text import one_line
from harnessctl.reports.decisions.outline import Block, addition, facts, outline
from harnessctl.reports.decisions.summary import DECIDED, summary


def page_markdown(decision: Decision, like: DecisionPage | None = None) -> str:
    """One page, in the form of the record `like`."""
    assert decision.synthesis and decision.path and decision.transcript
    form, day = like.form if like else "own", decision.timestamp[:10]
    title = inline(one_line(decision.synthesis.title or decision.question))
    if like and (numbered := NUMBERED.match(decision.id)):
        label = re.match(r"(ADR\W*)?(\d+)(\W+)", like.title, re.IGNORECASE)
        title = (
            f"{label[1] or ''}{int(numbered[2]):0{len(label[2]) * label[2].startswith('0')}}{label[3]}{title}"
            if label
            else title
        )
    tops = {
        "own": f"# {title}\n\n- **Status:** Proposed\n- **Date:** {day}",
        "madr": f"---\nstatus: proposed\ndate: {day}\n---\n\n# {title}",
        "nygard": f"# {title}\n\nDate: {day}\n\n## Status\n\nProposed",
    }
    speakers = inline(", ".join(one.caption for one in decision.participants))
    ending = (
        f"## More Information\n\nDebated by {speakers}, as played by {inline(', '.join(decision.models))}. "
        f"The [transcript]({link(decision.path, decision.transcript)}) has all that was said."
    )
    return (
        f"{tops[form]}\n\n{_markdown(summary(decision, decision.synthesis, form), decision.path)}\n{ending}\n"
    )


def with_ruling(page: DecisionPage, decision: Decision) -> tuple[str, str]:
    """The page with what was decided written anew, and the text that this replaced. Other sections stay."""
    assert decision.synthesis
    fresh = DecisionPage(page.path, _markdown(summary(decision, decision.synthesis, page.form), page.path))
    new, old = (
        [one for one in side.sections if one.level == 2 and one.title in DECIDED] for side in (fresh, page)
    )
    texts = {one.title: fresh.lines[one.start : one.end] for one in new}
    lines: list[str] = []
    position = 0
    for section in old:
        lines += [*page.lines[position : section.start], *texts.pop(section.title, [])]
        position = section.end
    if not old:
        lines, position = list(page.lines), len(page.lines)
    lines += [*(row for rows in texts.values() for row in rows), *page.lines[position:]]
    return "\n".join(lines), "\n".join(row for one in old for row in page.lines[one.start : one.end]).strip()


def decision_markdown(decision: Decision) -> str:
    """The transcript."""
    listed = "\n".join(f"- **{label}:** {inline(value)}" for label, value in facts(decision))
    return f"# Council Decision: {inline(decision.question)}\n\n{listed}\n\n{_markdown(outline(decision))}"


def addition_markdown(decision: Decision, entry: FollowUp | Outcome) -> str:
    text = _markdown(addition(decision, entry))
    if isinstance(entry, FollowUp) and entry.replaced_text:
        text += f"\n## What the page said before\n\n{fenced(entry.replaced_text, 'markdown')}\n"
    return text


def decision_html(decision: Decision) -> str:
    from harnessctl.reports.pages import render_page

    return render_page("decision.html", decision=decision, facts=facts(decision), blocks=outline(decision))


def _markdown(blocks: Iterable[Block], path: str = "") -> str:
    return "\n\n".join(_block(block, path) for block in blocks) + "\n"


def _block(block: Block, path: str) -> str:
    label = f"**{block.label}:** " if block.label else ""
    if block.kind in ("heading", "subheading"):
        return f"{'##' if block.kind == 'heading' else '###'} {inline(block.text)}"
    if block.kind == "notice":
        return f"> {label}{inline(block.text)}"
    if block.kind == "text":
        text = "\n\n".join(paragraphs(block.text))
        return f"{label.rstrip()}\n\n{text}" if label and text.startswith("```") else label + text
    if block.kind == "list":
        items = "\n".join(f"- {inline(row[0])}" for row in block.rows)
        return f"{label.rstrip()}\n\n{items}" if label else items
    if block.kind == "links":
        return "\n".join(f"- {_link(name, path, to)}: {inline(text)}" for name, to, text in block.rows)
    header, *rows = (f"| {' | '.join(map(cell, row))} |" for row in block.rows)
    return "\n".join([header, "|---" * len(block.rows[0]) + "|", *rows])


def _link(name: str, source: str, target: str) -> str:
    """`name` is the target, or the target and a line. A file outside the project has no address."""
    if target.startswith("("):
        return inline(name)
    return f"[{inline(name)}]({link(source, target)}{name.removeprefix(target).replace(':', '#L')})"
