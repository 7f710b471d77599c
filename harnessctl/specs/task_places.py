"""Where in a linked spec's files the tasks are."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from harnessctl.records.errors import HarnessError
from harnessctl.specs.criteria import criteria_in
from harnessctl.specs.identifiers import requirements_in
from harnessctl.specs.language import is_about_tasks, names_criteria, names_tasks
from harnessctl.specs.linked_sources import Layout
from harnessctl.specs.linked_tasks import Listings
from harnessctl.specs.markdown import Block, Outline
from harnessctl.specs.plan import Checklist
from harnessctl.specs.requirements import story_demands
from harnessctl.specs.task_list import Entry, entries_in


def tasks_in(layout: Layout, lists: Sequence[Outline], documents: Sequence[Outline]) -> Listings:
    """Every box of a task list or a plain spec is a task.

    The tools' templates put checklists of their own in specs and designs, so there a box is a task only
    under a heading about tasks.
    """
    is_plain = layout.tool == "markdown"
    documents = [each for each in documents if not layout.is_copy(each.path)]
    for outline in (*lists, *(documents if is_plain else ())):
        if line := outline.left_open:
            cause = f"The code fence or comment on line {line} is never closed, so it hides tasks"
            raise HarnessError(cause, "Close it.", outline.path)
    parts = [_task_part(each, is_spec=each.path in layout.specs, is_plain=is_plain) for each in documents]
    found = {outline: entries for outline in (*lists, *parts) if (entries := entries_in(outline))}
    # Beside the main list, a file that gives nothing a status only talks about the tasks.
    tracked = {
        outline: entries
        for outline, entries in found.items()
        if outline in lists[:1] or any(entry.status != "unknown" for entry in entries)
    }
    return tracked if tracked or lists or not is_plain else dict(list(found.items())[:1])


def _task_part(outline: Outline, *, is_spec: bool, is_plain: bool) -> Outline:
    """The sections named `Tasks`, and the other boxes that are tasks, with their notes and headings."""
    demanded = _demanded(outline) if is_spec else set()
    kept: set[Block] = set()
    for block in outline.blocks:
        if block.box:
            is_task = _is_under_tasks(block) or (is_plain and block.line not in demanded)
        else:
            is_task = block.parent in kept or (is_plain and any(map(opens_tasks, block.headings())))
        if is_task:
            kept.update((block, *block.headings()))
    return outline.keeping(kept.__contains__)


def _demanded(spec: Outline) -> set[int | None]:
    """The lines of requirements and criteria. They are judged, whether or not they have a box."""
    story = story_demands([spec])
    criteria = story.criteria if story.is_excerpt else criteria_in([spec])
    labelled = story.requirements if story.is_excerpt else requirements_in(spec)
    return {each.line for each in (*criteria, *labelled)}


def _is_under_tasks(block: Block) -> bool:
    for heading in block.headings():
        if heading.level > 1 and is_about_tasks(heading.text):
            return True
        if names_criteria(heading.text):
            break
    return False


def opens_tasks(block: Block) -> bool:
    return block.kind == "heading" and names_tasks(block.text)


def without_tasks(outline: Outline, listings: Listings) -> Outline:
    """In a spec that lists its own tasks, `- [ ] 1.1 text` would pass for a numbered requirement."""
    own = (entries for each, entries in listings.items() if each.path == outline.path)
    lines = {entry.blocks[0].line for entries in own for entry in entries}
    return outline.keeping(lambda block: block.kind == "heading" or block.line not in lines)


def open_checklists(outline: Outline, listings: Listings) -> Iterator[Checklist]:
    """Each section with unticked boxes that are neither tasks nor criteria."""
    boxes = [
        Entry("#", block.text, [block]) for block in without_tasks(outline, listings).blocks if block.box
    ]
    boxes = [box for box in boxes if box.status not in ("done", "cancelled") and not box.optional]
    demanded = _demanded(outline) if boxes else set()
    blocks = (box.blocks[0] for box in boxes if box.blocks[0].line not in demanded)
    for section, group in groupby(blocks, lambda block: block.section):
        unticked = list(group)
        yield Checklist(
            heading=section.text if section else "",
            unticked=tuple(" ".join(box.text.split()) for box in unticked),
            **outline.at(unticked[0].line),
        )
