"""Tokens and money spent."""

from pydantic import Field

from harnessctl.records.base import Record

CACHE_WRITE_RATE = 1.25
CACHE_READ_RATE = 0.1


def estimate_tokens(text: str) -> int:
    """On the high side for code; a Chinese character, three bytes long, is about one token."""
    return (len(text.encode(errors="replace")) + 2) // 3


class Usage(Record):
    requests: int = 0
    input_tokens: int = Field(0, description="Uncached input.")
    cache_write_tokens: int = 0
    cache_read_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = Field(0.0, description="Null when a model's price is unknown.")

    @property
    def total_input(self) -> int:
        return self.input_tokens + self.cache_write_tokens + self.cache_read_tokens

    @property
    def billed_input(self) -> float:
        cached = CACHE_WRITE_RATE * self.cache_write_tokens + CACHE_READ_RATE * self.cache_read_tokens
        return self.input_tokens + cached

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            requests=self.requests + other.requests,
            input_tokens=self.input_tokens + other.input_tokens,
            cache_write_tokens=self.cache_write_tokens + other.cache_write_tokens,
            cache_read_tokens=self.cache_read_tokens + other.cache_read_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cost_usd=None
            if self.cost_usd is None or other.cost_usd is None
            else self.cost_usd + other.cost_usd,
        )
