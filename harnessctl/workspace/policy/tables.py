"""The tables of a policy: models, seats, councils, risk rules, the ledger and approvers."""

from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from harnessctl.records.models import Effort, EngineName, OpenAIApi, Setting
from harnessctl.workspace.names import AnyCaseRisk, InsidePath, lowered, safe_name
from harnessctl.workspace.own_files import is_harness_data

SeatName = Annotated[str, AfterValidator(str.lower), AfterValidator(safe_name)]
NOT_MODELS = ("command", "rules")


class ServerSettings(Setting):
    engine: EngineName | None = Field(None, description="How a model is reached. Default: `anthropic`.")
    model: str | None = Field(None, description="Its name at that engine.")
    effort: Effort | None = Field(None, description="How hard it thinks. Default: the model's own.")
    base_url: str | None = Field(None, description="The `openai` engine's server.")
    api_key_env: str | None = Field(None, description="The variable with the `openai` engine's key.")
    openai_api: OpenAIApi | None = Field(None, description="Default: `responses` at OpenAI, else `chat`.")

    _any_case = field_validator("engine", "effort", "openai_api", mode="before")(lowered)


class FallbackSettings(ServerSettings):
    """Without `engine`, each value left out is that of the model that it stands in for."""

    @model_validator(mode="after")
    def _is_a_model(self) -> Self:
        if self.engine in NOT_MODELS:
            raise ValueError(f"a fallback cannot use the {self.engine} engine")
        return self


Fallback = Annotated[
    FallbackSettings,
    BeforeValidator(
        lambda entry: {"model": entry} if isinstance(entry, str) else entry,
        json_schema_input_type=str | FallbackSettings,
    ),
]


class ModelSettings(ServerSettings):
    """Each value left out is taken from the top of the policy."""

    engine_command: tuple[str, ...] | None = Field(None, description="The `command` engine's program.")
    engine_reply_field: str | None = Field(
        None, description="The field in which that program wraps its reply."
    )
    fallback_models: tuple[Fallback, ...] | None = Field(None, description="Asked in turn if a model fails.")


class SeatKinds(Setting):
    """Each is the name of a file in reviewers/kinds/."""

    brief: InsidePath | None = Field(None, description="A Markdown brief, relative to `.harness/`.")
    command: tuple[str, ...] | None = Field(
        None, min_length=1, description="A program that prints a vote or SARIF."
    )
    persona: str | None = Field(None, description="An advisor's name.")
    member: str | None = Field(None, description="One deliberation member.")
    deliberation: tuple[str, ...] | None = Field(None, description="Members and advisors; [] is all nine.")


SEAT_KINDS = tuple(SeatKinds.model_fields)


class SeatSettings(SeatKinds, ModelSettings):
    """A seat's model and, for a seat of the team's own, exactly one of the kinds."""

    paths: tuple[str, ...] = Field((), description="Seat it only when the change touches these globs.")
    timeout_seconds: float = Field(300, gt=0, description="How long `command` may run.")

    @property
    def kinds(self) -> list[str]:
        return [kind for kind in SEAT_KINDS if getattr(self, kind) is not None]

    @model_validator(mode="after")
    def _is_one_reviewer(self) -> Self:
        if len(self.kinds) > 1:
            raise ValueError(f"a seat has one kind, but this has {' and '.join(self.kinds)}")
        # Bookkeeping is left out of reviews, so a brief kept there could be rewritten unseen.
        if self.brief and is_harness_data(f".harness/{self.brief}"):
            raise ValueError("a brief cannot sit among the bookkeeping files; move it to briefs/")
        return self


class CouncilSettings(Setting):
    add: tuple[SeatName, ...] = Field((), description="Seats added at every risk level.")
    high_risk: tuple[SeatName, ...] | None = Field(None, description="Replaces the seats added at high risk.")
    remove: tuple[SeatName, ...] = Field((), description="Seats that do not sit. Their checks still run.")
    joint: bool | None = Field(
        None,
        description="One request for all seats. Default: for a small revision, or a `review` of prose alone.",
    )


class RiskRule(Setting):
    """Raises the risk of a change that touches `paths` or has at least `lines` changed lines."""

    level: AnyCaseRisk = Field("high", description="The risk to raise it to.")
    paths: tuple[str, ...] = Field((), description="Matches a change that touches one of these globs.")
    lines: int | None = Field(None, ge=1, description="Matches a change of at least this many lines.")

    @model_validator(mode="after")
    def _can_match(self) -> Self:
        if not self.paths and self.lines is None:
            raise ValueError("a risk rule needs `paths` or `lines`")
        return self


class LedgerSettings(Setting):
    remote: str = Field(
        "origin", pattern=r"^\w", description="The git remote, by name or URL, that keeps it."
    )
    shared: bool = Field(True, description="False keeps it on each machine, so CI jobs remember nothing.")


def _person(name: str) -> str:
    if "/" in name:
        raise ValueError("a team cannot be named, since a job's token cannot read teams; list its people")
    return name.strip().removeprefix("@")


People = tuple[Annotated[str, AfterValidator(_person)], ...]


class ApproverSettings(Setting):
    """Forge logins, and git's `user.name` for a laptop. A list that is left out allows any person."""

    approve: People | None = Field(None, min_length=1, description="Who may approve a loosening.")
    waive: People | None = Field(None, description="Who may waive a finding.")
    override: People | None = Field(None, description="Who may override a verdict.")
    allow_author: bool = Field(True, description="False bars a change's authors from all three.")
