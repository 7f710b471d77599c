"""A Markdown file as a flat list of blocks, the same however its headings and lists were typed."""

import re
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass
from functools import cache
from textwrap import dedent
from typing import TYPE_CHECKING, Literal

from harnessctl.dossier.specs.sources import BULLETS, unticked
from harnessctl.records.errors import HarnessError

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

Kind = Literal["heading", "item", "row", "paragraph", "code"]

# A bold line or a short line that ends in a colon ranks below every real heading.
BOLD_LEVEL, LABEL_LEVEL = 7, 8
# A list and its item take a level each. Any deeper, the parser skips the rest of the file without a word.
MAX_NESTED_LISTS = 14
_PARSER_DEPTH = 2 * MAX_NESTED_LISTS + 2

_ODD_SPACES = str.maketrans("\xa0\u202f\u3000", "   ", "\u200b\ufeff")
_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(?=[\w-]+:).*?\n---[ \t]*$", re.DOTALL | re.MULTILINE)
_BULLET = re.compile(rf"^([ \t]*)(?:[{BULLETS}][ \t]*|[-*+](?=\[.\]))", re.MULTILINE)
_NUMBER = re.compile(r"^([ \t]*)[(（]?(\d{1,3})(?:[、．）]|\)[ \t])[ \t]*", re.MULTILINE)
_TIGHT_HEADING = re.compile(r"^(#{2,6})(?=[^#\s])", re.MULTILINE)
_BOLD_LINE = re.compile(r"(\*\*|__)([^*_\n]+)\1[ \t]*[:：]?")
_BOX = re.compile(r"\[([ xX~/✓✔-]?)\](\*?)\s*")
_BOXED_LINE = re.compile(r"^[ \t]*(?:[-*+]|\d+[.)]) \[[ xX]\]", re.MULTILINE)
_FOLD = re.compile(r"^[ \t]*</?(?:details|summary)\b.*", re.IGNORECASE | re.MULTILINE)
_FOLD_TAG = re.compile(r"</?(?:details|summary)\b[^<>]*>", re.IGNORECASE)
# An agent sometimes saves its answer with the fence that it came in.
_WRAPPED = re.compile(r"\A(\s*)(`{3,})(?:markdown|md)[ \t]*(\n.*\n)\2\s*\Z", re.DOTALL | re.IGNORECASE)
_HTML = re.compile(r"<!--.*?(?:-->|\Z)|<(pre|code)\b.*?(?:</\1>|\Z)|<[^<>]*>", re.DOTALL | re.IGNORECASE)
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
    # The checkbox's mark, " " when empty; and whether a star follows it.
    box: str | None = None
    starred: bool = False
    # An ordered item's number as typed.
    number: str = ""
    opens_bold: bool = False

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
        # The line of a fence or comment that is never closed, and so hides the checkboxes after it.
        self.left_open: int | None = None
        self._section: Block | None = None
        # One entry for each open list item: its first block, once that has been read.
        self._items: list[Block | None] = []
        self._number = ""
        self._read(_parser().parse(_regular(text)))

    def quote(self, line: int) -> str:
        """A line as typed, but unticked, so that progress does not change a finding's id."""
        return self.lines[line - 1].strip()

    def keeping(self, wanted: Callable[[Block], bool]) -> "Outline":
        kept = copy(self)
        kept.blocks = list(filter(wanted, self.blocks))
        return kept

    def _read(self, tokens: list["Token"]) -> None:
        cells: list[tuple[str, str]] = []
        line = 1
        for index, token in enumerate(tokens):
            line = token.map[0] + 1 if token.map else line
            opener = tokens[index - 1]
            if token.nesting > 0 and token.level >= _PARSER_DEPTH - 1:
                cause = f"Lists or quotes at line {line} are nested past the limit of {MAX_NESTED_LISTS}"
                raise HarnessError(cause, "Flatten them.", self.path)
            if _is_unclosed(token) and _BOXED_LINE.search(token.content):
                self.left_open = line
            if token.type == "list_item_open":
                self._items.append(None)
                self._number = token.info
            elif token.type == "list_item_close":
                self._items.pop()
            elif token.type == "code_block" and _BOXED_LINE.match(token.content):
                self._read(_parser(indented_code=False).parse("\n" * (line - 1) + dedent(token.content)))
            elif token.type in ("fence", "code_block"):
                self._add("code", line, token.content, "")
            elif token.type == "html_block":
                self._html(line, token.content)
            elif token.type == "tr_close" and cells:
                texts, proses = zip(*cells, strict=True)
                self._add("row", line, " | ".join(texts), " | ".join(proses))
                cells = []
            elif token.type == "inline" and opener.type == "td_open":
                cells.append(_plain(token))
            elif token.type == "inline" and opener.type == "heading_open":
                self._heading(line, *_plain(token), level=int(opener.tag[1]))
            elif token.type == "inline" and opener.type == "paragraph_open":
                self._paragraph(line, token)

    def _paragraph(self, line: int, token: "Token") -> None:
        text, prose = _plain(token)
        if self._items:
            self._add("paragraph", line, text, prose, opens_bold=_opens_bold(token.content))
            return
        # Lines typed with no blank between them are one paragraph, yet any of them may be a heading.
        typed, texts, proses = token.content.split("\n"), text.split("\n"), prose.split("\n")
        if not len(typed) == len(texts) == len(proses):
            self._add("paragraph", line, text, prose)
            return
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
        box = _BOX.match(text)
        text, mark = (text[box.end() :], box[1].lower() or " ") if box else (text, None)
        self._section = Block("heading", line, text.strip(), prose, self._section, level, box=mark)
        self.blocks.append(self._section)

    def _add(self, kind: Kind, line: int, text: str, prose: str, opens_bold: bool = False) -> None:
        if not text.strip():
            return
        opens_item = kind == "paragraph" and bool(self._items) and self._items[-1] is None
        box = _BOX.match(text) if kind == "paragraph" else None
        block = Block(
            "item" if opens_item or box else kind,
            line,
            text[box.end() if box else 0 :].strip(),
            _BOX.sub("", prose, count=1) if box else prose,
            self._section,
            level=len(self._items),
            parent=next((item for item in reversed(self._items) if item), None),
            box=(box[1].lower() or " ") if box else None,
            starred=bool(box and box[2]),
            number=self._number if opens_item else "",
            opens_bold=opens_bold,
        )
        if opens_item:
            self._items[-1] = block
        self.blocks.append(block)


