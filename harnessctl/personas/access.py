"""Credentials and estimates, for work that only a model can do."""

from collections.abc import Iterator
from contextlib import contextmanager

from harnessctl.engines.endpoints import key_variable, require_access
from harnessctl.engines.failures import Failure
from harnessctl.engines.interface import Unanswered
from harnessctl.records.models import ModelChoice


@contextmanager
def needing_a_model(choice: ModelChoice) -> Iterator[None]:
    """An engine's remedy may offer the checks in place of a key, and only a council has any."""
    try:
        yield
    except Unanswered as failure:
        if failure.problem.kind != "credentials":
            raise
        remedy = f"Set {key_variable(choice)} to a valid key, or choose another provider with --engine."
        raise Unanswered(failure.problem.kind, failure.cause, remedy) from None


def require_model(choice: ModelChoice) -> None:
    with needing_a_model(choice):
        try:
            require_access(choice)
        except Failure as failure:
            raise Unanswered(failure.kind, f"{choice.model} {failure.cause}", failure.remedy) from None


def filler(tokens: int) -> str:
    """Stands in an estimate for text that a model has yet to write."""
    return "to " * tokens
