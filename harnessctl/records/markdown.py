"""The Markdown parser, and the habits of typing that it is told to accept."""

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from harnessctl.records.errors import HarnessError

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

BULLETS = "•◦▪‣●○·・–—"
# A list and its item take a level each. Any deeper, the parser skips the rest of the file without a word.
MAX_NESTED_LISTS = 14
_PARSER_DEPTH = 2 * MAX_NESTED_LISTS + 2
# For readers that want the text as typed, and to whom `---` is always a rule.
BLOCKS_ONLY = ("inline", "lheading", "html_block", "reference")

_ODD_SPACES = str.maketrans("\xa0\u202f\u3000", "   ", "\u200b\ufeff")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_BULLET = re.compile(rf"^([ \t]*)(?:[{BULLETS}①-⑳][ \t]*|[-*+](?=\[[^\]\n]{{0,3}}\]))", re.MULTILINE)
_NUMBER = re.compile(r"^([ \t]*)[(（]?(\d{1,3})(?:[、．）]|\)[ \t]|[.)](?=[*\[]))[ \t]*", re.MULTILINE)
_TIGHT_HEADING = re.compile(r"^(#{2,6})(?=[^#\s])", re.MULTILINE)


class Line(NamedTuple):
    text: str
    is_code: bool = False
    is_rule: bool = False
    # For a heading.
    level: int = 0
    title: str = ""


def regular(text: str) -> str:
    """Rewrites what people type for bullets and headings as CommonMark, keeping the line count."""
    text = _COLOUR.sub("", text.translate(_ODD_SPACES))
    text = _NUMBER.sub(r"\1\2. ", _BULLET.sub(r"\1- ", text))
    return _TIGHT_HEADING.sub(r"\1 ", text.replace("\r", " "))


def parse(text: str, path: str | None = None, without: tuple[str, ...] = ()) -> list["Token"]:
    """`without` names the parser's rules to leave out."""
    tokens = _parser(without).parse(regular(text))
    for token in tokens:
        if token.nesting > 0 and token.level >= _PARSER_DEPTH - 1 and token.map:
            cause = (
                f"Lists or quotes at line {token.map[0] + 1} are nested past the limit of {MAX_NESTED_LISTS}"
            )
            raise HarnessError(cause, "Flatten them.", path)
    return tokens


@lru_cache(maxsize=64)
def markdown_lines(text: str) -> tuple[Line, ...]:
    lines = [Line(line.rstrip()) for line in text.split("\n")]
    tokens = parse(text, without=BLOCKS_ONLY)
    for index, token in enumerate(tokens):
        start, end = token.map or (0, 0)
        if token.type == "fence":
            lines[start:end] = [Line(line.text, is_code=True) for line in lines[start:end]]
        elif token.type == "hr":
            lines[start] = Line(lines[start].text, is_rule=True)
        elif token.type == "heading_open" and lines[start].text.lstrip().startswith("#"):
            lines[start] = Line(lines[start].text, level=int(token.tag[1]), title=tokens[index + 1].content)
    return tuple(lines)


@cache
def _parser(without: tuple[str, ...]) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"maxNesting": _PARSER_DEPTH}).enable("table")
    parser.disable([name for name in without if name != "inline"])
    if "inline" in without:
        parser.core.ruler.disable(["inline", "text_join"])
    return parser
