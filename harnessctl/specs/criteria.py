"""Finding a spec's acceptance criteria, and knowing when their absence is not proven."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise

from harnessctl.specs.identifiers import family, label, unlabelled
from harnessctl.specs.language import (
    has_scenario,
    is_english,
    is_scenario,
    names_criteria,
    names_something_else,
)
from harnessctl.specs.markdown import BOLD_LEVEL, Block, Outline
from harnessctl.specs.plan import Criterion, Place

_BLANK = re.compile(r"\W*+(?:tbd|todo|fixme|none|none yet|n/a|待定|待补充|无|暂无)?\W*+", re.IGNORECASE)
_LEAD_IN = re.compile(r"([^:：\n]{1,40})(?:[:：]\s*(.*))?", re.DOTALL)


def criteria_in(outlines: Iterable[Outline]) -> list[Criterion]:
    """A criterion with no id of its own is C1, C2 and so on, by position."""
    found: list[Criterion] = []
    uses: Counter[str] = Counter()
    for outline in outlines:
        for block in _declared(outline) or _recognised(outline):
            identifier = (label(block) or f"C{len(found) + 1}").upper()
            uses[identifier] += 1
            found.append(
                Criterion(
                    id=identifier if uses[identifier] == 1 else f"{identifier}#{uses[identifier]}",
                    text=unlabelled(block.text),
                    details=outline.under(block),
                    **outline.at(block.line),
                )
            )
    return found


def possible_criteria(outline: Outline) -> Place | None:
    """The first section that could hold criteria under a name that is not known here."""
    bodies: dict[Block | None, list[Block]] = defaultdict(list)
    for block in outline.blocks:
        if block.kind != "heading":
            bodies[block.section].append(block)
    for heading, body in bodies.items():
        if heading and (names_something_else(heading.text) or names_criteria(heading.text)):
            continue
        listed = any(block.kind in ("item", "row") for block in body)
        foreign = not is_english(" ".join(block.text for block in body))
        is_title = heading is None or heading is outline.blocks[0] or heading.level == 1
        if (listed and foreign) if is_title else (listed or foreign):
            line = (heading or body[0]).line
            return Place(**outline.at(line))
    return None


def _declared(outline: Outline) -> list[Block]:
    """What stands under a criteria heading: its lists and tables, or failing those its sentences."""
    openers = {block for block in outline.blocks if _opens_criteria(block)}
    headings = [block for block in outline.blocks if block.kind == "heading"]
    # A title such as "Acceptance test runner" names the feature, not a section.
    if any(names_something_else(heading.text) or heading in openers for heading in headings[1:]):
        openers -= {title for title in headings[:1] if title.level == 1 and headings[1].level > 1}
    sections: dict[Block, list[Block]] = defaultdict(list)
    running: Block | None = None
    for block in outline.blocks:
        if block in openers:
            # A bold line or a lead-in has no level of its own, so labels after it may still belong to it.
            running = block if block.level >= BOLD_LEVEL or block.kind == "paragraph" else None
            if block.kind != "heading" and _lead_in(block)[1]:
                sections[block].append(block)
            continue
        if block.kind == "heading" and (block.level < BOLD_LEVEL or names_something_else(block.text)):
            running = None
        owners = (block.parent, running, *block.headings())
        if owner := next((owner for owner in owners if owner in openers), None):
            sections[owner].append(block)
    return [block for owner, body in sections.items() for block in _statements(owner, body)]


def _opens_criteria(block: Block) -> bool:
    if block.kind == "heading":
        return names_criteria(block.text)
    name = _lead_in(block)[0]
    return block.kind in ("item", "paragraph") and len(name.split()) <= 3 and names_criteria(name)


def _lead_in(block: Block) -> tuple[str, str]:
    """The two halves of `Acceptance criteria: the file opens`."""
    match = _LEAD_IN.fullmatch(block.text)
    if not match or (match[2] is None and block.text.endswith((".", "。"))):
        return "", ""
    return match[1], match[2] or ""


def _statements(owner: Block, body: list[Block]) -> list[Block]:
    body = [block for block in body if _says_something(block)]
    if listed := [
        block
        for block in body
        if label(block) or (block.kind in ("item", "row") and (block.parent in (None, owner) or block.box))
    ]:
        return listed + _beside(listed, body)
    sentences = [block for block in body if block.kind != "heading"] or body
    # A wrapped sentence is one criterion.
    return sentences[:1] + [
        block
        for before, block in pairwise(sentences)
        if block.line > before.line + 1 or before.text.endswith((".", "。"))
    ]


def _beside(listed: list[Block], body: list[Block]) -> list[Block]:
    """Scenarios, and subsections with no list. Other prose beside a list only explains it."""
    taken, with_lists = set(listed), {heading for block in listed for heading in block.headings()}
    with_text = {block.section for block in body if block.kind != "heading"}
    found = []
    for block in body:
        if block in taken or block.parent or not taken.isdisjoint(block.headings()):
            continue
        if block.kind == "heading":
            is_own = block.level < BOLD_LEVEL and block in with_text and block not in with_lists
            is_criterion = is_own and not names_something_else(block.text)
        else:
            is_criterion = has_scenario(block.text)
        if is_criterion:
            found.append(block)
            taken.add(block)
    return found


def _says_something(block: Block) -> bool:
    return not _BLANK.fullmatch(unlabelled(block.text))


def _recognised(outline: Outline) -> list[Block]:
    """Criteria that no known heading announces, told by their form."""
    other_sections = {
        block for block in outline.blocks if block.kind == "heading" and names_something_else(block.text)
    }
    return [
        block
        for block in outline.blocks
        if block.kind in ("item", "row", "paragraph")
        and (
            is_scenario(unlabelled(block.text))
            or family(label(block) or "") in ("ac", "sc")
            or (block.section not in other_sections and label(block) and _says_something(block))
        )
    ]