@cache
def _parser(*, indented_code: bool = True) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"maxNesting": _PARSER_DEPTH}).enable("table")
    return parser if indented_code else parser.disable("code")


def _is_unclosed(token: "Token") -> bool:
    if token.type == "fence" and token.map:
        return token.map[1] - token.map[0] == len(token.content.removesuffix("\n").split("\n")) + 1
    return token.type == "html_block" and token.content.rfind("<!--") > token.content.rfind("-->")


def _regular(text: str) -> str:
    """Rewrites what people type for bullets and headings as CommonMark, keeping the line count."""
    text = _FRONT_MATTER.sub(lambda match: "\n" * match[0].count("\n"), text.translate(_ODD_SPACES))
    text = _FOLD.sub(lambda line: _FOLD_TAG.sub("", line[0]), _WRAPPED.sub(r"\1\3", text))
    text = _NUMBER.sub(r"\1\2. ", _BULLET.sub(r"\1- ", text))
    return _TIGHT_HEADING.sub(r"\1 ", text)


def _opens_bold(source: str) -> bool:
    return _BOX.sub("", source, count=1).lstrip().startswith(("**", "__"))


def _plain(inline: "Token") -> tuple[str, str]:
    """An inline's text, with and without its code spans."""
    text, prose = [], []
    for child in inline.children or ():
        if child.type in ("softbreak", "hardbreak"):
            words = "\n"
        elif child.type == "html_inline":
            words = "\n" * child.content.count("\n")
        else:
            words = child.content
        text.append(words)
        prose.append("…" if child.type == "code_inline" else words)
    return "".join(text), "".join(prose)
