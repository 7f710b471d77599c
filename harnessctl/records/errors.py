"""Exit codes, and the errors that users can fix."""

from collections.abc import Collection
from enum import IntEnum
from typing import Self, TypeVar

Word = TypeVar("Word", bound=str)


class ExitCode(IntEnum):
    PASSED = 0
    BLOCKED = 1
    BAD_INPUT = 2
    REVISE = 3
    INCOMPLETE = 4
    ESCALATED = 5
    BUG = 70
    INTERRUPTED = 130


class HarnessError(Exception):
    """Bad usage or input: the cause, the next step, and the file at fault if there is one."""

    exit_code = ExitCode.BAD_INPUT
    resolved_by: tuple[str, ...] = ()

    def __init__(self, cause: str, remedy: str = "", path: str | None = None) -> None:
        self.cause = cause
        self.remedy = remedy
        self.path = path
        self.located_cause = f"{path}: {cause}" if path else cause
        super().__init__(f"{self.located_cause.rstrip('.')}. {remedy}".rstrip())

    def exiting(self, code: ExitCode) -> Self:
        self.exit_code = code
        return self

    def until(self, *arguments: str) -> Self:
        """Names the harnessctl command that is the whole remedy."""
        self.resolved_by = arguments
        return self


class IncompleteError(HarnessError):
    """Nothing was wrong with the input, but no judgement could be reached."""

    exit_code = ExitCode.INCOMPLETE


def one_of(known: Collection[Word], typed: str, what: str) -> Word:
    """The known word that was typed, in any letter case."""
    for word in known:
        if word.lower() == typed.strip().lower():
            return word
    raise HarnessError(f"There is no {what} {typed!r}", f"Use one of: {', '.join(known)}.")
