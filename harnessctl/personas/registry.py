"""`advisors.md`: one table, derived from the persona files."""

from collections.abc import Sequence

from harnessctl.personas.header import SCHEMA_VERSION
from harnessctl.personas.model import Persona
from harnessctl.personas.vocabulary import language_of
from harnessctl.records.markdown_escaping import cell
from harnessctl.records.text import one_line

REGISTRY_FILE = "advisors.md"

_TOP = f"""\
<!-- schema_version: {SCHEMA_VERSION}. Derived from personas/*/persona.md; edits here are overwritten. -->

# Advisors

"""
_ENGLISH = "| # | Advisor | Aliases | Domains | Summary | Mental models | Topics | Updated |"
_CHINESE = "| # | Advisor | 别名 | 领域 | 一句话简介 | 核心镜片 | 适合议题 | 蒸馏时间 |"


def render_registry(personas: Sequence[Persona]) -> str:
    """In Chinese if most of the personas are."""
    about = [one.summary + "".join(model.name for model in one.mental_models) for one in personas]
    is_chinese = 2 * list(map(language_of, about)).count("Chinese") > len(personas)
    header, comma = (_CHINESE, "、") if is_chinese else (_ENGLISH, "; ")
    rows = (_row(number, persona, comma) for number, persona in enumerate(personas, 1))
    return f"{_TOP}{header}\n{'|---' * 8}|\n{''.join(rows)}"


def _row(number: int, persona: Persona, comma: str) -> str:
    cells = [
        ", ".join(persona.aliases),
        ", ".join(persona.domains),
        persona.summary,
        comma.join(model.name for model in persona.mental_models),
        comma.join(persona.topics),
        persona.updated,
    ]
    rest = " | ".join(cell(one_line(text, 1000)) for text in cells)
    return f"| {number} | **{cell(persona.name)}** | {rest} |\n"
