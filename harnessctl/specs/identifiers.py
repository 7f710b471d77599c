"""Requirement ids such as FR-01 and file names, as prose spells them."""

import re
from collections.abc import Iterable

from harnessctl.specs.language import names_criteria, names_requirements
from harnessctl.specs.markdown import Block, Outline
from harnessctl.specs.plan import Requirement

# SHA-256 and ISO-8601 have the same shape, so a prefix that is not listed needs a number such as 001.
_LISTED = r"(?:(?:N?FR|REQ|AC|SC|BR|TR|TC|SR|UC)(?:[-_][A-Z]{1,12}[-_]|[-_‑]?)|US[-_‑]?|R-?)"
_PREFIX = rf"(?:{_LISTED}|(?!TASK|ADR)(?-i:[A-Z]{{2,6}})-(?=0\d))"
_NUMBER = r"\d{1,6}(?:[.-]\d{1,3}){0,3}[a-z]?"
_END = r"(?![A-Za-z0-9_])"
_THROUGH = r"(?:\.{2,3}|[–~～…])"
_LABEL = re.compile(rf"[\[(【]?({_PREFIX}{_NUMBER}){_END}(\s*[:：|.)\]】(（–—-]|\s*$)?", re.IGNORECASE)
_MENTION = re.compile(
    rf"(?<![A-Za-z0-9_/.-])({_PREFIX})({_NUMBER}){_END}"
    rf"(?:(?:{_THROUGH}\1?| (?:{_THROUGH}|to|through) \1|-\1)(\d{{1,6}}){_END}"
    rf"|((?:/\1?{_NUMBER}{_END}){{1,50}}))?",
    re.IGNORECASE,
)
LONGEST_RANGE = 200
_FILE = re.compile(r"(?:[\w.@-]+/)+[\w.@-]*\.[A-Za-z]\w{0,7}")


def id_key(identifier: str) -> str:
    """The same for every spelling of an id: FR-01, fr1 and FR_001."""
    return ".".join(
        part.lstrip("0") or "0" for part in re.findall(r"\d+|[^\W\d_]+|[#/]", identifier.casefold())
    )


def family(identifier: str) -> str:
    """What ids of one kind share: `fr` for FR-01, and "" for 1.2."""
    return re.split(r"\d", id_key(identifier), maxsplit=1)[0].rstrip(".")


def whole_of(identifier: str) -> str | None:
    """The id that this one names a part of: FR-1 for FR-1.2 and FR-1a."""
    match = re.fullmatch(r"(.*\d)(?:[.-]\d+|[A-Za-z])", identifier)
    return match[1] if match else None


def label(block: Block) -> str | None:
    """The id that a block opens with, unless it is merely a sentence's first word."""
    match = _LABEL.match(block.text)
    if not match or block.kind == "code":
        return None
    # Risks and questions are numbered in the same way.
    if not re.fullmatch(_LISTED + _NUMBER, match[1], re.IGNORECASE) and not (
        block.section and (names_requirements(block.section.text) or names_criteria(block.section.text))
    ):
        return None
    return match[1] if match[2] is not None or block.opens_bold or block.kind != "paragraph" else None


def unlabelled(text: str) -> str:
    match = _LABEL.match(text)
    return " ".join(text[match.end() if match else 0 :].lstrip(" :：").split())


def requirements_in(outline: Outline) -> list[Requirement]:
    """An id is defined in the first section that labels something with it; elsewhere it is cited."""
    found = []
    homes: dict[str, tuple[Block | None, Block | None, str]] = {}
    for block in outline.blocks:
        if not (identifier := label(block)):
            continue
        home, key = (block.section, block.parent, block.kind), id_key(identifier)
        if key not in homes or (homes[key] == home and _is_set_apart(block)):
            homes[key] = home
            whole = whole_of(identifier)
            found.append(
                Requirement(
                    id=identifier.upper(),
                    text=unlabelled(block.text),
                    parent=whole.upper() if whole and id_key(whole) in homes else None,
                    details=outline.under(block),
                    **outline.at(block.line),
                )
            )
    return found


def _is_set_apart(block: Block) -> bool:
    """`FR-01: text` defines FR-01 again; `FR-01 also holds for...` and a table's second row do not."""
    match = _LABEL.match(block.text)
    return block.kind != "row" and bool(block.opens_bold or (match and match[2] is not None))


def mentions(text: str) -> list[tuple[str, str]]:
    """Each id cited, with the words that cite it. FR-01..FR-03 and FR-01/02 cite several."""
    found = []
    for match in _MENTION.finditer(text):
        prefix, first, last, more = match.groups()
        numbers = [first, *re.findall(_NUMBER, more or "")]
        if last and first.isdigit() and int(last) - int(first) <= LONGEST_RANGE:
            numbers += [str(number).zfill(len(first)) for number in range(int(first) + 1, int(last) + 1)]
        found += [(f"{prefix}{number}".upper(), match[0]) for number in numbers]
    return found


def files_named(texts: Iterable[str]) -> tuple[str, ...]:
    """Words with a folder and an extension."""
    words = (word.strip("`'\"()[]<>,;:").rstrip(".") for text in texts for word in text.split())
    named = (word.removeprefix("./") for word in words if len(word) <= 300 and _FILE.fullmatch(word))
    return tuple(dict.fromkeys(named))
