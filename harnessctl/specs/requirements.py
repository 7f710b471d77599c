"""Requirements and their criteria, as spec-kit, OpenSpec, Kiro and BMAD write them."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, count, groupby

from harnessctl.specs.criteria import criteria_in
from harnessctl.specs.identifiers import family, id_key, label, requirements_in, unlabelled
from harnessctl.specs.language import REQUIREMENT_WORD, STORY_WORD, names_criteria
from harnessctl.specs.markdown import BOLD_LEVEL, Block, Outline
from harnessctl.specs.plan import Criterion, Requirement

_STORY = re.compile(
    rf"\W{{0,4}}{STORY_WORD}\s?#?(\d{{1,3}}[a-z]?(?:\.\d{{1,3}})?)(?![A-Za-z0-9])", re.IGNORECASE
)
_STORY_TITLE = re.compile(rf"\W{{0,4}}{STORY_WORD}\s?\d+[a-z]?[.-]\d", re.IGNORECASE)
_NUMBERED = re.compile(
    rf"\W{{0,4}}(?:{REQUIREMENT_WORD}|R)[\s#-]{{0,2}}((?-i:[A-Z])?\d{{1,3}}(?:\.\d{{1,3}})?[a-z]?)(?![A-Za-z0-9])",
    re.I,
)
_BARE_NUMBER = re.compile(r"(\d{1,3}(?:\.\d{1,3}){0,2})[.:)]?\s")
_PART = re.compile(r"(\d{1,3}(?:\.\d{1,3}){1,2})(?:[.:)]?\s|$)")
_SENTENCE_END = re.compile(r"(?<=\.)\s+|(?<=。)")
_NAMED = re.compile(rf"{REQUIREMENT_WORD}\s?[:：]\s?(\S.*)", re.IGNORECASE)
_SCENARIO = re.compile(
    r"scenario|[场場]景|シナリオ|시나리오|escenario|cenário|scénario|szenario", re.IGNORECASE
)


@dataclass
class Demands:
    requirements: list[Requirement] = field(default_factory=list)
    criteria: list[Criterion] = field(default_factory=list)
    # What a task may call a requirement, where the numbering can be read in more than one way.
    other_ids: set[str] = field(default_factory=set)
    # Set for a story, whose tasks also cite the requirements of the product that it is a part of.
    is_excerpt: bool = False

    def require(
        self, outline: Outline, block: Block, name: str, text: str, parent: str | None = None
    ) -> None:
        self.requirements.append(
            Requirement(
                id=name,
                text=" ".join(text.split()).strip(" :：.–—-"),
                parent=parent,
                details=outline.under(block),
                **outline.at(block.line),
            )
        )


def labelled_demands(outlines: Sequence[Outline]) -> Demands:
    """spec-kit's user stories, FR-001 and SC-001; and any spec that merely has a list of criteria."""
    demands = Demands()
    stories: dict[tuple[str, int | None], str] = {}
    for outline in outlines:
        defined = {id_key(requirement.id) for requirement in demands.requirements}
        labelled = [each for each in requirements_in(outline) if id_key(each.id) not in defined]
        defined |= {id_key(requirement.id) for requirement in labelled}
        names: dict[Block, str] = {}
        for block in outline.blocks:
            match = _STORY.match(block.text) if block.kind == "heading" or block.opens_bold else None
            if match and id_key(f"US{match[1]}") not in defined:
                names[block] = f"US{match[1]}"
                defined.add(id_key(names[block]))
                demands.require(outline, block, names[block], block.text[match.end() :])
            elif block.kind == "heading" and (name := label(block)):
                names[block] = name.upper()
            if owner := next((names[above] for above in block.headings() if above in names), None):
                stories[outline.path, block.line] = owner
        demands.requirements += labelled
    demands.criteria = [
        replace(
            criterion,
            requirement=None
            if id_key(criterion.id) in defined
            else stories.get((criterion.path, criterion.line)),
        )
        for criterion in criteria_in(outlines)
    ]
    return demands


