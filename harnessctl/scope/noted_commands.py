"""The test commands that `next` has run for a linked epic, which has no receipts to hold their results."""

from harnessctl.ledger.entries import Noted
from harnessctl.records.votes import Problem
from harnessctl.scope.model import Scope


def note_test_command(scope: Scope, epic_id: str, command: str, code: int) -> None:
    scope.ledger.add(Noted(topic=_topic(scope, epic_id), value=str(code), text=command))
    scope.ledger.save()


def noted_commands(scope: Scope, epic_id: str) -> dict[str, bool]:
    """The last command, and each other one that has ended up passing."""
    runs = scope.ledger.about(_topic(scope, epic_id), Noted)
    results = {run.text: run.value == "0" for run in runs}
    return {command: passed for command, passed in results.items() if passed or command == runs[-1].text}


def failed_test_command(scope: Scope, epic_id: str | None) -> Problem | None:
    """A job has results of its own."""
    if not epic_id or scope.pipeline or all(noted_commands(scope, epic_id).values()):
        return None
    remedy = f"Fix them, then run `harnessctl next {epic_id} -- YOUR TEST COMMAND`."
    return Problem(kind="tests", cause="The tests failed when `next` last ran them", remedy=remedy)


def _topic(scope: Scope, epic_id: str) -> str:
    return f"{scope.subject(epic_id)} tests"
