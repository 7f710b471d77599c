"""`harnessctl budget`."""

import click

from harnessctl.cli.arguments import epic_argument, open_epic, reason_flag
from harnessctl.cli.output import Output, reporting
from harnessctl.forges.identity import current_user
from harnessctl.records.errors import ExitCode
from harnessctl.workspace.budget import BudgetSpent, consume, grant
from harnessctl.workspace.state import InterruptBudget, load_state


@click.group()
def budget() -> None:
    """Check, spend or extend an epic's interrupt budget: how often it may call a person in."""


@budget.command()
@epic_argument
@reporting
def check(output: Output, name: str) -> ExitCode:
    """Show the budget. Exits 5 if it is spent."""
    workspace, epic_id = open_epic(name)
    current = load_state(workspace, epic_id).interrupt_budget
    _report(output, epic_id, current)
    return ExitCode.PASSED if current.remaining else ExitCode.ESCALATED


@budget.command("consume")
@epic_argument
@reporting
def consume_one(output: Output, name: str) -> None:
    """Spend one interrupt. Exits 5 if none is left."""
    workspace, epic_id = open_epic(name)
    _report(output, epic_id, consume(workspace, epic_id))


@budget.command("grant")
@epic_argument
@click.argument("count", metavar="N", type=click.IntRange(min=1))
@reason_flag
@reporting
def grant_more(output: Output, name: str, count: int, reason: str) -> None:
    """Add N interrupts."""
    workspace, epic_id = open_epic(name)
    _report(output, epic_id, grant(workspace, epic_id, count, reason, current_user(workspace)))


def _report(output: Output, epic_id: str, current: InterruptBudget) -> None:
    text = f"{epic_id}: {current.consumed} of {current.total} interrupts used, {current.remaining} left."
    output.emit(
        {**current.model_dump(), "epic_id": epic_id, "exhausted": not current.remaining},
        text if current.remaining else f"{text}\n{BudgetSpent(epic_id).remedy}",
    )
