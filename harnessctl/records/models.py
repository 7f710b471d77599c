"""Which model answers, and the limits that it works under."""

from pathlib import PurePath
from typing import Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, model_validator

# Each is the name of a file in engines/providers/.
EngineName = Literal["anthropic", "bedrock", "vertex", "foundry", "openai", "command", "rules"]
ENGINES: tuple[EngineName, ...] = get_args(EngineName)
Effort = Literal["low", "medium", "high", "xhigh", "max"]
OpenAIApi = Literal["responses", "chat"]
DEFAULT_MODEL = "claude-sonnet-5-6"
# No name is sent for this one, so a server with a single model uses that.
SERVERS_MODEL = "default model"
DEFAULT_COST_CAP = 10.0


class Setting(BaseModel):
    """Written by people, so an unknown key is a typo."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class ModelChoice(Setting):
    engine: EngineName = "anthropic"
    model: str = DEFAULT_MODEL
    effort: Effort | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    openai_api: OpenAIApi | None = None
    engine_command: tuple[str, ...] = ()
    engine_reply_field: str | None = None
    fallbacks: tuple["ModelChoice", ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _name_the_model(cls, values: dict[str, Any]) -> dict[str, Any]:
        if values.get("engine") == "command":
            # A program picks its own model, so it goes by the program's name.
            return values | {"model": PurePath(next(iter(values.get("engine_command", ())), "command")).name}
        return {"model": SERVERS_MODEL} | values if values.get("engine") == "openai" else values


class Price(Setting):
    """US dollars per million tokens."""

    input: float = Field(ge=0, description="For what is sent.")
    output: float = Field(ge=0, description="For the reply.")
    cache_read: float | None = Field(None, ge=0, description="Default: a tenth of `input`.")


class Limits(Setting):
    max_cost_usd: float | None = Field(
        None, gt=0, description="Stop before a run spends more. Default: 10, for models with a price."
    )
    deadline_seconds: float = Field(900, gt=0, description="For all of one run's model calls.")
    concurrency: int = Field(10, ge=1, le=64, description="Requests in flight at once.")
    part_tokens: int = Field(100_000, ge=500, description="A larger change is split into parts.")
    max_output_tokens: int = Field(32_000, ge=64, description="For one response, thinking included.")
    tool_turns: int = Field(8, ge=0, le=50, description="Turns of look-ups for a seat; 0 allows none.")
