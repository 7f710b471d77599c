"""Which model answers, and the limits that it works under."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

EngineName = Literal["anthropic", "openai", "command", "rules"]
Effort = Literal["low", "medium", "high", "xhigh", "max"]
DEFAULT_MODEL = "claude-sonnet-5-6"


class Setting(BaseModel):
    """Written by people, so an unknown key is a typo."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class ModelChoice(Setting):
    engine: EngineName = "anthropic"
    model: str = DEFAULT_MODEL
    effort: Effort | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    engine_command: tuple[str, ...] = ()


class Price(Setting):
    """US dollars per million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cache_read: float | None = Field(None, ge=0)


class Limits(Setting):
    max_cost_usd: float | None = Field(None, gt=0, description="Stop before a run spends more.")
    deadline_seconds: float = Field(900, gt=0, description="For all of one run's model calls.")
    concurrency: int = Field(10, ge=1, le=64, description="Requests in flight at once.")
    part_tokens: int = Field(100_000, ge=500, description="A larger change is split into parts.")
    max_output_tokens: int = Field(32_000, ge=64)
    tool_turns: int = Field(8, ge=0, le=50, description="Per request; 0 turns tools off.")
