"""An epic's stage, risk and interrupt budget: `features/<epic>/state.json`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from harnessctl.records.base import Record, utc_now
from harnessctl.records.councils import CouncilType, RiskLevel
from harnessctl.records.errors import HarnessError, one_of
from harnessctl.workspace.epics import load_epic, require_owner, save_epic
from harnessctl.workspace.files import read_record
from harnessctl.workspace.names import AnyCaseRisk, Id
from harnessctl.workspace.root import Workspace
from harnessctl.workspace.writing import write_record

STAGE_HARNESS_VERSION = "4.6"
INTERRUPTS_BY_RISK: dict[RiskLevel, int] = {"low": 1, "medium": 2, "high": 3}
NEXT_STAGES: dict[str, tuple[str, ...]] = {
    "IDEA": ("CLARIFY",),
    "CLARIFY": ("SPEC",),
    "SPEC": ("PLAN",),
    "PLAN": ("EXECUTE",),
    "EXECUTE": ("VERIFY", "PLAN"),
    "VERIFY": ("DONE", "BUILD", "DEPLOY", "E2E", "FIX"),
    "FIX": ("VERIFY", "BUILD", "PLAN"),
    "BUILD": ("DEPLOY", "E2E", "DONE", "FIX"),
    "DEPLOY": ("E2E", "DONE", "FIX"),
    "E2E": ("DONE", "FIX"),
    "DONE": (),
}
ACCEPTED_STAGES = ("BUILD", "DEPLOY", "E2E", "DONE")
# Every stage in order, with the councils that judge work at it.
COUNCILS_AT: dict[str, tuple[CouncilType, ...]] = {
    "IDEA": (),
    "CLARIFY": (),
    "SPEC": ("light_council",),
    "PLAN": ("plan_council",),
    "EXECUTE": (),
    **dict.fromkeys(("FIX", "VERIFY", "BUILD", "DEPLOY", "E2E"), ("acceptance_council",)),
    "DONE": ("acceptance_council", "release_council"),
}
_GATED_STAGES = ("SPEC", "PLAN", "VERIFY")


class InterruptBudget(Record):
    total: int = Field(ge=0)
    consumed: int = Field(0, ge=0)
    remaining: int = Field(0, description="Always worked out from the other two.")

    @model_validator(mode="after")
    def _agree_with_itself(self) -> Self:
        self.adjust()
        return self

    def adjust(self, *, total: int = 0, consumed: int = 0) -> None:
        self.total += total
        self.consumed += consumed
        self.remaining = max(self.total - self.consumed, 0)


class Interrupt(Record):
    """A council's call for a person."""

    council: str
    round: int
    at: str
    reason: str
    charged: bool = Field(description="False when the budget was already spent.")


class Grant(Record):
    count: int
    by: str
    reason: str
    at: str


class State(Record):
    schema_version: Literal[1] = 1
    version: str = Field(STAGE_HARNESS_VERSION, description="The stage-harness format that it follows.")
    current_stage: str
    epic_id: Id
    risk_level: AnyCaseRisk
    interrupt_budget: InterruptBudget
    stage_history: list[dict[str, Any]] = Field(default_factory=list, description="from, to, at, actor.")
    base_commit: str | None = Field(None, description="The commit that the epic's work started from.")
    interrupts: list[Interrupt] = Field(default_factory=list)
    grants: list[Grant] = Field(default_factory=list)
    updated_at: str = ""

    @field_validator("current_stage")
    @classmethod
    def _name_a_stage(cls, stage: str) -> str:
        if stage.upper() not in NEXT_STAGES:
            raise ValueError(f"{stage!r} is not one of {', '.join(NEXT_STAGES)}")
        return stage.upper()


def state_path(workspace: Workspace, epic_id: str) -> str:
    return workspace.path("features", epic_id, "state.json")


def new_state(epic_id: str, risk_level: RiskLevel, stage: str = "CLARIFY") -> State:
    return State.model_validate(
        {
            "current_stage": stage,
            "epic_id": epic_id,
            "risk_level": risk_level,
            "interrupt_budget": {"total": INTERRUPTS_BY_RISK[risk_level]},
            "stage_history": [_move(None, stage)],
            "updated_at": utc_now(),
            # Only stage-harness reads these.
            "project_profile": "unknown",
            "pending_decisions": [],
            "runtime_health": {"consecutive_failures": 0, "drift_detected": False, "last_smoke_pass": None},
        }
    )


def load_state(workspace: Workspace, epic_id: str) -> State:
    path = state_path(workspace, epic_id)
    state = read_record(workspace.files, path, State)
    if state is None:
        raise HarnessError("The epic's state file is missing", "Restore it from git.", path)
    require_owner(state.epic_id, epic_id, path)
    return state


@contextmanager
def editing_state(workspace: Workspace, epic_id: str) -> Iterator[State]:
    """Holds the epic's lock, and saves the state if the block changes it and does not raise."""
    with workspace.lock(epic_id):
        load_epic(workspace, epic_id)
        state = load_state(workspace, epic_id)
        before = state.model_dump()
        yield state
        if state.model_dump() == before:
            return
        state.updated_at = utc_now()
        write_record(workspace.disk(state_path(workspace, epic_id)), state)
        epic = load_epic(workspace, epic_id)
        if (epic.state, epic.risk_level) != (state.current_stage, state.risk_level):
            epic.state, epic.risk_level = state.current_stage, state.risk_level
            save_epic(workspace, epic)


def check_transition(current: str, target: str) -> str:
    stage, allowed = one_of(NEXT_STAGES, target, "stage"), NEXT_STAGES[current]
    if stage not in allowed:
        remedy = f"It can move to {', '.join(allowed)}." if allowed else "Create an epic for further work."
        raise HarnessError(f"An epic cannot move from {current} to {stage}", remedy)
    return stage


def is_past(stage: str, other: str) -> bool:
    order = list(COUNCILS_AT)
    return order.index(stage) > order.index(other)


def gates_crossed(before: str, after: str) -> list[CouncilType]:
    """The councils that guard the way forward from one stage to another."""
    passed = (stage for stage in _GATED_STAGES if is_past(after, stage) and not is_past(before, stage))
    return [council for stage in passed for council in COUNCILS_AT[stage]]


def transition(
    workspace: Workspace, epic_id: str, target: str, *, base_commit: str | None = None
) -> dict[str, Any]:
    """Moves the epic along the stage graph. It asks no council: the caller checks the gate."""
    with editing_state(workspace, epic_id) as state:
        move = _move(state.current_stage, check_transition(state.current_stage, target))
        state.current_stage = move["to"]
        state.stage_history.append(move)
        state.base_commit = base_commit or state.base_commit
    return {"epic_id": epic_id, "from": move["from"], "to": move["to"], "at": move["at"]}


def set_risk(workspace: Workspace, epic_id: str, risk_level: RiskLevel) -> State:
    """The budget follows the risk, keeping what was granted and what was spent."""
    with editing_state(workspace, epic_id) as state:
        if risk_level != state.risk_level:
            state.risk_level = risk_level
            budget = state.interrupt_budget
            allowance = INTERRUPTS_BY_RISK[risk_level] + sum(grant.count for grant in state.grants)
            budget.adjust(total=max(allowance, budget.consumed) - budget.total)
    return state


def _move(source: str | None, target: str) -> dict[str, Any]:
    return {"from": source, "to": target, "at": utc_now(), "actor": "harnessctl"}
