"""Telling the tasks of a Markdown file from its notes and checklists."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from harnessctl.dossier.specs.identifiers import family, id_key, whole_of
from harnessctl.dossier.specs.language import (
    names_checklist,
    names_criteria,
    names_order,
    names_sign_off,
    names_validation,
    names_work_put_off,
)
from harnessctl.dossier.specs.markdown import BOLD_LEVEL, Block, Outline

NAMED_ID = r"(?:T|TASK)[-_]?\d{1,6}(?:\.\d{1,3}){0,3}(?:[a-z]\d?|[-_][a-z]\d?)?"
NUMERIC_ID = r"\d{1,4}[a-z]?(?:\.\d{1,4}[a-z]?){0,4}"
LETTERED_ID = r"(?-i:[A-Z]{1,2})\d{0,3}(?:\.\d{1,3}){1,3}"
TASK_WORD = r"(?:tasks?|任[务務]|タスク|태스크|작업|tareas?|tarefas?|tâches?|aufgaben?|задач[аи]?)"
_OPENING = re.compile(
    rf"(?:\[P\]|\W){{0,8}}?(?:(?P<named>{NAMED_ID}(?:[-_][A-Z0-9]{{1,12}}){{0,3}})"
    rf"|(?P<word>{TASK_WORD} ?)?(?P<number>{NUMERIC_ID}|{LETTERED_ID}))"
    r"(?:[.:：)\]、*]+(?![0-9])|(?=\s|$)|(?(named)(?![A-Za-z0-9])|(?!)))",
    re.IGNORECASE,
)
_OPTIONAL_WORD = r"(?:optional|opcional|optionnel|可[选選]|任意|オプション|선택(?:사항)?)"
_OPTIONAL = rf"[(\[（【]\s?{_OPTIONAL_WORD}\s?[)\]）】,:：]"
_OPTIONAL_HEADING = re.compile(rf"{_OPTIONAL}|^optional\s?[:：]", re.IGNORECASE)
# Inside a sentence or a list, as in `name, avatar (optional), email`, the word is about something else.
_OPTIONAL_TITLE = re.compile(
    rf"(?:\[\w+\] ?)*(?:{_OPTIONAL}|optional\s?[:：])|[^,，、]*{_OPTIONAL}(?<![,:：])[.。]?\s*$",
    re.IGNORECASE,
)
_DROPPED = r"skip|cancel|remov|delet|defer|drop|not? |n/a|obsolete|supersed|moved|replaced|won't|不|取消|跳"
# `T002 ~~Redis~~ Postgres cache` rewords a task. One that is dropped loses its id, or has only a reason left.
_STRUCK_OUT = re.compile(
    rf"~~(?:{NAMED_ID}|{NUMERIC_ID})"
    rf"|(?:\S*\d\S* )?(?:\[\w+\] ?)*~~(?:(?!~~).)+~~(?:(?! ?\w)| ?(?:{_DROPPED}))",
    re.IGNORECASE | re.DOTALL,
)
_STATUSES = {
    "x": "done",
    "✓": "done",
    "✔": "done",
    "-": "in_progress",
    "/": "in_progress",
    "~": "in_progress",
}
_DONE_MARK = re.compile(r"✅|\[x\]", re.IGNORECASE)
_OPEN_MARK = re.compile(r"[⬜☐]|\[ \]")


@dataclass(eq=False)
class Entry:
    """A task as it is typed: its own block, then the notes that belong to it."""

    id: str
    title: str
    blocks: list[Block]
    parent: "Entry | None" = None
    parts: list["Entry"] = field(default_factory=list)

    @property
    def status(self) -> str:
        block = self.blocks[0]
        if _STRUCK_OUT.match(block.text):
            return "cancelled"
        if block.box:
            return _STATUSES.get(block.box, "pending")
        if self.parts:
            return "done" if all(part.status in ("done", "cancelled") for part in self.parts) else "pending"
        if _DONE_MARK.search(block.text):
            return "done"
        return "pending" if _OPEN_MARK.search(block.prose) else "unknown"

    @property
    def optional(self) -> bool:
        block = self.blocks[0]
        return bool(
            block.starred
            or _OPTIONAL_TITLE.match(self.title.partition("\n")[0])
            or any(_OPTIONAL_HEADING.search(heading.text) for heading in block.headings())
        )


def entries_in(outline: Outline) -> list[Entry]:
    """In the file's order. A box with no id is `<parent>/1` under a task, and otherwise `#1`."""
    openings = _openings(outline)
    sections = {block.section for block in openings}
    named = any(family(identifier) in ("t", "task") for identifier, _ in openings.values())
    boxes = [block for block in outline.blocks if block.box]
    if not openings and all(_is_under(block, _names_validation_checklist) for block in boxes):
        # What a template leaves when its tasks are taken away.
        return []
    alone = {block for block in boxes if block.section in sections or not _is_checklist(block, named)}
    # A checklist with no task beside it is the task list.
    only_checklists = not openings and not alone
    entries: list[Entry] = []
    by_key: dict[str, Entry] = {}
    owners: dict[Block | None, Entry | None] = {}
    counts: Counter[Entry | None] = Counter()
    for block in outline.blocks:
        owner = owners.get(block.parent) or owners.get(block.section)
        if block in openings:
            identifier, title = openings[block]
            whole = by_key.get(id_key(whole_of(identifier) or "")) if "." in identifier else None
            entry = Entry(identifier, title, [block], owner or whole)
        elif block.box and (owner or block in alone or only_checklists):
            counts[owner] += 1
            entry = Entry(
                f"{owner.id}/{counts[owner]}" if owner else f"#{counts[None]}", block.text, [block], owner
            )
        else:
            owners[block] = owner = owner or _just_above(block, entries)
            if owner:
                owner.blocks.append(block)
            continue
        if entry.parent:
            entry.parent.parts.append(entry)
        owners[block] = by_key[id_key(entry.id)] = entry
        entries.append(entry)
    return entries


