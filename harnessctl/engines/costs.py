"""Prices, estimates, and the record of what a run has spent."""

import json
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from harnessctl.engines.endpoints import model_name
from harnessctl.engines.failures import Failure
from harnessctl.engines.transport import Exchange, Prompt
from harnessctl.records.models import ModelChoice, Price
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
_EXPECTED_OUTPUT_TOKENS = 2_000


class Ledger:
    def __init__(self, prices: Mapping[str, Price], cap: float | None) -> None:
        self._prices = prices
        self._cap = cap
        self._lock = threading.RLock()
        self._by_label: dict[str, Usage] = {}
        self._reserved = 0.0
        self.total = Usage()

    def of(self, label: str) -> Usage:
        return self._by_label.get(label) or Usage()

    def estimate(self, prompt: Prompt, *, cached: bool) -> Usage:
        prefix = estimate_tokens(json.dumps([prompt.schema, prompt.tools]) + prompt.system + prompt.shared)
        usage = Usage(
            requests=1,
            input_tokens=estimate_tokens(str(prompt.history)),
            output_tokens=min(_EXPECTED_OUTPUT_TOKENS, prompt.max_tokens),
        )
        if prompt.choice.engine != "anthropic":
            usage.input_tokens += prefix
        elif cached:
            usage.cache_read_tokens = prefix
        else:
            usage.cache_write_tokens = prefix
        usage.cost_usd = self._cost(usage, model_name(prompt.choice))
        return usage

    def require_room(self, estimate: Usage, choice: ModelChoice) -> None:
        if self._cap is None:
            return
        if estimate.cost_usd is None:
            remedy = f'Add [prices."{model_name(choice)}"] to the policy, or remove limits.max_cost_usd.'
            raise Failure("cost-cap", "has no known price, so the cost cap cannot be enforced", remedy)
        expected = (self.total.cost_usd or 0.0) + self._reserved + estimate.cost_usd
        if expected > self._cap:
            cause = f"would bring the run to about ${expected:.4f}, over the cap of ${self._cap:g}"
            raise Failure("cost-cap", cause, "Raise limits.max_cost_usd, or review less at once.")

    @contextmanager
    def paying(
        self, label: str, prompt: Prompt, exchange: Exchange, bill: list[Usage], *, cached: bool
    ) -> Iterator[None]:
        """Holds a request's estimate against the cap while it runs, then books what it used."""
        estimate = self.estimate(prompt, cached=cached)
        with self._lock:
            self.require_room(estimate, prompt.choice)
            self._reserved += estimate.cost_usd or 0.0
        try:
            yield
        finally:
            usage = exchange.usage.model_copy(update={"requests": 1})
            cost = self._cost(usage, exchange.model, model_name(prompt.choice))
            usage.cost_usd = None if cost is None else cost + exchange.searches * _SEARCH_USD
            bill.append(usage)
            with self._lock:
                self._reserved -= estimate.cost_usd or 0.0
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
        if model in self._prices or model not in _LIST_PRICES:
            return self._prices.get(model)
        threshold, factor = _LONG_INPUT.get(model, (0, 1))
        scale = factor if input_tokens > threshold else 1
        sent, received, cached = _LIST_PRICES[model]
        return Price.model_construct(
            input=sent * scale, output=received * scale, cache_read=cached and cached * scale
        )
