"""What a transcript says and in which order. The terminal, Markdown and HTML all show this."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from harnessctl.deliberation.anonymity import labelled, with_names
from harnessctl.records.decisions import Decision, FollowUp, Outcome, Participant, Response, Synthesis, View
from harnessctl.reports.wording import cost_line

UNANIMOUS = (
    "Everyone agreed. Treat that with caution: speakers on one model share its blind spots, "
    "so look for the case against before you act."
)
_SECTIONS = {
    "rationale": "Rationale",
    "implementation_notes": "Implementation Notes",
    "user_impact": "User Impact",
    "evidence_base": "Evidence Base",
    "risk_and_compliance": "Risk & Compliance",
    "operations_impact": "Operations Impact",
    "supply_chain_and_cost": "Supply Chain & Cost",
    "financial_analysis": "Financial Analysis",
}
_FOLLOW_UPS = {"ask": "Follow-up", "add": "New speaker", "dig": "Dispute", "ruling": "Ruling"}
_DISAGREEMENTS = ("Issue", "One side", "Other side", "Root")


@dataclass(frozen=True)
class Block:
    """`label` and a table's header are our own words; `text` and `rows` may be anyone's."""

    kind: Literal["heading", "subheading", "text", "notice", "list", "links", "table", "grid"]
    text: str = ""
    label: str = ""
    # A table's first row is its header. A list has one cell to a row; links have a name, a path and a text.
    rows: Sequence[Sequence[str]] = ()


def facts(decision: Decision) -> list[tuple[str, str]]:
    advisors = any(one.kind == "advisor" for one in decision.participants)
    listed = {
        "Date": decision.timestamp[:10],
        "Convened by": decision.convened_by,
        "Urgency": decision.urgency,
        "Epic": decision.epic_id or "",
        "Model": ", ".join(decision.models),
        "Cost": cost_line(decision.usage),
        "Look back on": str(decision.look_back_on or ""),
        "Advisors": "simulated from their writings, not the people themselves" if advisors else "",
    }
    return [(label, value) for label, value in listed.items() if value]


def outline(decision: Decision) -> list[Block]:
    later: list[FollowUp | Outcome] = [*decision.follow_ups, *decision.outcomes]
    later.sort(key=lambda entry: entry.at)
    blocks = [
        *_conclusion(decision),
        *_context(decision),
        *standing(decision),
        *(_speeches(decision) if decision.participants else ()),
        *(
            _recommendation(decision, decision.synthesis)
            if decision.synthesis and decision.participants
            else ()
        ),
    ]
    return [*named(blocks, decision), *(block for entry in later for block in addition(decision, entry))]


def addition(decision: Decision, entry: FollowUp | Outcome) -> list[Block]:
    stamp = f"{entry.at[:10]}, {entry.by}"
    if isinstance(entry, Outcome):
        return [
            Block("heading", f"Outcome ({stamp})"),
            *text_block("", entry.happened),
            *list_block("Lessons", entry.lessons),
        ]
    blocks = [Block("heading", f"{_FOLLOW_UPS[entry.kind]} ({stamp})"), *text_block("Asked", entry.prompt)]
    blocks += list_block("Also read", entry.files_read)
    blocks += text_block("Replaces", entry.replaced.decision if entry.replaced else "")
    if (one := entry.joined) and one.view and one.response:
        blocks += [Block("subheading", one.caption), *_view(one.view), *_response(decision, one.response)]
    for remark in entry.remarks:
        blocks += [Block("subheading", remark.name), *text_block("", remark.text)]
    return named(blocks, decision)


def _conclusion(decision: Decision) -> Iterator[Block]:
    yield Block("heading", "Decision")
    for absence in decision.missing:
        yield Block("notice", f"{absence.name}, in round {absence.round}: {absence.problem.cause}", "Missing")
    if decision.synthesis:
        yield Block("text", decision.decided)
    elif decision.missing:
        yield Block(
            "text", f"None was reached, and nothing was recorded. {decision.missing[0].problem.remedy}"
        )
        yield Block("text", "Run the same command again: the answers so far are kept, and cost nothing more.")


def _context(decision: Decision) -> Iterator[Block]:
    read = [*decision.context_files, *decision.looked_up, *decision.decisions_read]
    if decision.context or read or decision.constraints or decision.success_criteria:
        yield Block("heading", "Context")
    yield from (Block("text", text) for text in decision.context)
    yield from list_block("Files", read)
    yield from _section("Constraints", list_block("", decision.constraints))
    yield from _section("Success Criteria", list_block("", decision.success_criteria))


def standing(decision: Decision) -> Iterator[Block]:
    if not (everyone := decision.participants):
        return
    yield Block("heading", "Who Stood Where")
    replied = any(one.response for one in everyone)
    rows = [("Speaker", "Round 1", *["Round 2"] * replied, "Standing")]
    for one in everyone:
        said = [one.view, *[one.response] * replied]
        positions = (turn.position if turn else "(no answer)" for turn in said)
        rows.append((one.caption, *positions, _stance(decision, one)))
    yield Block("grid", rows=rows)
    if decision.unanimous:
        yield Block("notice", UNANIMOUS, "Unanimous")
    if len(everyone) == 2 and decision.complete:
        yield Block("text", _pair_result(decision), "Quick council")
    moved = (
        f"{one.caption}: from “{one.view.position}” to “{one.position}”. {one.response.reason}"
        for one in everyone
        if one.key in decision.changed and one.view and one.response
    )
    yield from list_block("Changed positions", moved)
    yield from list_block(
        "Why they sat", (f"{o.name}: {o.chosen_because}" for o in everyone if o.chosen_because)
    )


def _stance(decision: Decision, one: Participant) -> str:
    stance = "dissents" if one.key in decision.dissent else "agrees" if decision.complete else "open"
    return f"{stance}, changed" if one.key in decision.changed else stance


def _pair_result(decision: Decision) -> str:
    if not decision.unanimous:
        return "Conflicting. Consider putting the question to the full council."
    differ = any(one.response and one.response.tensions for one in decision.participants)
    return "Complementary: one position, with reservations about each other's case." if differ else "Aligned."


def _speeches(decision: Decision) -> Iterator[Block]:
    yield Block("heading", "Round 1: Initial Perspectives")
    for one in decision.participants:
        yield from _section(one.caption, _view(one.view) if one.view else ())
    if any(one.response for one in decision.participants):
        yield Block("heading", "Round 2: Cross-Analysis")
    for one in decision.participants:
        yield from _section(one.caption, _response(decision, one.response) if one.response else ())


def _view(view: View) -> Iterator[Block]:
    yield Block(
        "text", view.position + (f" ({view.confidence} confidence)" if view.confidence else ""), "Position"
    )
    yield from text_block("Assessment", view.assessment)
    yield from text_block("Mental Models", ", ".join(view.mental_models))
    yield from list_block("Key Considerations", view.considerations)
    yield from text_block("Recommendation", view.recommendation)
    yield from list_block("Concerns", view.concerns)


def _response(decision: Decision, response: Response) -> Iterator[Block]:
    def name(peer: str) -> str:
        return one.name if (one := labelled(peer, decision.everyone)) else peer

    yield Block("text", response.position, "Final Position")
    yield from text_block("Reason", response.reason)
    yield from list_block("Agreements", response.agreements)
    yield from list_block(
        "Tensions", (f"With {name(t.peer)}, over {t.root}: {t.point}" for t in response.tensions)
    )
    yield from list_block("Overlooked", response.overlooked)
    yield from list_block("Questions Raised", response.questions)


def _recommendation(decision: Decision, synthesis: Synthesis) -> Iterator[Block]:
    yield Block("heading", "Round 3: Recommendation")
    # A gate seat's synthesis has findings instead.
    if any(getattr(synthesis, field) for field in _SECTIONS):
        for field, title in _SECTIONS.items():
            yield from _section(title, text_block("", getattr(synthesis, field) or "Not discussed."))
    lists = {
        "Options": [f"{one.name}{' (chosen)' * one.chosen}: {one.trade_off}" for one in synthesis.options],
        "Earlier Decisions": [
            f"It {one.effect} {one.path}. {one.note}" for one in synthesis.earlier_decisions
        ],
        "Citations": [f"{one.path}:{one.line}: {one.claim} “{one.quote}”" for one in synthesis.citations],
        "Consequences": synthesis.consequences,
    }
    for title, items in lists.items():
        yield from _section(title, list_block("", items))
    yield from _section(
        "Findings", list_block("", (f"{f.severity}: {f.title} ({f.path})" for f in decision.findings))
    )
    yield from _section("Consensus", list_block("", synthesis.consensus))
    if rows := [(item.issue, item.one_side, item.other_side, item.root) for item in synthesis.disagreements]:
        yield from _section("Map of Disagreements", [Block("table", rows=[_DISAGREEMENTS, *rows])])
    yield from _section("Decision Frame", list_block("", synthesis.decision_frame))
    yield from _section("Shared Blind Spots", list_block("", synthesis.blind_spots))
    yield from _section("Actions", list_block("", synthesis.actions))
    yield from _section("Success Metrics", list_block("", synthesis.success_metrics))
    yield from _section("Review Trigger", text_block("", synthesis.review_trigger))
    dissent = [_dissent(one, decision) for one in decision.everyone if one.key in decision.dissent]
    yield from _section("Dissenting Views", list_block("", dissent) or text_block("", "None."))
    yield from _section("Confidence Level", text_block("", (synthesis.confidence or "").capitalize()))


def _dissent(one: Participant, decision: Decision) -> str:
    """In the speaker's own words."""
    first = one.view.recommendation if one.view and one.key not in decision.changed else ""
    return " ".join(
        filter(
            None, [f"{one.caption}: “{one.position}”.", first, one.response.reason if one.response else ""]
        )
    )


def named(blocks: Iterable[Block], decision: Decision) -> list[Block]:
    name = partial(with_names, participants=decision.everyone)
    return [replace(b, text=name(b.text), rows=[list(map(name, row)) for row in b.rows]) for b in blocks]


def _section(title: str, blocks: Iterable[Block]) -> list[Block]:
    return [Block("subheading", title), *body] if (body := list(blocks)) else []


def text_block(label: str, text: str) -> list[Block]:
    return [Block("text", text, label)] if text.strip() else []


def list_block(label: str, items: Iterable[str]) -> list[Block]:
    return (
        [Block("list", label=label, rows=rows)]
        if (rows := [[item] for item in items if item.strip()])
        else []
    )
