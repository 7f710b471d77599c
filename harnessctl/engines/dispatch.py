"""Gets one acceptable turn from any engine, trying again within bounds."""

import math
import random
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from harnessctl.engines.costs import CostTracker
from harnessctl.engines.endpoints import engine_of, require_access
from harnessctl.engines.failures import OUTAGES, Failure
from harnessctl.engines.rate_limits import RateLimiter
from harnessctl.engines.transport import Attempt, Prompt, Transport, Turn
from harnessctl.records.models import ModelChoice
from harnessctl.records.usage import Usage

T = TypeVar("T")
# The wait before the first retry. It doubles each time, up to this many times as long.
BACKOFF_SECONDS = 0.4
_LONGEST_BACKOFF = 75
# How long an outage is waited out when a person is waiting, or another model could answer.
SHORT_WAIT_SECONDS = 10.0


@dataclass
class Call:
    """One question, over however many requests it takes."""

    label: str
    on_text: Callable[[str], None] | None = None
    longest_wait: float = math.inf
    bill: list[Usage] = field(default_factory=list)


class Dispatcher:
    def __init__(self, limiter: RateLimiter, costs: CostTracker) -> None:
        self._limiter = limiter
        self._costs = costs
        self._lock = threading.Lock()
        self._transports: dict[ModelChoice, Transport] = {}

    def turn(self, call: Call, prompt: Prompt, accept: Callable[[Turn], T]) -> T:
        """`accept` raises `Failure` for a response that will not do."""
        choice, prefix = prompt.choice, prompt.prefix
        require_access(choice)
        primes = prefix if engine_of(choice).streams else None
        tries, give_up_at = 0, math.inf
        while True:
            tries += 1
            with self._limiter.slot(choice, primes, call.longest_wait) as cached:
                give_up_at = min(give_up_at, time.monotonic() + call.longest_wait)
                started = partial(self._limiter.primed, prefix)
                attempt = Attempt(max(self._limiter.remaining, 0.001), started, call.on_text)
                try:
                    return accept(self._send(call, prompt, attempt, cached))
                except Failure as failure:
                    # Inside the slot, so that the others learn of it before the next one goes.
                    delay = self._back_off(choice, failure, tries, attempt, give_up_at)
            self._limiter.sleep(choice, delay)

    def transport(self, choice: ModelChoice) -> Transport:
        with self._lock:
            if choice not in self._transports:
                self._transports[choice] = engine_of(choice).connect(choice)
            return self._transports[choice]

    def _send(self, call: Call, prompt: Prompt, attempt: Attempt, cached: bool) -> Turn:
        with self._costs.paying(call.label, prompt, attempt, call.bill, cached=cached):
            try:
                turn = self._limiter.within_deadline(
                    lambda: self.transport(prompt.choice).send(prompt, attempt)
                )
            finally:
                attempt.abandon()
        return replace(turn, model=attempt.model or prompt.choice.model)

    def _back_off(
        self, choice: ModelChoice, failure: Failure, tries: int, attempt: Attempt, give_up_at: float
    ) -> float:
        """This request's own wait before its next try. Raises if there is to be none."""
        delay: float = BACKOFF_SECONDS * min(2 ** (tries - 1), _LONGEST_BACKOFF) * random.uniform(0.75, 1)
        time_left = min(self._limiter.remaining, give_up_at - time.monotonic())
        is_too_late = failure.kind in OUTAGES and delay > time_left
        if failure.kind == "rate-limit" or (failure.retry_after and failure.attempts > 1):
            self._limiter.pause(choice, max(failure.retry_after or 0, delay), failure)
            delay = 0
        # Text that a person has already seen cannot be taken back.
        if tries < failure.attempts and not attempt.shown and not is_too_late:
            return delay
        if failure.fatal:
            self._limiter.close(choice, failure)
        raise failure
