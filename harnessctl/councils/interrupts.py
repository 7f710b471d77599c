"""Charging a council's escalations to its epic's interrupt budget."""

from collections.abc import Iterator
from contextlib import contextmanager

from harnessctl.councils.ledger import Ledger
from harnessctl.councils.venue import Venue
from harnessctl.records.councils import COUNCILS
from harnessctl.records.history import History
from harnessctl.workspace.budget import BudgetSpent, log_escalation
from harnessctl.workspace.state import State, editing_state, load_state, new_state, state_path


def has_local_state(venue: Venue) -> bool:
    """With `--head` the epic may exist only in git's objects."""
    return bool(venue.epic_id and venue.local.files.read(state_path(venue.local, venue.epic_id)))


def trusted_state(venue: Venue) -> State:
    """An epic that the trusted side does not have yet starts with the usual budget for its risk."""
    assert venue.epic_id
    if venue.trusted.files.read(state_path(venue.trusted, venue.epic_id)) is None:
        return new_state(venue.epic_id, load_state(venue.content, venue.epic_id).risk_level)
    return load_state(venue.trusted, venue.epic_id)


def log_escalations(venue: Venue, history: History) -> None:
    """Safe to repeat, so a run that died after saving its history is made good by the next."""
    if history.escalated and venue.epic_id and has_local_state(venue):
        with editing_state(venue.local, venue.epic_id) as state:
            log_escalation(state, venue.council.type, history.escalations[-1].round)


def pay_for_retry(venue: Venue, history: History) -> None:
    """An escalation that found the budget empty is still owed an interrupt."""
    due = (venue.council.type, history.escalations[-1].round)
    with _budget(venue) as state:
        log_escalation(state, *due)
        for interrupt in state.interrupts:
            if (interrupt.council, interrupt.round) == due and not interrupt.charged:
                if not state.interrupt_budget.remaining:
                    raise BudgetSpent(state.epic_id)
                state.interrupt_budget.adjust(consumed=1)
                interrupt.charged = True


@contextmanager
def _budget(venue: Venue) -> Iterator[State]:
    assert venue.epic_id
    if not venue.guarded:
        with editing_state(venue.local, venue.epic_id) as state:
            yield state
        return
    # The change's own state file could grant itself anything, so the budget is worked out afresh.
    state = trusted_state(venue)
    escalations = [
        (escalation.at, escalation.round, council.type)
        for council in COUNCILS.values()
        for escalation in Ledger(venue.of(council)).history().escalations
    ]
    for _, round_number, council_type in sorted(escalations):
        log_escalation(state, council_type, round_number)
    yield state
