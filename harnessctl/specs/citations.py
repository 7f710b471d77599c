"""What a Markdown task cites: `[US1]`, `FR-003`, `(AC: 1, 2)`, `_Requirements: 1.1_`, `Requirement: Name`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from harnessctl.specs.identifiers import LONGEST_RANGE, family, id_key, mentions
from harnessctl.specs.language import REQUIREMENT_WORD, STORY_WORD
from harnessctl.specs.markdown import Outline
from harnessctl.specs.plan import Link
from harnessctl.specs.requirements import Demands
from harnessctl.specs.task_list import Entry

_NUMBER = r"\d{1,3}(?:\.\d{1,3}){0,2}(?![\d%A-Za-z]|\.\d)"
_LABELLED = re.compile(
    rf"(?<![A-Za-z])(?:(?:{REQUIREMENT_WORD}|validates)\s?[:：]|{REQUIREMENT_WORD}(?=\s?\d+\.\d)"
    rf"|(?<=[:：(]\s){REQUIREMENT_WORD}(?=\s?\d)|(?<=\(){REQUIREMENT_WORD}(?=\s?\d))(?=([^\n]{{0,1000}}))",
    re.IGNORECASE,
)
_CRITERIA = re.compile(r"(?<![A-Za-z])ACs?\s?[:：#]\s?([^\n)）]{0,200})")
_ASIDE = re.compile(r"[(（][^()（）]*[)）]")
_LISTED = re.compile(
    rf"\s?(?:and\s|{REQUIREMENT_WORD}\s?)*({_NUMBER})(?:\s?(?:[-–—~～〜]|to|through)\s?({_NUMBER}))?(\s?\w)?",
    re.IGNORECASE,
)
_BY_NAME = re.compile(r"(?:^|[(\[])_?requirements?: ?([^\W\d][^\n)\]]{0,200})", re.IGNORECASE | re.MULTILINE)
# An id of another feature, as in `spec 006 FR-051`.
_ELSEWHERE = re.compile(r"\b(?:specs?|features?)[ /-]\d{3}\S{0,60} [A-Z]{2,3}-?\d\S*", re.IGNORECASE)
_STORY = re.compile(rf"(?:{STORY_WORD}|\bUS)\s?(\d{{1,3}})(?![\d.])", re.IGNORECASE)
# Ids that name a requirement wherever they stand. R2 and TR1 are as often something else.
_REQUIREMENT_FAMILIES = ("fr", "nfr", "us", "req", "sc", "")


def cited_by(
    entries: Sequence[Entry], outline: Outline, demands: Demands, by_name: bool
) -> dict[Entry, list[Link]]:
    """Leaves out the ids that seem to belong to a document outside the spec."""
    known = {id_key(requirement.id): requirement.id for requirement in demands.requirements}
    families = {family(identifier) for identifier in known.values() if not by_name}
    found: dict[Entry, list[tuple[str, str, int]]] = {entry: [] for entry in entries}
    kinds: dict[str, set[str]] = defaultdict(set)
    for entry in entries:
        for kind, typed, line in _citations(entry, by_name):
            # R1.2 and REQ-1.2 are common ways to write Kiro's 1.2.
            bare = re.sub(r"^\D+", "", typed) if kind in ("r", "req", "ac") and kind not in families else ""
            identifier = known.get(id_key(typed)) or known.get(id_key(bare))
            if kind == "name" and not identifier:
                pieces = (id_key(piece) for piece in re.split(r"[,;/→>]| - ", typed))
                identifier = next((known[key] for key in pieces if key in known), None)
            found[entry].append((kind, identifier or typed, line))
            kinds[kind].add(id_key(identifier or typed))
    # One id of a kind that the spec lacks is a slip. Several point to another document.
    ours = families | {
        kind
        for kind, keys in kinds.items()
        if known and kind in (*_REQUIREMENT_FAMILIES, "name") and len(keys - known.keys()) == 1
    }
    if demands.is_excerpt:
        ours &= {"ac"}
    return {
        entry: [
            Link(id=identifier, **outline.at(line))
            for kind, identifier, line in cited or _story_above(entry, known)
            if kind in ours or id_key(identifier) in known
        ]
        for entry, cited in found.items()
    }


def _citations(entry: Entry, by_name: bool) -> Iterator[tuple[str, str, int]]:
    """Each one's kind, id and line."""
    for block in entry.blocks:
        for line, text in enumerate(block.text.split("\n") if block.kind != "code" else (), block.line):
            yield from (
                (family(identifier), identifier, line) for identifier, _ in mentions(_ELSEWHERE.sub("", text))
            )
            for label in _LABELLED.finditer(text):
                yield from (("", number, line) for number in _numbers(label[1]))
            for listing in _CRITERIA.findall(text):
                yield from (("ac", f"AC{number}", line) for number in _numbers(listing.replace("#", "")))
            for name in _BY_NAME.findall(text) if by_name else ():
                if not mentions(name):
                    yield "name", name.strip(' ._"“”'), line


def _numbers(listing: str) -> Iterator[str]:
    """`1.1, 2.3-2.5 (note), 4`, up to the first piece that is something else, such as `3 retries`."""
    for piece in re.split(r"[,，、;&]|\band\b", _ASIDE.sub("", listing).replace("_", " ").strip()):
        if not piece.strip():
            continue
        match = _LISTED.match(piece)
        if not match or (match[3] and "." not in match[1]):
            return
        first, last = match[1], match[2]
        yield first
        if last:
            (head, _, start), (last_head, _, end) = first.rpartition("."), last.rpartition(".")
            if last_head in ("", head) and int(end) - int(start) <= LONGEST_RANGE:
                yield from (f"{head}.{number}".lstrip(".") for number in range(int(start) + 1, int(end) + 1))
            else:
                yield last
        if match[3]:
            return


def _story_above(entry: Entry, known: dict[str, str]) -> list[tuple[str, str, int]]:
    """A task under `## Phase 3: User Story 1` belongs to that story."""
    for heading in entry.blocks[0].headings():
        if stories := [
            known[key] for n in _STORY.findall(heading.text) if (key := id_key(f"US{n}")) in known
        ]:
            return [("us", story, heading.line) for story in stories]
    return []
