import pytest

from harnessctl.records.errors import HarnessError
from harnessctl.workspace.budget import log_escalation
from harnessctl.workspace.epics import load_epic
from harnessctl.workspace.state import (
    NEXT_STAGES,
    editing_state,
    gates_crossed,
    load_state,
    new_state,
    transition,
)


def reachable(start, without):
    """The stages that an epic can get to while the council `without` never passes."""
    stages = [start]
    for stage in stages:
        ungated = [step for step in NEXT_STAGES[stage] if without not in gates_crossed(stage, step)]
        stages.extend(step for step in ungated if step not in stages)
    return set(stages)


def test_no_path_goes_round_a_gate():
    assert reachable("IDEA", "light_council") == {"IDEA", "CLARIFY", "SPEC"}
    assert reachable("IDEA", "plan_council") == {"IDEA", "CLARIFY", "SPEC", "PLAN"}
    assert set(NEXT_STAGES) - reachable("IDEA", "acceptance_council") == {"BUILD", "DEPLOY", "E2E", "DONE"}
    assert reachable("FIX", "acceptance_council") == {"FIX", "PLAN", "EXECUTE", "VERIFY"}


def test_a_move_is_recorded_in_the_state_and_the_epic(project):
    epic_id, workspace = project.sound_epic(), project.workspace
    transition(workspace, epic_id, "spec", base_commit="abc")
    move = transition(workspace, epic_id, "Plan")
    state = load_state(workspace, epic_id)
    assert (move["from"], move["to"], state.base_commit) == ("SPEC", "PLAN", "abc")
    assert [step["to"] for step in state.stage_history] == ["CLARIFY", "SPEC", "PLAN"]
    assert load_epic(workspace, epic_id).state == "PLAN"


@pytest.mark.parametrize(("target", "message"), [("DONE", "can move to SPEC"), ("SHIP", "no stage")])
def test_a_move_off_the_graph_is_refused(project, target, message):
    epic_id = project.sound_epic()
    with pytest.raises(HarnessError, match=message):
        transition(project.workspace, epic_id, target)


def test_an_edit_that_fails_is_not_saved(project):
    epic_id = project.sound_epic()
    with pytest.raises(HarnessError), editing_state(project.workspace, epic_id) as state:
        state.current_stage = "DONE"
        raise HarnessError("Stopped")
    assert load_state(project.workspace, epic_id).current_stage == "CLARIFY"


def test_an_escalation_is_charged_once_and_never_past_the_total():
    state = new_state("sh-1-a", "low")
    assert [log_escalation(state, "plan_council", number) for number in (4, 4, 8)] == [True, True, False]
    assert [(each.round, each.charged) for each in state.interrupts] == [(4, True), (8, False)]
    assert state.interrupt_budget.model_dump() == {"total": 1, "consumed": 1, "remaining": 0}
