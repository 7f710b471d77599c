"""Reading the personas that people write, whatever their language and layout."""

import re
from collections import defaultdict
from typing import Any

from harnessctl.personas import outline
from harnessctl.personas.header import split_header
from harnessctl.personas.model import MentalModel, Persona, Section
from harnessctl.personas.outline import Block
from harnessctl.personas.vocabulary import (
    PURSUITS,
    REJECTIONS,
    RESEARCH_DATE,
    SECTIONS,
    STRENGTHS,
    field_of,
    kind_of,
)
from harnessctl.records.text import one_line

_NUMERAL = r"(?:\d+|[一二三四五六七八九十]+|[①-⑳])"
_MODEL_NUMBER = re.compile(
    rf"\W*(?:心智|思维|核心|mental )?(?:模型|框架|model|framework) ?#?{_NUMERAL}(?:\s*[:：.、·—–-]\s*|\s+|$)",
    re.IGNORECASE,
)
_NUMBER = re.compile(rf"^{_NUMERAL}[.、)）:：]\s*(?!\d)|^[①-⑳]\s*")
_DATE = re.compile(r"(\d{4})[-年/](\d{1,2})(?:[-月/](\d{1,2}))?")
_SLUG = re.compile(r"[a-z0-9]+(?:[-_][a-z0-9]+)*")


def parse_persona(text: str, slug: str, path: str = "") -> Persona:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    header, body = split_header(text, path)
    levels = outline.headings(body)
    sections = _sections(body, levels)
    models = [model for part in _parts(sections, "models") for model in _models(part)]
    models = models or _numbered_models(sections)
    limits = [item for part in _parts(sections, "boundaries") for item in _boundaries(part)]
    title = next((title for level, title in levels if level == 1 and not kind_of(_before_dot(title))), "")
    domains = _strings(header, "domain", "domains", "field")
    return Persona(
        slug=slug,
        name=_name(_string(header, "name"), _before_dot(title)) or slug,
        aliases=_strings(header, "aliases", "alias"),
        domains=domains,
        summary=_string(header, "summary") or _summary(header, models),
        topics=_strings(header, "topics") or domains,
        updated=_string(header, "last_updated", "调研时间", "updated", "created") or _research_date(body),
        mental_models=models,
        heuristics=[item for part in _parts(sections, "heuristics") for item in _entries(part)],
        values=_values(sections, rejected=False),
        anti_patterns=_values(sections, rejected=True),
        boundaries=[item for item in limits if not RESEARCH_DATE.match(item)],
        tensions=_tensions(sections),
        sections=sections,
        text=text,
        path=path,
    )


def _sections(body: str, levels: list[tuple[int, str]]) -> list[Section]:
    """Sections are H2s, unless another level of heading names more of the known parts."""
    deepest = max((2, 1, 3), key=lambda depth: len({kind_of(t) for n, t in levels if n == depth} - {""}))
    if deepest == 3 and any(level == 2 and kind_of(title) for level, title in levels):
        deepest = 2
    title = next((title for level, title in levels if level == 1), "")
    return [
        Section(name, "" if name == title and _before_dot(name) != name else kind_of(name), text)
        for name, text in outline.under_headings(body, deepest)
        if name or text
    ]


def _parts(sections: list[Section], kind: str) -> list[str]:
    """The sections of a kind or, failing those, the subsections."""
    return [section.body for section in sections if section.kind == kind] or [
        block.body
        for section in sections
        if section.kind in ("", "values", "identity") and SECTIONS[kind].search(section.body)
        for block in outline.subsections(section.body)
        if kind_of(block.title) == kind
    ]


def _models(text: str) -> list[MentalModel]:
    found = outline.subsections(text) or _bold_blocks(text) or [_titled(i) for i in outline.list_items(text)]
    numbered = [block for block in found if _MODEL_NUMBER.match(block.title)]
    return [_model(block) for block in (numbered if len(numbered) > 1 else found)]


def _numbered_models(sections: list[Section]) -> list[MentalModel]:
    """Headings such as "Model 1: ..." are models, whatever the section above them is called."""
    found = (
        block
        for section in sections
        if not section.kind
        for block in (Block(section.title, section.body), *outline.subsections(section.body))
    )
    models = [_model(block) for block in found if _MODEL_NUMBER.match(block.title) and block.body]
    return models if len(models) > 1 else []


def _bold_blocks(text: str) -> list[Block]:
    """Blocks that open with bold words, other than the labels inside a model."""

    def title_of(line: str) -> Block | None:
        start = None if line[:1].isspace() else outline.bold_start(line)
        is_label = start and field_of(start.title) and re.search(r"[:：]", line[: len(start.title) + 6])
        return None if is_label else start

    return outline.blocks(text, title_of)[1:]


def _titled(item: str) -> Block:
    first, _, rest = item.partition("\n")
    title, body = outline.label(first) or Block(*first.partition(" — ")[::2])
    return Block(title, f"{body}\n{rest}".strip())


