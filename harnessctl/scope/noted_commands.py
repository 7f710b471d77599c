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
    commands: dict[str, bool] = {}
    for topic in _topics(scope, epic_id):
        runs = scope.ledger.about(topic, Noted)
        results = {run.text: run.value == "0" for run in runs}
        commands |= {name: passed for name, passed in results.items() if passed or name == runs[-1].text}
    return commands


def failed_test_command(scope: Scope, epic_id: str | None) -> Problem | None:
    """A job has results of its own."""
    if not epic_id or scope.pipeline or all(noted_commands(scope, epic_id).values()):
        return None
    remedy = f"Fix them, then run `harnessctl next {epic_id} -- YOUR TEST COMMAND`."
    return Problem(kind="tests", cause="The tests failed when `next` last ran them", remedy=remedy)


def _topics(scope: Scope, epic_id: str) -> list[str]:
    """A result holds for later work on its branch and, above that, for its code, however tasks are ticked."""
    if not (folder := load_epic(scope.content, epic_id).linked):
        return []
    position, places = scope.position, [""]
    if scope.local.in_git:
        places = [*[position.subject] * (not position.on_tag), content_id(position.tree, without=folder)]
    return [f"{scope.subject(epic_id)} tests {place}" for place in places]
