"""Moving an epic to its next stage, through the gate that guards the move."""

from typing import Any

from harnessctl.councils.epic_base import starting_point
from harnessctl.councils.gate import standing_verdict
from harnessctl.councils.ledger import Ledger
from harnessctl.councils.venue import Venue
from harnessctl.records.councils import COUNCILS
from harnessctl.records.errors import HarnessError
from harnessctl.records.verdicts import Verdict
from harnessctl.workspace.state import (
    ACCEPTED_STAGES,
    check_transition,
    gating_council,
    load_state,
    transition,
)


def advance(venue: Venue, target: str) -> dict[str, Any]:
    workspace, epic_id = venue.local, venue.epic_id
    assert epic_id
    with workspace.lock(epic_id):
        state = load_state(workspace, epic_id)
        stage = check_transition(state.current_stage, target)
        verdict = _bearing_on(venue, state.current_stage, stage)
        if verdict and not verdict.passed:
            cause = f"{epic_id} stays in {state.current_stage}: {verdict.council_type} said {verdict.verdict}"
            refusal = HarnessError(cause, f"See why with `harnessctl gate {verdict.council_type} {epic_id}`.")
            refusal.exit_code = verdict.exit_code()
            raise refusal
        # Going back to PLAN must not move the base past work that has been done and not reviewed.
        starts_work = stage == "EXECUTE" and state.base_commit is None
        return transition(
            workspace, epic_id, stage, base_commit=starting_point(workspace) if starts_work else None
        )


def _bearing_on(venue: Venue, current: str, target: str) -> Verdict | None:
    if council_type := gating_council(current, target):
        return standing_verdict(venue.of(COUNCILS[council_type]))
    # Past VERIFY the acceptance need not be fresh, but a later run must not have failed it.
    if target not in ACCEPTED_STAGES:
        return None
    acceptance = venue.of(COUNCILS["acceptance_council"])
    ledger = Ledger(acceptance)
    verdict = ledger.trusted_verdict()
    is_blocked = not verdict and any(entry.open for entry in ledger.history().findings)
    return standing_verdict(acceptance) if is_blocked else verdict