def story_demands(outlines: Sequence[Outline]) -> Demands:
    """BMAD: a file is one story, and its second criterion is AC2, which tasks cite as `(AC: 2)`."""
    title = next((block.text for block in outlines[0].blocks if block.kind == "heading"), "")
    if len(outlines) > 1 or not _STORY_TITLE.match(title):
        return Demands()
    # Reviewers add sections such as `Acceptance Criteria Coverage` to the end of a story.
    first = next((block for block in outlines[0].blocks[1:] if _heads_criteria(block)), None)
    outline = outlines[0].keeping(lambda block: first is None or first in (block, *block.headings()))
    demands = labelled_demands([outline])
    demands.is_excerpt = True
    demands.other_ids = {f"AC{each}" for each in _possible_numbers(outline.blocks)}
    by_line = {block.line: block for block in outline.blocks}
    blocks = [by_line[criterion.line or 0] for criterion in demands.criteria]
    if not demands.requirements and len({block.number for block in blocks} - {""}) == len(blocks):
        for at, block in enumerate(blocks):
            demands.require(outline, block, f"AC{block.number}", block.text)
            demands.criteria[at] = replace(demands.criteria[at], requirement=f"AC{block.number}")
    return demands


def _heads_criteria(block: Block) -> bool:
    return block.kind == "heading" and block.level < BOLD_LEVEL and names_criteria(block.text)


def _possible_numbers(blocks: Sequence[Block]) -> set[str]:
    """A list's numbers as typed, and as counted straight through."""
    items = [block for block in blocks if block.kind == "item"]
    return {block.number for block in items if block.number} | {str(n) for n in range(1, len(items) + 1)}


def numbered_demands(outlines: Sequence[Outline]) -> Demands:
    """Kiro: the second criterion of `Requirement 1` is 1.2. In bugfix.md each clause is typed with its id."""
    demands = Demands()
    seen: set[str] = set()
    for outline in outlines:
        for heading, (match, body) in _numbered_sections(outline).items():
            number = match[1]
            if number in seen and heading.level >= BOLD_LEVEL:
                continue
            seen.add(number)
            story = next((block.text for block in body if block.kind == "paragraph"), "")
            demands.require(outline, heading, number, heading.text[match.end() :].strip() or story)
            demands.other_ids |= {f"{number}.{each}" for each in _possible_numbers(body)}
            for name, block, text in _numbered_criteria(number, body):
                seen.add(name)
                demands.require(outline, block, name, text, parent=number)
    for outline in outlines if not seen else ():
        for block in outline.blocks:
            if (
                block.kind in ("item", "paragraph")
                and (part := _PART.match(block.text))
                and part[1] not in seen
            ):
                seen.add(part[1])
                demands.require(outline, block, part[1], block.text[part.end() :])
    return demands


def _numbered_sections(outline: Outline) -> dict[Block, tuple[re.Match[str], list[Block]]]:
    headings = [block for block in outline.blocks if block.kind == "heading"]
    matches = {heading: match for heading in headings if (match := _NUMBERED.match(heading.text))}
    if not matches:
        # `### 1. Login`, known by the criteria under it.
        holders = (heading.section for heading in headings if names_criteria(heading.text))
        matches = {each: match for each in holders if each and (match := _BARE_NUMBER.match(each.text))}
    bodies: dict[Block, list[Block]] = defaultdict(list)
    owner = None
    for block in outline.blocks:
        if block in matches:
            owner = block
        elif (
            owner
            and block.kind == "heading"
            and block.level <= owner.level
            and not names_criteria(block.text)
            and block.level < BOLD_LEVEL
        ):
            owner = None
        elif owner:
            bodies[owner].append(block)
    return {heading: (match, bodies[heading]) for heading, match in matches.items()}


def _numbered_criteria(number: str, body: list[Block]) -> list[tuple[str, Block, str]]:
    start = next((at for at, block in enumerate(body) if names_criteria(block.text[:40])), 0)
    body = [block for block in body[start:] if not block.parent]
    typed = {block: part for block in body if (part := _typed_id(number, block))}
    items = _listed(body, {*typed, *(block for block in body if block.number)})
    # Numbers as typed leave gaps where a criterion was dropped; `1.` throughout counts as it renders.
    numbers = [block.number for block in items if block.number]
    as_typed = len(set(numbers)) == len(numbers)
    found: dict[str, tuple[Block, str]] = {}
    for position, block in enumerate(items, 1):
        part = typed.get(block)
        own = part[1] if part else f"{number}.{block.number if as_typed and block.number else position}"
        names = chain([own], (f"{number}.{later}" for later in count(position)))
        found[next(name for name in names if name not in found)] = (
            block,
            block.text[part.end() if part else 0 :],
        )
    return [(name, block, text) for name, (block, text) in found.items()]


def _typed_id(number: str, block: Block) -> re.Match[str] | None:
    """In a numbered list, `99.9 percent` is no id."""
    part = _PART.match(block.text) if block.kind in ("item", "paragraph") else None
    return part if part and (not block.number or part[1].startswith(f"{number}.")) else None


