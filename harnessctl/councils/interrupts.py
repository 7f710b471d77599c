"""Charging a council's escalations to its epic's interrupt budget."""

from collections.abc import Iterator
from contextlib import contextmanager

from harnessctl.ledger.entries import Entry
from harnessctl.ledger.rounds import Loop, loop_of
from harnessctl.records.councils import COUNCILS, Council
from harnessctl.scope.model import Scope
from harnessctl.scope.seats import trusted_state
from harnessctl.workspace.budget import BudgetSpent, log_escalation
from harnessctl.workspace.state import State, editing_state, state_path


def log_escalations(scope: Scope, epic_id: str | None, council: Council, loop: Loop) -> None:
    """Safe to repeat, so a run that died after saving the ledger is made good by the next."""
    # With `--head` the epic may exist only in git's objects.
    if loop.escalated and epic_id and scope.local.files.read(state_path(scope.local, epic_id)):
        with editing_state(scope.local, epic_id) as state:
            log_escalation(state, council.type, loop.escalations[-1].number)


def pay_for_retry(scope: Scope, epic_id: str, council: Council, loop: Loop) -> None:
    """An escalation that found the budget empty is still owed an interrupt."""
    entries = scope.ledger.about(scope.subject(epic_id), Entry)
    loops = (loop_of(entries, name, can_escalate=True) for name in COUNCILS)
    escalations = sorted((each for one in loops for each in one.escalations), key=lambda each: each.run.at)
    with _budget(scope, epic_id) as state:
        # A state file can be checked out afresh, so the budget is brought up to the ledger first.
        for number, run in escalations:
            log_escalation(state, run.council, number)
        for interrupt in state.interrupts:
            is_due = (interrupt.council, interrupt.round) == (council.type, loop.escalations[-1].number)
            if is_due and not interrupt.charged:
                if not state.interrupt_budget.remaining:
                    raise BudgetSpent(epic_id, on_base=scope.guarded)
                state.interrupt_budget.adjust(consumed=1)
                interrupt.charged = True


@contextmanager
def _budget(scope: Scope, epic_id: str) -> Iterator[State]:
    if scope.guarded:
        # The change's own state file could grant itself anything.
        yield trusted_state(scope, epic_id)
    else:
        with editing_state(scope.local, epic_id) as state:
            yield state
