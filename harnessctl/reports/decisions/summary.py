"""A decision on one page. What a model wrote is cut to length here, and stands whole in the transcript."""

from collections.abc import Iterator
from itertools import groupby

from harnessctl.documents.decision_page import Form
from harnessctl.records.decisions import Decision, Synthesis
from harnessctl.records.text import one_line
from harnessctl.reports.decisions.outline import UNANIMOUS, Block, list_block, named, text_block

# The sections that come from the synthesis, which a ruling writes anew.
DECIDED = {"Decision", "Decision Outcome", "Earlier Decisions", "Considered Options", "Evidence"}
DECIDED |= {"Consequences", "Dissent"}
_ITEMS, _ITEM_LENGTH, _PARAGRAPH_LENGTH = 4, 300, 700


def summary(decision: Decision, synthesis: Synthesis, form: Form = "own") -> list[Block]:
    consequences = list_block("", map(_short, synthesis.consequences[:_ITEMS]))
    options = (
        _short(f"{option.name}{' (chosen)' * option.chosen}: {option.trade_off}")
        for option in synthesis.options[:_ITEMS]
    )
    earlier = [
        (
            one.path,
            one.path,
            f"{'Kept' if one.effect == 'keeps' else 'Overturned, if this is accepted'}. {_short(one.note)}",
        )
        for one in synthesis.earlier_decisions
    ]
    cited = [(f"{one.path}:{one.line}", one.path, _short(one.claim)) for one in synthesis.citations[:_ITEMS]]
    is_madr = form == "madr"
    decided = list(_decided(synthesis, is_madr))
    if is_madr and consequences:
        decided += [Block("subheading", "Consequences"), *consequences]
    sections = {
        "Decision Outcome" if is_madr else "Decision": decided,
        "Context and Problem Statement" if is_madr else "Context": list(_context(decision)),
        "Earlier Decisions": [Block("links", rows=earlier)] if earlier else [],
        "Considered Options": list_block("", options),
        "Evidence": [Block("links", rows=cited)] if cited else [],
        "Consequences": [] if is_madr else consequences,
        "Dissent": list_block("", _dissent(decision)) or [Block("text", f"None. {UNANIMOUS}")],
    }
    blocks = [block for title, body in sections.items() if body for block in (Block("heading", title), *body)]
    return named(blocks, decision)


def _decided(synthesis: Synthesis, is_madr: bool) -> Iterator[Block]:
    chosen = next((option.name for option in synthesis.options if option.chosen), "")
    opening = f'Chosen option: "{_short(chosen)}". ' if is_madr and chosen else "Chosen option: " * is_madr
    yield Block("text", opening + synthesis.decision)
    yield from text_block("Why", one_line(synthesis.rationale, _PARAGRAPH_LENGTH))
    yield from text_block("Confidence", (synthesis.confidence or "").capitalize())


def _context(decision: Decision) -> Iterator[Block]:
    yield Block("text", one_line(" ".join([decision.question, *decision.context]), _PARAGRAPH_LENGTH))
    if constraints := list_block("", decision.constraints):
        yield from (Block("subheading", "Constraints"), *constraints)


def _dissent(decision: Decision) -> Iterator[str]:
    """Everyone is named. Those who hold one position share a line, with the first one's reason."""
    dissenters = [one for one in decision.everyone if one.key in decision.dissent]
    dissenters.sort(key=lambda one: one.position.casefold())
    for _, group in groupby(dissenters, key=lambda one: one.position.casefold()):
        first, *_ = alike = list(group)
        reason = first.response.reason if first.response else first.view.recommendation if first.view else ""
        yield f"{', '.join(one.caption for one in alike)}: “{_short(first.position)}”. {_short(reason)}"


def _short(text: str) -> str:
    return one_line(text, _ITEM_LENGTH)
