"""Moving an epic to its next stage, through the gate that guards the move."""

from typing import Any

from harnessctl.councils.gate import standing_verdict
from harnessctl.councils.venue import Venue
from harnessctl.records.councils import COUNCILS
from harnessctl.records.errors import HarnessError
from harnessctl.workspace.git import Repository
from harnessctl.workspace.root import Workspace
from harnessctl.workspace.state import check_transition, gating_council, load_state, transition


def advance(venue: Venue, target: str) -> dict[str, Any]:
    workspace, epic_id = venue.local, venue.epic_id
    assert epic_id
    with workspace.lock(epic_id):
        state = load_state(workspace, epic_id)
        stage = check_transition(state.current_stage, target)
        if council_type := gating_council(state.current_stage, stage):
            verdict = standing_verdict(venue.of(COUNCILS[council_type]))
            if not verdict.passed:
                cause = f"{epic_id} stays in {state.current_stage}: {council_type} said {verdict.verdict}"
                refusal = HarnessError(cause, f"See why with `harnessctl gate {council_type} {epic_id}`.")
                refusal.exit_code = verdict.exit_code()
                raise refusal
        # Going back to PLAN must not move the base past work that has been done and not reviewed.
        starts_work = stage == "EXECUTE" and state.base_commit is None
        return transition(
            workspace, epic_id, stage, base_commit=_starting_point(workspace) if starts_work else None
        )


def _starting_point(workspace: Workspace) -> str | None:
    """A commit of the default branch, since a feature branch's own do not survive a squash merge."""
    if not workspace.in_git:
        return None
    repository = Repository(workspace.root)
    default = repository.default_branch()
    if repository.head and default:
        return repository.merge_base(default, repository.head)
    return repository.head
