"""What a task list says must come first: `(depends on T012)`, `T008 blocks T009`, and Kiro's waves."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from harnessctl.specs.identifiers import LONGEST_RANGE, family, id_key
from harnessctl.specs.language import TASK_WORD
from harnessctl.specs.markdown import Block, Outline
from harnessctl.specs.plan import Link
from harnessctl.specs.task_list import LETTERED_ID, NAMED_ID, NUMERIC_ID, Entry

_ID = rf"(?:{NAMED_ID}|{NUMERIC_ID}|{LETTERED_ID})(?![A-Za-z0-9_%]|\.[A-Za-z0-9])"
_THROUGH = r"\s?(?:[-–—~～]|\.{2,3}|…|to\b|through\b)\s?"
_ONE = rf"(?:{TASK_WORD}\s?)?[#\[]?{_ID}\]?(?:{_THROUGH}{_ID})?"
_NOTE = r"(?:\s?\([^()\n]{0,80}\))"
_AND = r"\s?(?:,\s?and\b|[,，、&+/和と]|and\b)\s?"
_LIST = rf"{_ONE}(?:(?:{_NOTE}?{_AND}|\s(?=T\d)){_ONE}){{0,200}}"
_DEPENDS = (
    r"depend(?:s|ent|ing)?[ _-]?(?:up)?on|depends|dependenc(?:y|ies)(?: on)?|deps?|blocked[ _-]?by"
    r"|prerequisites?|d[eé]pende?n? d[eao]|hängt ab von|зависит от"
    r"|依[赖賴][于於]?|前置(?:任[务務])?|依存(?:関係)?|의존성?|선행"
)
# These also occur in ordinary sentences, so they count only where they open a line or an aside.
_LOOSELY = r"after|(?P<needs>requires?|needs)"
_NEEDS = re.compile(
    rf"(?:(?<![A-Za-z0-9.])(?P<subject>{NAMED_ID}|(?m:^){NUMERIC_ID}){_NOTE}?:?\s)?"
    rf"(?:(?<![A-Za-z])(?:{_DEPENDS})|(?:(?m:^)|(?<=[(（\[]))(?:{_LOOSELY}))"
    rf"(?:\s?[:：])?\s{{0,3}}(?:completion of\s)?(?P<list>{_LIST})",
    re.IGNORECASE,
)
_NEEDS_AFTER = re.compile(rf"(?<=[(（])(?P<list>{_LIST})\s?(?:に依存|에 의존)", re.IGNORECASE)
_BLOCKS = re.compile(
    rf"(?:(?m:^)(?P<subject>{NAMED_ID}|{NUMERIC_ID}){_NOTE}?\s(?:blocks|(?:must \w+ )?before)"
    rf"|(?:(?m:^)|(?<=[(（]))blocks):?\s(?P<list>{_LIST})",
    re.IGNORECASE,
)
_ARROW = re.compile(
    rf"(?<![A-Za-z0-9])(?P<subject>{NAMED_ID}){_NOTE}?\s?(?:→|-{{1,2}}>)\s?(?=(?P<list>(?=T){_LIST}))",
    re.IGNORECASE,
)
_LABEL = re.compile(rf"(?:{_DEPENDS})\s?[:：]?", re.IGNORECASE)
_MEMBER = re.compile(rf"{_NOTE}|({_ID})(?:{_THROUGH}({_ID}))?", re.IGNORECASE)
_DENIED = re.compile(r"(?:\b(?:no|not|never|without|longer)|n't|[不无無])\s?(?:\w+\s)?$", re.IGNORECASE)
_CLOSED = re.compile(r"\s?(?:[)）\].。;；(（|_,]|[-–—]\s|$)", re.MULTILINE)
_WAVES = re.compile(r'"waves"\s*:.*?(?:```|\Z)', re.DOTALL | re.IGNORECASE)
_WAVE = re.compile(r'"tasks"\s*:\s*\[([^\[\]]*)\]', re.IGNORECASE)
_IN_WAVE = re.compile(rf'(?:^|,)\s*(?:"(?:task )?({_ID})[^"\n]*"(?!\s*:)|({_ID}))|"id"\s*:\s*"?({_ID})', re.I)


class Ordering:
    def __init__(self, outline: Outline, entries: Sequence[Entry]) -> None:
        self._outline, self._entries = outline, entries
        self._positions = {id_key(entry.id): index for index, entry in enumerate(entries)}
        self._families = {family(entry.id) for entry in entries}
        # OpenSpec's `## 2. Tests` is no task, yet a task may wait for all that it holds.
        self._groups: dict[str, list[str]] = defaultdict(list)
        for entry in entries:
            if "." in entry.id and not entry.parent:
                self._groups[id_key(entry.id.rpartition(".")[0])].append(entry.id)
        self.needs: dict[str, list[Link]] = defaultdict(list)
        # Tasks named outside a dependency of an existing task.
        self.mentioned: list[Link] = []
        owners = {block: entry for entry in entries for block in entry.blocks}
        column = None
        for before, block in pairwise((None, *outline.blocks)):
            if block is None or block.kind == "code":
                continue
            if block.kind == "row" and not (
                before and before.kind == "row" and before.line + 1 == block.line
            ):
                column = _dependency_column(outline.lines[block.line - 3])
            cells = block.text.split(" | ")
            if block.kind == "row" and column and column < len(cells):
                self._read(f"{cells[0].partition(' ')[0]} depends on {cells[column]}", block.line, None)
            else:
                self._read(_with_label(block), block.line, owners.get(block))
        self.waves = tuple(self._waves())
        self.mentioned += [link for wave in self.waves for link in wave]

    def _read(self, text: str, first_line: int, owner: Entry | None) -> None:
        for pattern in (_NEEDS, _NEEDS_AFTER, _BLOCKS) if owner else (_NEEDS, _BLOCKS, _ARROW):
            for match in pattern.finditer(text):
                subject = match.groupdict().get("subject") or (owner and owner.id)
                if subject and self._is_about_tasks(match):
                    line = first_line + text.count("\n", 0, match.start("list"))
                    self._add(self._name(subject), match["list"], line, reverse=pattern in (_BLOCKS, _ARROW))

    def _is_about_tasks(self, match: re.Match[str]) -> bool:
        """Not `does not depend on T001`, `depends on 3 services`, `Requires 3.11` or `after V1.2`."""
        text, listed = match.string, match["list"]
        if _DENIED.search(text[max(match.start() - 24, 0) : match.start()]):
            return False
        if re.match(LETTERED_ID, listed):
            return family(listed) in self._families
        if not listed.lstrip("#[")[0].isdigit():
            return True
        may_be_version = match.groupdict().get("needs")
        if may_be_version and id_key(_MEMBER.findall(listed)[0][0]) not in self._positions:
            return False
        closed = match.re is _NEEDS_AFTER or _CLOSED.match(text, match.end())
        return bool(closed or ("." in listed and "" in self._families))

    def _add(self, subject: str, listed: str, line: int, *, reverse: bool) -> None:
        if id_key(subject) not in self._positions and id_key(subject) not in self._groups:
            self.mentioned.append(self._link(subject, line))
        for first, last in _MEMBER.findall(listed):
            names = self._named(first, last) if first else []
            for name in names:
                if len(names) > 1 and name == subject:
                    continue
                if reverse:
                    self.mentioned.append(self._link(name, line))
                waiting, needed = (name, subject) if reverse else (subject, name)
                self.needs[waiting].append(self._link(needed, line))

    def _named(self, first: str, last: str) -> list[str]:
        """The tasks that an id or a range stands for. An id that is no task's is kept as typed."""
        ends = [self._name(first)]
        if last:
            # The end of T001-005 and of 2.1-3 leaves out what it shares with the start.
            ends.append(self._name(re.sub(r"\d+$", last, first) if last.isdigit() else last))
            start, end = (self._positions.get(id_key(name)) for name in ends)
            if start is not None and end is not None and 0 < end - start <= LONGEST_RANGE:
                return [entry.id for entry in self._entries[start : end + 1] if "/" not in entry.id]
        return [
            task
            for name in ends
            for task in (
                [name] if id_key(name) in self._positions else self._groups.get(id_key(name), [name])
            )
        ][:LONGEST_RANGE]

    def _name(self, typed: str) -> str:
        """The task's own spelling: T12 and `task 12` are both T012."""
        number = re.sub(r"^\D+", "", typed)
        for spelling in (typed, number, f"T{number}", f"TASK{number}", f"#{number}"):
            if (index := self._positions.get(id_key(spelling))) is not None:
                return self._entries[index].id
        return typed

    def _link(self, name: str, line: int) -> Link:
        return Link(id=name, **self._outline.at(line))

    def _waves(self) -> Iterator[tuple[Link, ...]]:
        """By pattern, since a JSON parser gives no lines and one stray comma would hide every wave."""
        text = "\n".join(self._outline.lines)
        graph = _WAVES.search(text)
        line, counted = 1, 0
        for wave in _WAVE.finditer(text, *graph.span()) if graph else ():
            links = []
            for task in _IN_WAVE.finditer(wave[1]):
                at = wave.start(1) + task.end()
                line, counted = line + text.count("\n", counted, at), at
                links += [self._link(name, line) for name in self._named(task[task.lastindex or 0], "")]
            yield tuple(links)


def _with_label(block: Block) -> str:
    """An item under a bare `Depends on:` reads as if it followed those words."""
    label = block.parent.text if block.parent else ""
    return f"{label} {block.text}" if _LABEL.fullmatch(label) else block.text


def _dependency_column(header: str) -> int | None:
    names = (name.strip(" *") for name in header.strip().strip("|").split("|"))
    return next((index for index, name in enumerate(names) if _LABEL.fullmatch(name)), None)
