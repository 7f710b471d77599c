"""The tasks of a Markdown file: every box, and what is numbered or named as a task."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from harnessctl.specs.boxes import EMPTY, TICK
from harnessctl.specs.identifiers import id_key, whole_of
from harnessctl.specs.language import TASK_WORD, names_order, names_work_put_off
from harnessctl.specs.markdown import BOLD_LEVEL, Block, Outline

NAMED_ID = r"(?:T|TASK)[-_]?\d{1,6}(?:\.\d{1,3}){0,3}(?:[a-z]\d?|[-_][a-z]\d?)?"
NUMERIC_ID = r"\d{1,4}[a-z]?(?:\.\d{1,4}[a-z]?){0,4}"
LETTERED_ID = r"(?-i:[A-Z]{1,2})\d{0,3}(?:\.\d{1,3}){1,3}"
_OPENING = re.compile(
    rf"(?:\[P\]|\W){{0,8}}?(?:(?P<named>{NAMED_ID}(?:[-_][A-Z0-9]{{1,12}}){{0,3}})"
    rf"|(?P<word>(?:sub-?)?{TASK_WORD} ?)?(?P<number>{NUMERIC_ID}|{LETTERED_ID}))"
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
    rf"|(?:\S*\d\S* )?(?:\[\w+\] ?)*~~(?:(?!~~).)+~~(?:(?! ?(?:\w|→|->|, ~~))|\W*(?:{_DROPPED}))",
    re.IGNORECASE | re.DOTALL,
)
_STATUSES = {TICK: "done", EMPTY: "pending", "-": "in_progress", "/": "in_progress", "~": "in_progress"}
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
            return _STATUSES.get(block.box, "unclear")
        if stated := {part.status for part in self.parts} - {"unknown"}:
            return "done" if stated <= {"done", "cancelled"} else "pending"
        if _OPEN_MARK.search(block.prose):
            return "pending"
        return "done" if _DONE_MARK.search(block.prose) else "unknown"

    @property
    def optional(self) -> bool:
        block = self.blocks[0]
        return bool(
            block.starred
            or _OPTIONAL_TITLE.match(self.title.partition("\n")[0])
            or any(_OPTIONAL_HEADING.search(heading.text) for heading in block.headings())
            or (self.id.startswith("#") and _is_under(block, names_work_put_off))
        )


def entries_in(outline: Outline) -> list[Entry]:
    """In the file's order. A box with no id is `<parent>/1` under a task, and otherwise `#1`."""
    openings = _openings(outline)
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
        elif block.box:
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
        owners[block] = by_key[id_key(entry.id.partition("#")[0])] = entry
        entries.append(entry)
    return entries


def _openings(outline: Outline) -> dict[Block, tuple[str, str]]:
    """The blocks that define a task with an id: that id, and the title."""
    matches = {
        block: match
        for block in outline.blocks
        if block.kind != "code" and (match := _OPENING.match(block.text))
    }
    boxed = {block for block in matches if block.box}
    listed = {id_key(_opening(matches[block])[0]) for block in boxed}
    sections = {block.section for block in boxed}
    found = {}
    for block, match in matches.items():
        key = id_key(_opening(match)[0])
        if block in boxed or (key not in listed and _defines_without_box(block, match, sections)):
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


def _defines_without_box(block: Block, match: re.Match[str], sections: set[Block | None]) -> bool:
    """`### T001: Title` is a task. Outside the `sections` of boxed tasks, `- T001 is slow` is not."""
    has_boxes = bool(sections)
    if not (match["named"] or match["word"]):
        is_part = "." in match["number"] and block.kind in ("item", "heading")
        return is_part and not has_boxes and not _is_under(block, names_order)
    if re.match(r"\s?[-–~,+&/→]\s?T?\d", block.text[match.end() :], re.IGNORECASE) or _is_under(
        block, names_order
    ):
        return False
    if block.kind == "heading":
        return not has_boxes or block.level < BOLD_LEVEL
    if has_boxes and not (block.kind == "item" and block.section in sections):
        return False
    return (block.kind != "paragraph" or block.opens_bold) and block.parent is None


def _is_under(block: Block, test: Callable[[str], bool]) -> bool:
    """Whether a heading above the block, other than the file's title, meets the test."""
    return any(test(heading.text) for heading in block.headings() if heading.level > 1)


def _distinct(openings: dict[Block, tuple[str, str]]) -> dict[Block, tuple[str, str]]:
    """The second task to be numbered 1 is `1#2`."""
    uses: Counter[str] = Counter()
    distinct = {}
    for block, (identifier, title) in openings.items():
        uses[key := id_key(identifier)] += 1
        distinct[block] = (f"{identifier}#{uses[key]}" if uses[key] > 1 else identifier, title)
    return distinct


def _just_above(block: Block, entries: list[Entry]) -> Entry | None:
    """The task of a note that was typed on the next line, with too little indentation to nest."""
    if not entries or block.kind == "heading" or entries[-1].blocks[0].kind == "row":
        return None
    last = entries[-1].blocks[-1]
    return entries[-1] if block.line <= last.line + last.text.count("\n") + 1 else None
