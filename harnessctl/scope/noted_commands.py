"""The test commands that `next` has run for a linked epic, which has no receipts to hold their results."""

from harnessctl.ledger.entries import Noted
from harnessctl.records.votes import Problem
from harnessctl.scope.model import Scope
from harnessctl.workspace.epics import load_epic
from harnessctl.workspace.snapshot import content_id


def note_test_command(scope: Scope, epic_id: str, command: str, code: int) -> None:
    scope.ledger.add(
        *(Noted(topic=topic, value=str(code), text=command) for topic in _topics(scope, epic_id))
    )
    scope.ledger.save()


def noted_commands(scope: Scope, epic_id: str) -> dict[str, bool]:
    """The last command, and each other one that has ended up passing."""
    runs = next(filter(None, (scope.ledger.about(topic, Noted) for topic in _topics(scope, epic_id))), [])
    results = {run.text: run.value == "0" for run in runs}
    return {command: passed for command, passed in results.items() if passed or command == runs[-1].text}


def failed_test_command(scope: Scope, epic_id: str | None) -> Problem | None:
    """A job has results of its own."""
    if not epic_id or scope.pipeline or all(noted_commands(scope, epic_id).values()):
        return None
    remedy = f"Fix them, then run `harnessctl next {epic_id} -- YOUR TEST COMMAND`."
    return Problem(kind="tests", cause="The tests failed when `next` last ran them", remedy=remedy)


def _topics(scope: Scope, epic_id: str) -> list[str]:
    """Nearest first: its code, however tasks are ticked, then its own branch, then any."""
    if not (folder := load_epic(scope.content, epic_id).linked):
        return []
    topic, position = f"{scope.subject(epic_id)} tests", scope.position
    if not scope.local.in_git:
        return [topic]
    later = [f"{topic} {position.subject}"] * (not position.is_landed) + [topic] * (not position.on_tag)
    return [f"{topic} {content_id(position.tree, without=folder)}", *later]
