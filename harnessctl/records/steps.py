"""What to do after a command, in a form that a program can follow."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from harnessctl.records.errors import ExitCode, HarnessError

Action = Literal["run", "fix", "ask_person", "none"]


class Step(NamedTuple):
    action: Action
    # For people, with commands in backticks.
    text: str = ""
    # What to give harnessctl next. After `fix`, none means the same command again.
    arguments: Sequence[str] = ()

    def as_json(self) -> dict[str, object]:
        command = ["harnessctl", *self.arguments] if self.arguments else None
        return {"action": self.action, "command": command, "text": self.text}


def step_for(code: ExitCode, text: str = "") -> Step:
    """The step where nothing but the exit code is known."""
    if code is ExitCode.PASSED:
        return Step("none", text)
    needs_person = code in (ExitCode.ESCALATED, ExitCode.BUG, ExitCode.INTERRUPTED)
    return Step("ask_person" if needs_person else "fix", text)


def step_after_error(error: HarnessError) -> Step:
    if error.resolved_by:
        return Step("run", error.remedy, error.resolved_by)
    return step_for(error.exit_code, error.remedy)