def _listed(body: list[Block], numbered: set[Block]) -> list[Block]:
    """Bullets count where they carry on from numbered criteria, or there are none. Others are notes."""
    listed: list[Block] = []
    is_running = not numbered
    for block in body:
        is_running = block in numbered or not numbered or (is_running and block.kind == "item")
        if block in numbered or (is_running and block.kind == "item"):
            listed.append(block)
    return listed


def named_demands(outlines: Sequence[Outline]) -> Demands:
    """OpenSpec: a requirement's name is its id, and its scenarios are its criteria."""
    demands = Demands()
    homes: dict[str, Block | None] = {}
    uses: Counter[str] = Counter()
    for outline in outlines:
        capability = posixpath.basename(posixpath.dirname(outline.path))
        for heading, body in _named_sections(outline).items():
            name = _NAMED.sub(r"\1", heading.text)
            uses[id_key(name)] += 1
            # Only within one section of one capability must a name be unique.
            if homes.setdefault(id_key(name), heading.section) is not heading.section:
                name = f"{name} ({capability} {uses[id_key(name)]})"
            scenarios = [at for at, block in enumerate(body) if block.kind != "code" and _is_scenario(block)]
            opening = body[: scenarios[0] if scenarios else None]
            text = " ".join(block.text for block in opening)
            removed = heading.section and heading.section.text.lower().startswith("removed")
            demands.require(outline, heading, name, f"Removed: {name}. {text}" if removed else text or name)
            for start, end in zip(scenarios, [*scenarios[1:], None], strict=False) if not removed else ():
                demands.criteria.append(
                    Criterion(
                        id=f"C{len(demands.criteria) + 1}",
                        text=unlabelled("; ".join(block.text for block in body[start:end])),
                        requirement=name,
                        details=_sentences(opening) * (start == scenarios[0]),
                        **outline.at(body[start].line),
                    )
                )
    return demands


def _sentences(blocks: Sequence[Block]) -> tuple[str, ...]:
    """A paragraph's lines run on. Any other block stands alone, with or without a full stop."""
    runs = groupby(blocks, lambda block: block.kind == "paragraph" or block)
    texts = (" ".join(block.text for block in run) for _, run in runs)
    return tuple(sentence for text in texts for sentence in _SENTENCE_END.split(text) if sentence)


def _named_sections(outline: Outline) -> dict[Block, list[Block]]:
    """A heading beside the requirements that has scenarios is one too, however it is worded."""
    named = {block for block in outline.blocks if block.kind == "heading" and _NAMED.match(block.text)}
    levels = {heading.level for heading in named}
    holders = (block.section for block in outline.blocks if block.kind == "heading" and _is_scenario(block))
    named |= {heading for heading in holders if heading and heading.level in levels}
    bodies: dict[Block, list[Block]] = {}
    for block in outline.blocks:
        if block in named:
            bodies[block] = []
        elif owner := next((heading for heading in block.headings() if heading in bodies), None):
            bodies[owner].append(block)
    return bodies


def _is_scenario(block: Block) -> bool:
    return (block.kind == "heading" or block.opens_bold) and bool(_SCENARIO.match(block.text))


def with_bare_requirements(demands: Demands) -> list[Criterion]:
    """The criteria, then each requirement that has none and so is its own."""
    tested = {criterion.requirement or criterion.id for criterion in demands.criteria}
    tested |= {requirement.parent or "" for requirement in demands.requirements}
    bare = {
        each.id: each for each in demands.requirements if each.id not in tested and family(each.id) != "us"
    }
    return [
        *demands.criteria,
        *(
            Criterion(
                id=name,
                text=each.text,
                details=each.details,
                path=each.path,
                line=each.line,
                quote=each.quote,
            )
            for name, each in bare.items()
        ),
    ]


def criteria_beside(demands: Demands, outlines: Sequence[Outline]) -> list[Criterion]:
    """Those that stand outside the tool's own form, as a list of non-functional requirements may."""
    read = {(each.path, each.line) for each in demands.requirements}

    def is_unread(path: str, block: Block) -> bool:
        is_own = any((path, each.line) in read for each in (block, *block.headings()))
        return not is_own and (block.parent is None or is_unread(path, block.parent))

    rest = labelled_demands([outline.keeping(partial(is_unread, outline.path)) for outline in outlines])
    taken = {each.id for each in with_bare_requirements(demands)}
    names = (name for number in count(1) if (name := f"C{number}") not in taken)
    return [
        replace(each, id=next(names) if re.fullmatch(r"C\d+", each.id) else each.id, requirement=None)
        for each in with_bare_requirements(rest)
    ]
