"""A Markdown file as a flat list of blocks, the same however its headings and lists were typed."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from textwrap import dedent
from typing import TYPE_CHECKING, Literal

from harnessctl.records.markdown import parse
from harnessctl.specs.boxes import TICK, Box, box_in, listed_marks, opening_box, unticked
from harnessctl.specs.plan import At

if TYPE_CHECKING:
    from markdown_it.token import Token

Kind = Literal["heading", "item", "row", "paragraph", "code"]

# A bold line or a short line that ends in a colon ranks below every real heading.
BOLD_LEVEL, LABEL_LEVEL = 7, 8

_FRONT_MATTER = re.compile(r"\A\ufeff?---[ \t]*\n(?=[\w-]+:).*?\n---[ \t]*$", re.DOTALL | re.MULTILINE)
_BOLD_LINE = re.compile(r"(\*\*|__)([^*_\n]+)\1[ \t]*[:：]?")
_USUAL_BOX = re.compile(r"\[[ xX/~-]\]")
_HTML_BOX = re.compile(r"<input\b[^<>\n]*checkbox[^<>\n]*>", re.IGNORECASE)
# The parser would take it for a link.
_BOX_BEFORE_ASIDE = re.compile(r"\[ \](?=\()")
_FOLD = re.compile(r"^[ \t]*</?(?:details|summary)\b.*", re.IGNORECASE | re.MULTILINE)
_FOLD_TAG = re.compile(r"</?(?:details|summary)\b[^<>]*>", re.IGNORECASE)
# An agent sometimes saves its answer with the fence that it came in.
_WRAPPED = re.compile(r"\A(\s*)(`{3,})(?:markdown|md)[ \t]*(\n.*\n)\2\s*\Z", re.DOTALL | re.IGNORECASE)
_HTML = re.compile(r"<!--.*?(?:-->|\Z)|<(pre|code)\b.*?(?:</\1>|\Z)|<[^<>]*>", re.DOTALL | re.IGNORECASE)
_OPEN_HTML = re.compile(r"<!--(?:(?!-->).)*?(?:<!--|\Z)|<(pre|code)\b(?!.*</\1>)", re.DOTALL | re.IGNORECASE)
_HTML_HEADING = re.compile(r"<h([1-6])\b", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Block:
    kind: Kind
    line: int
    # Without markup, comments or a checkbox. `prose` also leaves out code spans.
    text: str
    prose: str
    # The innermost heading above; for a heading, the one that it comes under.
    section: "Block | None" = None
    # A heading's level, or the number of lists around anything else.
    level: int = 0
    # The list item that holds this block.
    parent: "Block | None" = None
    # The checkbox's mark, and whether a star follows it.
    box: str | None = None
    starred: bool = False
    # An ordered item's number as typed.
    number: str = ""
    opens_bold: bool = False

    def parents(self) -> Iterator["Block"]:
        item = self.parent
        while item:
            yield item
            item = item.parent

    def headings(self) -> Iterator["Block"]:
        """The headings above the block, innermost first."""
        heading = self.section
        while heading:
            yield heading
            heading = heading.section


class Outline:
    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.lines = unticked(text).split("\n")
        self.blocks: list[Block] = []
        self._section: Block | None = None
        # One entry for each open list item: its first block, once that has been read.
        self._items: list[Block | None] = []
        self._number = ""
        self._among_boxes = False
        tokens = parse(_bare(text), path)
        # The line of a fence or comment that was not closed where it should be, and so hides open boxes.
        self.left_open = _left_open(tokens)
        self._read(tokens)

    def at(self, line: int) -> At:
        """The quote is the line as typed, but unticked, so that progress does not change a finding's id."""
        return {"path": self.path, "line": line, "quote": self.lines[line - 1].strip()}

    def under(self, block: Block) -> tuple[str, ...]:
        """The texts that a list item or a heading holds, and the code that follows an item or a paragraph."""
        return tuple(self._held.get(block, ()))

    @cached_property
    def _held(self) -> dict[Block, list[str]]:
        held = defaultdict(list)
        last: dict[Kind, Block] = {}
        for block in self.blocks:
            is_flush = block.kind == "code" and not block.parent
            leads_in = [holder for each in last.values() if is_flush for holder in (each, *each.parents())]
            if block.kind in ("item", "paragraph"):
                last[block.kind] = block
            elif block.kind == "heading" and block.level < BOLD_LEVEL:
                last.clear()
            for holder in {*leads_in, *block.parents(), *block.headings()}:
                held[holder].append(block.text)
        return held

    def keeping(self, wanted: Callable[[Block], bool]) -> "Outline":
        kept = copy(self)
        kept.blocks = list(filter(wanted, self.blocks))
        return kept

    def _read(self, tokens: list["Token"]) -> None:
        cells: list[tuple[str, str]] = []
        line, among_boxes = 1, _among_boxes(tokens)
        for index, token in enumerate(tokens):
            line = token.map[0] + 1 if token.map else line
            opener = tokens[index - 1]
            self._among_boxes = index in among_boxes
            if token.type == "list_item_open":
                self._items.append(None)
                self._number = token.info
            elif token.type == "list_item_close":
                self._items.pop()
            elif token.type == "code_block" and listed_marks(token.content):
                self._read(parse("\n" * (line - 1) + dedent(token.content), self.path, without=("code",)))
            elif token.type in ("fence", "code_block"):
                self._add("code", line, token.content, "")
            elif token.type == "html_block":
                self._html(line, token.content)
            elif token.type == "tr_close" and cells:
                self._row(line, cells)
                cells = []
            elif token.type == "inline" and _is_cell(opener, token):
                cells.append(_plain(token))
            elif token.type == "inline" and opener.type == "heading_open":
                self._heading(line, *_plain(token), level=int(opener.tag[1]))
            elif token.type == "inline" and opener.type == "paragraph_open":
                self._paragraph(line, token)

    def _row(self, line: int, cells: list[tuple[str, str]]) -> None:
        """A cell that opens with a box makes the row boxed, and one that is not ticked decides."""
        texts, proses = zip(*cells, strict=True)
        # In a table, `[]` is an empty list.
        boxes = [box for cell in proses if not cell.startswith("[]") and (box := box_in(cell))]
        boxes.sort(key=lambda box: box.mark == TICK)
        text = " | ".join(texts)
        if first := box_in(proses[0]):
            text = " | ".join(filter(None, [first.rest, *texts[1:]]))
        self._add("row", line, text, " | ".join(proses), box=boxes[0]._replace(rest=text) if boxes else None)

    def _paragraph(self, line: int, token: "Token") -> None:
        text, prose = _plain(token)
        if self._items:
            # A box that is indented too far, or has no bullet, runs on in the item above it.
            texts, proses = text.split("\n"), prose.split("\n")
            starts = [at for at, words in enumerate(texts) if at == 0 or opening_box(words)]
            for start, end in zip(starts, [*starts[1:], None], strict=True):
                words, plain = "\n".join(texts[start:end]), "\n".join(proses[start:end])
                self._add("paragraph", line + start, words, plain, opens_bold=_opens_bold(token.content))
            return
        # Lines typed with no blank between them are one paragraph, yet any of them may be a heading.
        typed, texts, proses = token.content.split("\n"), text.split("\n"), prose.split("\n")
        if len(typed) != len(texts):
            # A code span or a link wraps.
            typed = texts
        for offset, (source, words, plain) in enumerate(zip(typed, texts, proses, strict=True)):
            if _BOLD_LINE.fullmatch(source.strip()):
                self._heading(line + offset, words, plain, level=BOLD_LEVEL)
            elif len(words) <= 40 and words.rstrip().endswith((":", "：")):
                self._heading(line + offset, words, plain, level=LABEL_LEVEL)
            else:
                self._add("paragraph", line + offset, words, plain, opens_bold=_opens_bold(source))

    def _html(self, line: int, html: str) -> None:
        text = _HTML.sub(lambda match: "\n" * match[0].count("\n"), html)
        if heading := _HTML_HEADING.match(html.lstrip()):
            title, _, text = text.partition("\n")
            self._heading(line, title, title, level=int(heading[1]))
            line += 1
        for offset, words in enumerate(text.split("\n")):
            self._add("paragraph", line + offset, words, words)

    def _heading(self, line: int, text: str, prose: str, level: int) -> None:
        while self._section and self._section.level >= level:
            self._section = self._section.section
        box = box_in(text) if box_in(prose) else None
        text, mark = (box.rest, box.mark) if box else (text, None)
        self._section = Block("heading", line, text.strip(), prose, self._section, level, box=mark)
        self.blocks.append(self._section)

    def _add(
        self, kind: Kind, line: int, text: str, prose: str, opens_bold: bool = False, box: Box | None = None
    ) -> None:
        if not text.strip():
            return
        opens_item = kind == "paragraph" and bool(self._items) and self._items[-1] is None
        if kind == "paragraph":
            # In a code span only the usual marks make a box, since `[]` and `[tool]` are code.
            among_boxes = opens_item and self._among_boxes
            plain = box_in(prose, among_boxes=among_boxes)
            box = box_in(text, among_boxes=among_boxes) if plain or _USUAL_BOX.match(text) else None
            box = box._replace(mark=plain.mark) if box and plain else box
            prose = plain.rest if plain else prose
        block = Block(
            "item" if kind == "paragraph" and (opens_item or box) else kind,
            line,
            (box.rest if box else text).strip(),
            prose,
            self._section,
            level=len(self._items),
            parent=next((item for item in reversed(self._items) if item), None),
            box=box.mark if box else None,
            starred=bool(box and box.starred),
            number=self._number if opens_item else "",
            opens_bold=opens_bold,
        )
        if opens_item:
            self._items[-1] = block
        self.blocks.append(block)


