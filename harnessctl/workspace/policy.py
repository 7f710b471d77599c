"""`.harness/policy.toml`: the standard that a team holds its work to."""

from pydantic import Field

from harnessctl.records.councils import CouncilType, RiskLevel
from harnessctl.records.models import Effort, EngineName, Limits, Price, Setting


class ModelSettings(Setting):
    """Each value left out is taken from the top of the policy."""

    engine: EngineName | None = None
    model: str | None = None
    effort: Effort | None = None
    base_url: str | None = Field(None, description="The `openai` engine's server.")
    api_key_env: str | None = Field(None, description="The variable with the `openai` engine's key.")
    engine_command: tuple[str, ...] | None = Field(None, description="The `command` engine's program.")


class SeatSettings(ModelSettings):
    """A seat's model and, for a seat of the team's own, exactly one of the kinds."""

    brief: str | None = Field(None, description="A Markdown brief, relative to `.harness/`.")
    command: tuple[str, ...] | None = Field(None, description="A program that prints a vote or SARIF.")
    persona: str | None = Field(None, description="An advisor's name.")
    member: str | None = Field(None, description="One deliberation member.")
    deliberation: tuple[str, ...] | None = Field(None, description="Members and advisors; [] is all nine.")
    paths: tuple[str, ...] = Field((), description="Seat it only when the change touches these globs.")
    timeout_seconds: float = Field(300, gt=0, description="For `command`.")


class CouncilSettings(Setting):
    add: tuple[str, ...] = Field((), description="Seats added at every risk level.")
    high_risk: tuple[str, ...] | None = Field(None, description="Replaces the seats added at high risk.")


class RiskRule(Setting):
    """Raises the risk of a change that touches `paths` or has at least `lines` changed lines."""

    level: RiskLevel = "high"
    paths: tuple[str, ...] = ()
    lines: int | None = Field(None, ge=1)


class Policy(ModelSettings):
    language: str | None = Field(None, description="For the prose of findings.")
    exclude: tuple[str, ...] = Field((), description="Globs that no model needs to read.")
    examiner: ModelSettings = Field(default_factory=ModelSettings)
    seats: dict[str, SeatSettings] = Field(default_factory=dict)
    councils: dict[CouncilType, CouncilSettings] = Field(default_factory=dict)
    risk: tuple[RiskRule, ...] = ()
    limits: Limits = Field(default_factory=Limits)
    prices: dict[str, Price] = Field(default_factory=dict)
    accept_rules_only_on_forks: bool = Field(False, description="Pass keyless fork runs on the checks alone.")
    decisions_folder: str | None = Field(None, description="Default: `.harness/decisions`.")
