"""A test command that failed a council is not shown to pass by another, nor by its own older receipt."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from harnessctl.ledger.entries import Judged
from harnessctl.records.verdicts import Loosening, loosening
from harnessctl.scope.model import Scope
from harnessctl.scope.noted_commands import noted_commands
from harnessctl.scope.promises import receipts_by_command
from harnessctl.workspace.git.repository import NoHistory

if TYPE_CHECKING:
    from harnessctl.specs.plan import Plan


def dropped_commands(scope: Scope, runs: Sequence[Judged], plan: "Plan") -> Iterator[Loosening]:
    noted, receipts = noted_commands(scope, plan.epic_id), receipts_by_command(plan)
    if plan.linked and not noted:
        return  # A job is not told of the commands that a laptop ran for a linked epic.
    for command, (ran_at, run) in _failed_commands(runs).items():
        receipt = receipts.get(command)
        is_older = receipt and receipt.passed and receipt.timestamp < ran_at
        is_outdated = receipt and is_older and _is_on_this_work(scope, run, receipt.content_digest)
        if command and command not in noted and (not receipt or is_outdated):
            summary = (
                f"Drops a test command that failed, where a new receipt should show it passing: {command}"
            )
            yield loosening(plan.spec_paths[0] if plan.spec_paths else "", summary, plan.epic_id, command)


def _failed_commands(runs: Sequence[Judged]) -> dict[str, tuple[str, Judged]]:
    """Those that no council has seen pass since, each with the time of its receipt and the run."""
    failed: dict[str, tuple[str, Judged]] = {}
    for run in (run for run in runs if run.council != "plan_council" and not run.is_behind):
        if run.promised and run.passed and not run.override:
            failed = {}
        elif run.promised:
            for command, passed in run.promised.commands.items():
                ran_at = run.promised.ran_at.get(command, "")
                if not passed:
                    failed[command] = ran_at, run
                elif command in failed and ran_at >= failed[command][0]:
                    del failed[command]
    return failed


def _is_on_this_work(scope: Scope, failure: Judged, passed_on: str | None) -> bool:
    """Not if it failed on another branch, or if the code is back to what passed."""
    if not scope.local.in_git or (code := scope.position.code) == passed_on:
        return False
    with suppress(NoHistory):
        return failure.code == code or bool(failure.head and scope.bases.builds_on(failure.head))
    return True