def open_boxes_beside(entries: Sequence[Entry], outline: Outline) -> list[Block]:
    """Unticked boxes that are no task's, and that nothing marks as optional, dropped or for later."""
    tasks = {entry.blocks[0] for entry in entries}
    boxes = (Entry("", block.text, [block]) for block in outline.blocks if block.box and block not in tasks)
    return [
        box.blocks[0]
        for box in boxes
        if box.status not in ("done", "cancelled")
        and not box.optional
        and not _is_under(box.blocks[0], names_work_put_off)
    ]


def _openings(outline: Outline) -> dict[Block, tuple[str, str]]:
    """The blocks that define a task with an id: that id, and the title."""
    matches = {
        block: match
        for block in outline.blocks
        if block.kind != "code" and (match := _OPENING.match(block.text))
    }
    boxed = {block for block in matches if block.box}
    listed = {id_key(_opening(matches[block])[0]) for block in boxed}
    found = {}
    for block, match in matches.items():
        key = id_key(_opening(match)[0])
        if block in boxed or (key not in listed and _defines_without_box(block, match, bool(boxed))):
            listed.add(key)
            found[block] = _opening(match)
    numbered = {block: (block.number, block.text) for block in outline.blocks if block.box and block.number}
    if found or any(block.box for block in outline.blocks):
        return _distinct(found or numbered)
    return _distinct(_plain_steps(outline, matches))


def _plain_steps(outline: Outline, matches: dict[Block, re.Match[str]]) -> dict[Block, tuple[str, str]]:
    """With no box and no id in the file, the tasks are its numbered items, or else its numbered headings."""
    steps = {
        block: (block.number, block.text) for block in outline.blocks if block.number and not block.parent
    }
    return steps or {block: _opening(match) for block, match in matches.items() if block.kind == "heading"}


def _opening(match: re.Match[str]) -> tuple[str, str]:
    identifier = match["number"] or re.sub("^[A-Za-z]+", lambda prefix: prefix[0].upper(), match["named"])
    return identifier, match.string[match.end() :].strip(" :：|–—-")


def _defines_without_box(block: Block, match: re.Match[str], has_boxes: bool) -> bool:
    """`### T001: Title` is a task. Beside boxed tasks, `- T001 blocks T002` is only a remark."""
    if not (match["named"] or match["word"]):
        is_part = "." in match["number"] and block.kind in ("item", "heading")
        return is_part and not has_boxes and not _is_under(block, names_order)
    if re.match(r"\s?[-–~,+&/→]\s?T?\d", block.text[match.end() :], re.IGNORECASE) or _is_under(
        block, names_order
    ):
        return False
    if block.kind == "heading":
        return not has_boxes or block.level < BOLD_LEVEL
    return not has_boxes and (block.kind != "paragraph" or block.opens_bold) and block.parent is None


def _names_validation_checklist(heading: str) -> bool:
    """`Validation` or `Validation Checklist`, but not `Email verification`."""
    return names_validation(heading) and (
        names_checklist(heading) or (heading.isascii() and heading.isalpha())
    )


def _is_under(block: Block, *tests: Callable[[str], bool]) -> bool:
    """Whether a heading above the block, other than the file's title, meets one of the tests."""
    return any(test(heading.text) for heading in block.headings() if heading.level > 1 for test in tests)


def _distinct(openings: dict[Block, tuple[str, str]]) -> dict[Block, tuple[str, str]]:
    """Numbers that start again in another list are positions, not ids that clash."""
    homes: dict[str, tuple[Block | None, Block | None]] = {}
    uses: Counter[str] = Counter()
    distinct = {}
    for block, (identifier, title) in openings.items():
        home = (block.section, block.parent)
        restarts = homes.setdefault(identifier, home) != home and not family(identifier)
        uses[identifier] += 1
        if restarts or (block.number == identifier and uses[identifier] > 1):
            distinct[block] = (f"{identifier}#{uses[identifier]}", title)
        else:
            distinct[block] = (identifier, title)
    return distinct


def _is_checklist(block: Block, named: bool) -> bool:
    """Where tasks are T001, a box's lack of an id is a sign too, so more headings are enough."""
    return _is_under(block, names_checklist, names_criteria) or (
        named and _is_under(block, names_validation, names_sign_off, names_order)
    )


def _just_above(block: Block, entries: list[Entry]) -> Entry | None:
    """The task of a note that was typed on the next line, with too little indentation to nest."""
    if not entries or block.kind == "heading" or entries[-1].blocks[0].kind == "row":
        return None
    last = entries[-1].blocks[-1]
    return entries[-1] if block.line <= last.line + last.text.count("\n") + 1 else None