def _model(block: Block) -> MentalModel:
    def field_start(line: str) -> Block | None:
        # A bullet such as "Use case: ..." under a label of its own is not a new field.
        return None if has_own_labels and outline.is_item(line) else outline.model_field(line)

    unbulleted = (line for line in block.body.split("\n") if not outline.is_item(line))
    has_own_labels = sum(bool(outline.model_field(line)) for line in unbulleted) > 1
    fields: dict[str, list[str]] = defaultdict(list)
    for name, text in outline.blocks(block.body, field_start):
        fields[name or "summary"].append(text)
    number = _MODEL_NUMBER.match(block.title)
    name = block.title[number.end() :] if number else _NUMBER.sub("", block.title)
    return MentalModel(
        name or block.title, **{key: "\n".join(texts).strip() for key, texts in fields.items()}
    )


def _entries(text: str) -> list[str]:
    """One per subheading, bold opening or list item. A subheading over a bare list only groups it."""
    if found := outline.subsections(text):
        above = outline.list_items(outline.under_headings(text)[0].body)
        return above + [entry for block in found for entry in _grouped(block)]
    bold = _bold_blocks(text)
    items = outline.list_items(text)
    leading = outline.list_items(outline.blocks(text, outline.bold_start)[0].body)
    if len(bold) > 1 and not leading:
        return [entry for block in bold for entry in _grouped(block)]
    return items or [_joined(block) for block in bold]


def _grouped(block: Block) -> list[str]:
    items = outline.list_items(block.body)
    labelled = any(map(outline.model_field, items))
    is_list = outline.is_item(block.body) or block.body.startswith("|")
    is_group = len(items) > 1 and is_list and not labelled
    return items if is_group and not re.search(r"\d", block.title[:12]) else [_joined(block)]


def _joined(block: Block) -> str:
    return f"{_NUMBER.sub('', block.title)}: {block.body.strip()}".removesuffix(": ")


def _boundaries(text: str) -> list[str]:
    above, *groups = outline.under_headings(text)
    limits = [entry for group in groups if not STRENGTHS.search(group.title) for entry in _grouped(group)]
    if outline.list_items(above.body):
        return _entries(above.body) + limits
    return limits or _prose(above.body)


def _prose(text: str) -> list[str]:
    return [paragraph for paragraph in outline.paragraphs(text) if not paragraph.endswith((":", "："))]


def _values(sections: list[Section], *, rejected: bool) -> list[str]:
    """What is pursued, or what is rejected. The nearest heading or label says which a list is."""
    items = []
    for section in (section for section in sections if section.kind == "values"):
        for title, body in outline.blocks(section.body, _values_heading):
            name = title or section.title
            if kind_of(title) != "tensions" and rejected == bool(
                REJECTIONS.search(name) and not PURSUITS.search(name)
            ):
                items += _entries(body) or _prose(body)
    return items


def _values_heading(line: str) -> Block | None:
    start = None if outline.is_item(line) or line[:1].isspace() else outline.label(line)
    is_known = start and (REJECTIONS.search(start.title) or PURSUITS.search(start.title))
    return (
        start if is_known else _run_in_heading(line) if start and kind_of(start.title) == "tensions" else None
    )


def _tensions(sections: list[Section]) -> list[str]:
    parts = _parts(sections, "tensions") or [
        block.body
        for section in sections
        if section.kind == "values"
        for block in outline.blocks(section.body, _run_in_heading)
        if kind_of(block.title) == "tensions"
    ]
    return [item for part in parts for item in _entries(part) or _prose(part)]


def _run_in_heading(line: str) -> Block | None:
    """A label that opens a part of the values section, as against one that opens a single tension."""
    start = None if outline.is_item(line) or line[:1].isspace() else outline.label(line)
    if not start or re.search(r"\d|[一二三四五]$|[一二三四五][:：]|\bvs\b", start.title):
        return None
    note = re.fullmatch(r"[(（].*[)）][:：]?", start.body.strip())
    if note or not start.body.strip():
        return Block(start.title, "")
    return start if kind_of(start.title) == "tensions" else None


def _before_dot(title: str) -> str:
    """The name in a title such as "Ada Lovelace · Thinking System". A bare `·` is inside a Chinese name."""
    name = re.split(r"\s[·•|—–-]\s|[:：]|——", title)[0]
    return re.sub(r"的?(?:思维操作系统|思维框架|视角).*|\.skill$", "", name).strip(" ·")


def _name(stated: str, title: str) -> str:
    return one_line((title or stated) if _SLUG.fullmatch(stated) else (stated or title), 80)


def _summary(header: dict[str, Any], models: list[MentalModel]) -> str:
    text = _string(header, "description", "citation") or next((model.summary for model in models), "")
    return one_line(re.split(r"(?<=。)|(?<=[a-z]{2}\.)\s", text)[0], 160)


def _research_date(body: str) -> str:
    dates = (_DATE.search(line) for line in body.split("\n") if RESEARCH_DATE.match(line))
    return next(("-".join(part.zfill(2) for part in date.groups() if part) for date in dates if date), "")


def _string(header: dict[str, Any], *keys: str) -> str:
    values = (header.get(key) for key in keys)
    return next((" ".join(value.split()) for value in values if value and isinstance(value, str)), "")


def _strings(header: dict[str, Any], *keys: str) -> list[str]:
    value: Any = next((header[key] for key in keys if header.get(key)), [])
    items = re.split(r"[,，、;；]", value) if isinstance(value, str) else value
    return [" ".join(item.split()) for item in items if isinstance(item, str) and item.strip()]
