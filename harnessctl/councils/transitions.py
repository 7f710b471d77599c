"""Moving an epic to its next stage, through the gate that guards the move."""

from typing import Any

from harnessctl.councils.accept import Need
from harnessctl.councils.opening import accepted_run
from harnessctl.records.councils import COUNCILS
from harnessctl.records.errors import HarnessError
from harnessctl.scope.model import Scope
from harnessctl.workspace.state import (
    ACCEPTED_STAGES,
    check_transition,
    gates_crossed,
    load_state,
    transition,
)


def advance(scope: Scope, epic_id: str, target: str) -> dict[str, Any]:
    workspace = scope.local
    with workspace.lock(epic_id):
        state = load_state(workspace, epic_id)
        stage = check_transition(state.current_stage, target)
        needs = dict.fromkeys(gates_crossed(state.current_stage, stage), Need.FRESH)
        if stage in ACCEPTED_STAGES:
            needs.setdefault("acceptance_council", Need.STILL_GOOD)
        for council, need in needs.items():
            _, verdict = accepted_run(scope, COUNCILS[council], epic_id, need)
            if not verdict.passed:
                cause = f"{epic_id} stays in {state.current_stage}: {council} said {verdict.verdict}"
                refusal = HarnessError(cause, f"See why with `harnessctl council {council} {epic_id}`.")
                raise refusal.exiting(verdict.exit_code()).until("council", council, epic_id)
        # Going back to PLAN must not move the base past work that has been done and not reviewed.
        starts_work = stage == "EXECUTE" and state.base_commit is None and workspace.in_git
        return transition(
            workspace, epic_id, stage, base_commit=scope.position.starting_point if starts_work else None
        )
