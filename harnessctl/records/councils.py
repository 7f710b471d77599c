"""The four councils: their stages, seats and verdict words."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

from harnessctl.records.errors import HarnessError

CouncilType = Literal["light_council", "plan_council", "acceptance_council", "release_council"]
RiskLevel = Literal["low", "medium", "high"]
RISK_LEVELS: tuple[RiskLevel, ...] = ("low", "medium", "high")

INCOMPLETE = "INCOMPLETE"
OVERRIDDEN = "OVERRIDDEN"


class Stance(IntEnum):
    """What a verdict word means in any council, mildest first."""

    PASS = 0
    CONDITIONS = 1
    REVISE = 2
    BLOCK = 3


@dataclass(frozen=True)
class Council:
    type: CouncilType
    stage: str
    seats: tuple[str, ...]
    high_risk_seats: tuple[str, ...]
    words: dict[Stance, str]

    @property
    def judges_change(self) -> bool:
        return self.type in ("acceptance_council", "release_council")

    def nearest(self, stance: Stance) -> Stance:
        """The stance that this council has a word for: conditions become a pass, revise a block."""
        if stance in self.words:
            return stance
        return Stance.PASS if stance is Stance.CONDITIONS else Stance.BLOCK

    def stance_for(self, severity: str) -> Stance:
        if severity == "medium":
            return Stance.REVISE if Stance.REVISE in self.words else self.nearest(Stance.CONDITIONS)
        return Stance.BLOCK if severity in ("high", "critical") else Stance.PASS

    def is_held_up_by(self, severity: str) -> bool:
        return self.stance_for(severity) >= Stance.REVISE

    def word(self, stance: Stance) -> str:
        return self.words[self.nearest(stance)]


COUNCILS: dict[CouncilType, Council] = {
    "light_council": Council(
        "light_council",
        "SPEC",
        ("challenger", "requirement-analyst", "impact-analyst"),
        ("logic-reviewer", "security-reviewer"),
        {Stance.PASS: "GO", Stance.REVISE: "REVISE", Stance.BLOCK: "HOLD"},
    ),
    "plan_council": Council(
        "plan_council",
        "PLAN",
        ("plan-reviewer", "logic-reviewer", "security-reviewer", "test-reviewer", "code-reviewer"),
        ("runtime-auditor", "project-reviewer"),
        {Stance.PASS: "READY", Stance.REVISE: "REVISE", Stance.BLOCK: "BLOCK"},
    ),
    "acceptance_council": Council(
        "acceptance_council",
        "VERIFY",
        ("code-reviewer", "logic-reviewer", "security-reviewer", "test-reviewer", "runtime-auditor"),
        ("plan-reviewer", "project-reviewer"),
        {Stance.PASS: "PASS", Stance.BLOCK: "FAIL"},
    ),
    "release_council": Council(
        "release_council",
        "DONE",
        ("logic-reviewer", "security-reviewer", "runtime-auditor"),
        ("code-reviewer",),
        {
            Stance.PASS: "RELEASE_READY",
            Stance.CONDITIONS: "RELEASE_WITH_CONDITIONS",
            Stance.BLOCK: "NOT_READY",
        },
    ),
}
ACCEPTANCE, RELEASE = COUNCILS["acceptance_council"], COUNCILS["release_council"]
ROLES = frozenset(seat for council in COUNCILS.values() for seat in council.seats + council.high_risk_seats)

STANCES: dict[str, Stance] = {
    **{word: stance for council in COUNCILS.values() for stance, word in council.words.items()},
    "READY_WITH_CONDITIONS": Stance.CONDITIONS,
    "CONDITIONAL_PASS": Stance.CONDITIONS,
}


def council_named(name: str) -> Council:
    wanted = full_council_name(name.strip())
    for council in COUNCILS.values():
        if council.type == wanted:
            return council
    raise HarnessError(f"There is no council type {name!r}", f"Use one of: {', '.join(COUNCILS)}.")


def highest_risk(*levels: RiskLevel) -> RiskLevel:
    return max(levels, key=RISK_LEVELS.index)


def full_council_name(typed: str) -> str:
    return typed.lower().replace("-", "_").removesuffix("_council") + "_council"
