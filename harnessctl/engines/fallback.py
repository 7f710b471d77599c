"""Asks the policy's fallback models in turn, when a model gives no answer."""

from collections.abc import Callable
from typing import TypeVar

from harnessctl.engines.interface import Unanswered
from harnessctl.records.models import ModelChoice

T = TypeVar("T")
# These end the run, whichever model is asked.
_RUN_LIMITS = ("deadline", "cancelled", "cost-cap")


def first_to_answer(choice: ModelChoice, ask: Callable[[ModelChoice, bool], T]) -> tuple[T, list[str]]:
    """The answer, and a notice if a fallback gave it. `ask` is told whether its model is the last."""
    choices = [choice, *choice.fallbacks]
    failures: list[Unanswered] = []
    for one in choices:
        try:
            answer = ask(one, one is choices[-1])
        except Unanswered as failure:
            failures.append(failure)
            if failure.problem.kind in _RUN_LIMITS:
                break
        else:
            where = "" if one.engine == choice.engine else f" on {one.engine}"
            notice = f"The fallback {one.model}{where} answered, because {_causes(failures)}."
            return answer, [notice] if failures else []
    remedies = dict.fromkeys(failure.remedy for failure in failures)
    raise Unanswered(failures[0].problem.kind, _causes(failures), " ".join(remedies))


def _causes(failures: list[Unanswered]) -> str:
    return "; then ".join(failure.cause.rstrip(".") for failure in failures)
