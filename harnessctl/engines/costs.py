"""Prices, estimates, and the record of what a run has spent."""

import json
import math
import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from harnessctl.engines.endpoints import engine_of
from harnessctl.engines.failures import Failure
from harnessctl.engines.transport import Attempt, Prompt
from harnessctl.records.models import DEFAULT_COST_CAP, ModelChoice, Price
from harnessctl.records.usage import CACHE_READ_RATE, CACHE_WRITE_RATE, Usage, estimate_tokens

# Input, output and cache read, in US dollars per million tokens.
_LIST_PRICES: dict[str, tuple[float, float, float | None]] = {
    "claude-sonnet-5-6": (2, 10, None),
    "claude-sonnet-5-5": (2, 10, 0.10),
    "claude-opus-5-6": (4, 20, 0.20),
    "claude-opus-5-5": (4, 20, 0.20),
    "claude-fable-5-2": (8, 40, 0.20),
    "claude-haiku-5-5": (0.10, 0.50, 0.01),
}
# Past this many input tokens, a request costs this many times as much.
_LONG_INPUT = {"claude-haiku-5-5": (100_000, 5)}
_SEARCH_USD = 0.01
# A cloud or a gateway wraps the name, as in us.anthropic.claude-sonnet-5-6-v1:0.
_CLAUDE = re.compile(r"claude-[a-z]+-\d+-\d+")
# What an estimate expects, in tokens, of a reply, of a turn that asks for look-ups, and of their results.
_REPLY_TOKENS, _ASKING_TOKENS, _RESULT_TOKENS = 2_000, 300, 2_000


class CostTracker:
    def __init__(self, prices: Mapping[str, Price], cap: float | None) -> None:
        """With no `cap` the default one applies, to the models that have a price."""
        self._prices = prices
        self._cap = cap
        self._lock = threading.RLock()
        self._by_label: dict[str, Usage] = {}
        # What is spent or in flight. Unlike the total, it stays known beside a model with no price.
        self._committed = 0.0
        self.total = Usage()

    def of(self, label: str) -> Usage:
        return self._by_label.get(label) or Usage()

    def estimate(self, prompt: Prompt, *, cached: bool, tool_turns: int = 0) -> Usage:
        """For this request, and one more after each of `tool_turns`."""
        prefix = estimate_tokens(json.dumps([prompt.schema, prompt.tools]) + prompt.system + prompt.shared)
        sent = prefix + estimate_tokens(str(prompt.history))
        total, readable = Usage(), prefix if cached else 0
        for turn in range(tool_turns + 1):
            output = _REPLY_TOKENS if turn == tool_turns else _ASKING_TOKENS
            usage = Usage(requests=1, input_tokens=sent, output_tokens=min(output, prompt.max_tokens))
            if engine_of(prompt.choice).marks_cache:
                marked = sent if turn else prefix
                usage.cache_read_tokens, usage.cache_write_tokens = readable, marked - readable
                usage.input_tokens, readable = sent - marked, marked
            usage.cost_usd = self._cost(usage, prompt.choice.model)
            total += usage
            sent += _ASKING_TOKENS + _RESULT_TOKENS
        return total

    def require_price(self, choice: ModelChoice) -> None:
        """A cap that a person has set must be kept, which takes a price."""
        if self._cap and math.isfinite(self._cap) and not self._price(choice.model, 0):
            remedy = f'Add [prices."{choice.model}"] to the policy, or remove limits.max_cost_usd.'
            raise Failure("cost-cap", "has no known price, so the cost cap cannot be enforced", remedy)

    def require_room(self, cost: float | None) -> None:
        cap = self._cap or DEFAULT_COST_CAP
        if cost and (expected := self._committed + cost) > cap:
            cause = (
                f"would bring the run to about ${expected:.{2 if cap >= 1 else 4}f}, over the cap of ${cap:g}"
            )
            raise Failure("cost-cap", cause, "Raise limits.max_cost_usd, or review less at once.")

    @contextmanager
    def paying(
        self, label: str, prompt: Prompt, attempt: Attempt, bill: list[Usage], *, cached: bool
    ) -> Iterator[None]:
        """Holds a request's estimate against the cap while it runs, then books what it used."""
        self.require_price(prompt.choice)
        estimate = self.estimate(prompt, cached=cached)
        with self._lock:
            self.require_room(estimate.cost_usd)
            self._committed += estimate.cost_usd or 0.0
        try:
            yield
        finally:
            usage = attempt.usage.model_copy(update={"requests": 1})
            cost = self._cost(usage, attempt.model, prompt.choice.model)
            usage.cost_usd = None if cost is None else cost + attempt.searches * _SEARCH_USD
            bill.append(usage)
            with self._lock:
                self._committed += (usage.cost_usd or 0.0) - (estimate.cost_usd or 0.0)
                self._by_label[label] = self.of(label) + usage
                self.total += usage

    def _cost(self, usage: Usage, *models: str) -> float | None:
        price = next(filter(None, (self._price(model, usage.total_input) for model in models)), None)
        if price is None:
            return None
        cache_read = price.input * CACHE_READ_RATE if price.cache_read is None else price.cache_read
        return (
            price.input * (usage.input_tokens + CACHE_WRITE_RATE * usage.cache_write_tokens)
            + cache_read * usage.cache_read_tokens
            + price.output * usage.output_tokens
        ) / 1_000_000

    def _price(self, model: str, input_tokens: int) -> Price | None:
        if model not in self._prices and (plain := _CLAUDE.search(model)):
            model = plain[0]
        if model in self._prices or model not in _LIST_PRICES:
            return self._prices.get(model)
        threshold, factor = _LONG_INPUT.get(model, (0, 1))
        scale = factor if input_tokens > threshold else 1
        sent, received, cached = _LIST_PRICES[model]
        return Price.model_construct(
            input=sent * scale, output=received * scale, cache_read=cached and cached * scale
        )
