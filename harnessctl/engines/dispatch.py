"""Gets one acceptable turn from any engine, trying again within bounds."""

import random
import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from harnessctl.engines.costs import Ledger
from harnessctl.engines.endpoints import model_name, require_access
from harnessctl.engines.failures import Failure
from harnessctl.engines.sdk_loading import without_collection
from harnessctl.engines.traffic import Traffic
from harnessctl.engines.transport import Exchange, Prompt, Transport, Turn
from harnessctl.records.models import ModelChoice
from harnessctl.records.usage import Usage

T = TypeVar("T")
# The wait before the first retry; it doubles each time.
BACKOFF_SECONDS = 0.4


@dataclass
class Errand:
    """One question, over however many requests it takes."""

    label: str
    on_text: Callable[[str], None] | None = None
    bill: list[Usage] = field(default_factory=list)


class Dispatcher:
    def __init__(self, traffic: Traffic, ledger: Ledger) -> None:
        self._traffic = traffic
        self._ledger = ledger
        self._lock = threading.Lock()
        self._transports: dict[ModelChoice, Transport] = {}

    def turn(self, errand: Errand, prompt: Prompt, accept: Callable[[Turn], T]) -> T:
        """`accept` raises `Failure` for a response that will not do."""
        choice, prefix = prompt.choice, prompt.prefix
        require_access(choice)
        attempt = 0
        while True:
            attempt += 1
            # A command shows no sign of starting, so holding the others back would only double the time.
            with self._traffic.slot(choice, None if choice.engine == "command" else prefix) as cached:
                started = partial(self._traffic.primed, prefix)
                exchange = Exchange(max(self._traffic.remaining, 0.001), started, errand.on_text)
                try:
                    return accept(self._send(errand, prompt, exchange, cached))
                except Failure as failure:
                    # Inside the slot, so that the others learn of it before the next one goes.
                    delay = self._back_off(choice, failure, attempt, exchange.shown)
            self._traffic.sleep(choice, delay)

    def _send(self, errand: Errand, prompt: Prompt, exchange: Exchange, cached: bool) -> Turn:
        with self._ledger.paying(errand.label, prompt, exchange, errand.bill, cached=cached):
            try:
                turn = self._traffic.within_deadline(
                    lambda: self.transport(prompt.choice).send(prompt, exchange)
                )
            finally:
                exchange.abandon()
        return replace(turn, model=exchange.model or model_name(prompt.choice))

    def _back_off(self, choice: ModelChoice, failure: Failure, attempt: int, shown: bool) -> float:
        """This request's own wait before its next try. Raises if there is to be none."""
        delay: float = BACKOFF_SECONDS * 2 ** (attempt - 1) * random.uniform(0.75, 1)
        if failure.kind == "rate-limit" or (failure.retry_after and failure.attempts > 1):
            self._traffic.pause(choice, max(failure.retry_after or 0, delay), failure)
            delay = 0
        # Text that a person has already seen cannot be taken back.
        if attempt < failure.attempts and not shown:
            return delay
        if failure.fatal:
            self._traffic.close(choice, failure)
        raise failure

    def transport(self, choice: ModelChoice) -> Transport:
        with self._lock:
            if choice not in self._transports:
                self._transports[choice] = _connect(choice)
            return self._transports[choice]


def _connect(choice: ModelChoice) -> Transport:
    if choice.engine == "anthropic":
        with without_collection():
            from harnessctl.engines.anthropic_api import AnthropicTransport

        return AnthropicTransport(choice)
    if choice.engine == "openai":
        from harnessctl.engines.openai_api import OpenAITransport

        return OpenAITransport(choice)
    from harnessctl.engines.command import CommandTransport

    return CommandTransport(choice)
