"""`advisors.md`: one table, derived from the persona files."""

import re
from collections.abc import Sequence

from harnessctl.personas.header import SCHEMA_VERSION
from harnessctl.personas.model import Persona
from harnessctl.records.text import one_line

REGISTRY_FILE = "advisors.md"

_TOP = f"""\
<!-- schema_version: {SCHEMA_VERSION}. Derived from personas/*/persona.md; edits here are overwritten. -->

# Advisors

| # | Advisor | 别名 | 领域 | 一句话简介 | 核心镜片 | 适合议题 | 蒸馏时间 |
|---|---|---|---|---|---|---|---|
"""


def render_registry(personas: Sequence[Persona]) -> str:
    return _TOP + "".join(_row(number, persona) for number, persona in enumerate(personas, 1))


def _row(number: int, persona: Persona) -> str:
    cells = [
        ", ".join(persona.aliases),
        ", ".join(persona.domains),
        persona.summary,
        "、".join(model.name for model in persona.mental_models),
        "、".join(persona.topics),
        persona.updated,
    ]
    return f"| {number} | **{_cell(persona.name)}** | {' | '.join(map(_cell, cells))} |\n"


def _cell(text: str) -> str:
    return re.sub(r"[\\|<\[\]*`]", r"\\\g<0>", one_line(text, 1000))