def _is_cell(opener: "Token", inline: "Token") -> bool:
    """A header says nothing of its own, unless it has a box."""
    return opener.type == "td_open" or (opener.type == "th_open" and bool(box_in(inline.content)))


def _among_boxes(tokens: list["Token"]) -> set[int]:
    """The positions of the texts that open an item, in the lists where some item has a box."""
    lists: list[list[int]] = []
    found: set[int] = set()
    for index, token in enumerate(tokens):
        if token.type.endswith("_list_open"):
            lists.append([])
        elif token.type == "inline" and tokens[index - 2].type == "list_item_open":
            lists[-1].append(index)
        elif token.type.endswith("_list_close"):
            texts = lists.pop()
            found.update(texts if any(opening_box(tokens[at].content) for at in texts) else ())
    return found


def _left_open(tokens: list["Token"]) -> int | None:
    hiding = None
    for token in tokens:
        if token.type not in ("fence", "html_block") or not token.map:
            continue
        hides = token.map[0] + 1 if set(listed_marks(token.content)) - {TICK} else None
        if token.type == "html_block":
            if hides and _OPEN_HTML.search(token.content):
                return hides
            continue
        # After one fence that is left open, each later one is read inside out, until the last has no end.
        hiding = hiding or hides
        is_unclosed = token.map[1] - token.map[0] == len(re.findall(r".*\n|.+", token.content)) + 1
        holds_opening = re.search(rf"^[ \t]*{token.markup}\w", token.content, re.MULTILINE)
        is_example = token.info.strip().lower() in ("markdown", "md")
        if hides and (is_unclosed or (holds_opening and not is_example)):
            return hides
        if hiding and token.level == 0 and is_unclosed:
            return hiding
    return None


def _bare(text: str) -> str:
    """Without front matter and other wrapping, keeping the line count."""
    if (header := _FRONT_MATTER.match(text)) and not listed_marks(header[0]):
        text = "\n" * header[0].count("\n") + text[header.end() :]
    text = _FOLD.sub(lambda line: _FOLD_TAG.sub("", line[0]), _WRAPPED.sub(r"\1\3", text))
    text = _HTML_BOX.sub(lambda tag: "[x]" if "checked" in tag[0].lower() else "[ ]", text)
    return _BOX_BEFORE_ASIDE.sub("[ ] ", text)


def _opens_bold(source: str) -> bool:
    return (box.rest if (box := opening_box(source)) else source).lstrip().startswith(("**", "__"))


def _plain(inline: "Token") -> tuple[str, str]:
    """An inline's text, with and without its code spans."""
    text, prose = [], []
    for child in inline.children or ():
        if child.type in ("softbreak", "hardbreak"):
            words = "\n"
        elif child.type == "html_inline":
            words = "; " if child.content.startswith("<br") else "\n" * child.content.count("\n")
        else:
            words = child.content
        text.append(words)
        prose.append("…" if child.type == "code_inline" else words)
    return "".join(text), "".join(prose)
