"""A test command that failed a council is not shown to pass by another, nor by its own older receipt."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from harnessctl.ledger.entries import Judged
from harnessctl.records.verdicts import Loosening, loosening
from harnessctl.scope.epic_runs import standing_failures
from harnessctl.scope.failing_epics import is_in_history
from harnessctl.scope.model import Scope
from harnessctl.scope.noted_commands import noted_commands
from harnessctl.scope.promises import receipts_by_command

if TYPE_CHECKING:
    from harnessctl.specs.plan import Plan


def dropped_commands(scope: Scope, runs: Sequence[Judged], plan: "Plan") -> Iterator[Loosening]:
    noted, receipts = noted_commands(scope, plan.epic_id), receipts_by_command(plan)
    if plan.linked and not noted:
        return  # A job is not told of the commands that a laptop ran for a linked epic.
    for command, (ran_at, run) in standing_failures(runs).commands.items():
        receipt = receipts.get(command)
        is_older = receipt and receipt.passed and receipt.timestamp < ran_at
        is_outdated = receipt and is_older and _is_on_this_work(scope, run, receipt.content_digest)
        if command and command not in noted and (not receipt or is_outdated):
            summary = (
                f"Drops a test command that failed, where a new receipt should show it passing: {command}"
            )
            yield loosening(plan.spec_paths[0] if plan.spec_paths else "", summary, plan.epic_id, command)


def _is_on_this_work(scope: Scope, failure: Judged, passed_on: str | None) -> bool:
    """Not if it failed on another branch, or if the code is back to what passed."""
    if not scope.local.in_git or (code := scope.position.code) == passed_on:
        return False
    return failure.code == code or failure.branch == scope.position.subject or is_in_history(scope, failure)
