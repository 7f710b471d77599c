"""The prompts, which are kept as Markdown, and the reply that they ask for."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from harnessctl.dossier.fencing import FENCE_RULE
from harnessctl.records.councils import Council, CouncilType
from harnessctl.records.findings import Finding

PROMPTS = Path(__file__).with_name("prompts")
ROLES = Path(__file__).with_name("roles")

# Policy may seat a role at a stage that its brief has no section for; the nearest one serves.
_SECTIONS: dict[CouncilType, tuple[str, ...]] = {
    "light_council": ("Spec", "Plan"),
    "plan_council": ("Plan",),
    "acceptance_council": ("Change",),
    "release_council": ("Release", "Change"),
}


class _Shape(BaseModel):
    model_config = ConfigDict(defer_build=True)


class ReportedFinding(_Shape):
    severity: Literal["low", "medium", "high", "critical"]
    title: str
    path: str
    quote: str
    explanation: str
    recommendation: str
    replacement: str = ""


class ReportedCriterion(_Shape):
    id: str
    status: Literal["met", "unmet", "unverifiable"]
    path: str
    quote: str
    explanation: str = ""


class Ruling(_Shape):
    finding_id: str
    ruling: Literal["stands", "refuted", "fixed"]
    path: str
    quote: str
    explanation: str
    same_as: str = ""
    # The defaults make a finding weighty, so that a ruling which leaves them out fails closed.
    origin: Literal["regression", "new", "existing", "intended"] = "new"
    harm: Literal["severe", "wrong", "minor"] = "wrong"
    likelihood: float = Field(1.0, ge=0, le=1)
    script: str = ""


# One shape for reviewers and examiners, because a different schema would lose the cached prefix.
class Reply(_Shape):
    summary: str
    findings: list[ReportedFinding]
    criteria: list[ReportedCriterion] = Field(default_factory=list)
    rulings: list[Ruling] = Field(default_factory=list)


def findings_in(replies: Sequence[Reply]) -> list[Finding]:
    return [Finding(**found.model_dump()) for reply in replies for found in reply.findings]


@cache
def prompt(name: str) -> str:
    return (PROMPTS / f"{name}.md").read_text(encoding="utf-8").strip()


def built_in_roles() -> list[str]:
    return sorted(path.stem for path in ROLES.glob("*.md"))


def system_prompt(council: Council, language: str | None) -> str:
    opening, stage, _ = _for_stage(prompt("system"), council)
    prose = (
        f"Write prose in {language}. Keys, severities, ids and quotes stay as they are." if language else ""
    )
    return f"{opening}\n\n# The material\n\n{FENCE_RULE}\n\n{stage}\n\n{prose}".strip()


def examiner_brief(council: Council) -> str:
    opening, stage, _ = _for_stage(prompt("examiner"), council)
    return f"{opening}\n\n{stage}"


def role_brief(role: str, council: Council) -> str:
    opening, stage, sections = _for_stage(_role(role), council)
    return f"{opening}\n\nLook for:\n{stage}\n\nDo not flag: {sections['Do not flag']}"


def division_of_work(others: Sequence[str], council: Council) -> str:
    """What a built-in role can leave to the other built-in roles that sit with it."""
    subjects = "\n".join(f"- {_for_stage(_role(other), council)[2]['Subject']}" for other in others)
    return prompt("division").format(subjects=subjects)


@cache
def _role(name: str) -> str:
    return (ROLES / f"{name}.md").read_text(encoding="utf-8")


def _for_stage(text: str, council: Council) -> tuple[str, str, dict[str, str]]:
    opening, *rest = (piece.strip() for piece in re.split(r"^## (.+)$", text, flags=re.MULTILINE))
    sections = dict(zip(rest[::2], rest[1::2], strict=True))
    return opening, next(sections[name] for name in _SECTIONS[council.type] if name in sections), sections
