"""The interrupt budget: how often an epic may call a person in."""

from harnessctl.records.base import utc_now
from harnessctl.records.councils import CouncilType
from harnessctl.records.errors import ExitCode, HarnessError
from harnessctl.secrets.masking import Masker
from harnessctl.workspace.reasons import for_the_record
from harnessctl.workspace.root import Workspace
from harnessctl.workspace.state import Grant, Interrupt, InterruptBudget, State, editing_state


class BudgetSpent(HarnessError):
    exit_code = ExitCode.ESCALATED

    def __init__(self, epic_id: str, *, on_base: bool = False) -> None:
        remedy = f"Run `harnessctl budget grant {epic_id} 1 --reason TEXT` to allow another."
        if on_base:
            remedy += (
                " A grant counts here once it is merged. Or, in your own clone, follow it with"
                " `harnessctl retry` and `harnessctl ledger push`."
            )
        super().__init__(f"The interrupt budget of {epic_id} is spent", remedy)


def consume(workspace: Workspace, epic_id: str) -> InterruptBudget:
    with editing_state(workspace, epic_id) as state:
        if not state.interrupt_budget.remaining:
            raise BudgetSpent(epic_id)
        state.interrupt_budget.adjust(consumed=1)
    return state.interrupt_budget


def grant(workspace: Workspace, epic_id: str, count: int, reason: str, by: str) -> InterruptBudget:
    reason = for_the_record(reason, Masker(workspace.state_dir))
    with editing_state(workspace, epic_id) as state:
        state.interrupt_budget.adjust(total=count)
        state.grants.append(Grant(count=count, by=by, reason=reason, at=utc_now()))
    return state.interrupt_budget


def log_escalation(state: State, council_type: CouncilType, round_number: int) -> bool:
    """Logs a round's escalation once, and says whether the budget had an interrupt left to pay for it."""
    for interrupt in state.interrupts:
        if (interrupt.council, interrupt.round) == (council_type, round_number):
            return interrupt.charged
    budget = state.interrupt_budget
    charged = budget.consumed < budget.total
    budget.adjust(consumed=int(charged))
    reason = f"{council_type} still did not pass in round {round_number}"
    state.interrupts.append(
        Interrupt(council=council_type, round=round_number, at=utc_now(), reason=reason, charged=charged)
    )
    return charged
