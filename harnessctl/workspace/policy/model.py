"""`.harness/policy.toml`: the standard that a team holds its work to."""

import os
from typing import Any, Self, get_args

from pydantic import BaseModel, Field, field_validator, model_validator

from harnessctl.records.councils import COUNCILS, ROLES, CouncilType, full_council_name
from harnessctl.records.errors import one_of
from harnessctl.records.models import ENGINES, EngineName, Limits, ModelChoice, Price, Setting
from harnessctl.workspace.names import InsidePath
from harnessctl.workspace.policy.keys import lockable, suggestion
from harnessctl.workspace.policy.parent import Extends
from harnessctl.workspace.policy.proof import ProofSettings
from harnessctl.workspace.policy.tables import (
    NOT_MODELS,
    SEAT_KINDS,
    ApproverSettings,
    CouncilSettings,
    FallbackSettings,
    LedgerSettings,
    ModelSettings,
    RiskRule,
    SeatName,
    SeatSettings,
)


class Policy(ModelSettings):
    extends: Extends | None = Field(None, description="Another repository's policy, to build on.")
    locked: tuple[str, ...] = Field((), description="What a policy that extends this one may not loosen.")
    language: str | None = Field(None, description="The language that findings are written in.")
    exclude: tuple[str, ...] = Field((), description="Globs that no model needs to read.")
    block_likelihood: float = Field(0.5, ge=0, le=1, description="A less likely finding is a follow-up.")
    examiner: ModelSettings = Field(default_factory=ModelSettings)
    seats: dict[SeatName, SeatSettings] = Field(default_factory=dict)
    councils: dict[CouncilType, CouncilSettings] = Field(default_factory=dict)
    risk: tuple[RiskRule, ...] = ()
    limits: Limits = Field(default_factory=Limits)
    prices: dict[str, Price] = Field(default_factory=dict)
    accept_rules_only_on_forks: bool = Field(False, description="Pass keyless fork runs on the checks alone.")
    accept_votes_without_digest: bool = Field(False, description="In CI, count votes with no `digest`.")
    ledger: LedgerSettings = Field(default_factory=LedgerSettings)
    report_only: bool = Field(False, description="Councils record and report, exit 0, and satisfy no gate.")
    approvers: ApproverSettings = Field(default_factory=ApproverSettings)
    proof: ProofSettings | None = Field(None, description="How to run scripts and tests in a sandbox.")
    decisions_folder: InsidePath | None = Field(
        None, description="Where decision records go. Default: with your ADRs, else `.harness/decisions`."
    )

    @field_validator("councils", mode="before")
    @classmethod
    def _use_full_council_names(cls, tables: object) -> object:
        if not isinstance(tables, dict):
            return tables
        names = list(map(full_council_name, tables))
        _refuse_repeats(names)
        return dict(zip(names, tables.values(), strict=True))

    @field_validator("seats", mode="before")
    @classmethod
    def _name_each_seat_once(cls, tables: object) -> object:
        if isinstance(tables, dict):
            _refuse_repeats([name.lower() for name in tables])
        return tables

    @field_validator("locked")
    @classmethod
    def _lock_real_keys(cls, keys: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(lockable(key, cls, TABLES) for key in keys)

    @model_validator(mode="after")
    def _know_every_seat(self) -> Self:
        known = ROLES | {name for name, seat in self.seats.items() if seat.kinds}
        seated = [name for table in self.councils.values() for name in table.add + (table.high_risk or ())]
        for name in [*self.seats, *seated]:
            if name not in known:
                raise ValueError(
                    f"the seat {name!r} is not a built-in role{suggestion(name, known)}, "
                    f"so [seats.{name}] needs one of: {', '.join(SEAT_KINDS)}"
                )
        for name in {key.split(".")[1] for key in self.locked if key.startswith("seats.")} - known:
            raise ValueError(f"`locked` names {name!r}, which is no seat{suggestion(name, known)}")
        return self

    @model_validator(mode="after")
    def _remove_only_what_sits(self) -> Self:
        for name, table in self.councils.items():
            council = COUNCILS[name]
            seats = council.seats + council.high_risk_seats
            for role in set(table.remove) - set(seats):
                raise ValueError(f"{name} has no built-in seat {role!r} to remove{suggestion(role, seats)}")
            if set(council.seats) <= set(table.remove):
                raise ValueError(f"{name} must keep one of its own seats")
        return self

    def choice(
        self, settings: ModelSettings | None = None, *, engine: str | None = None, model: str | None = None
    ) -> ModelChoice:
        """The model for a seat: its own settings, then flags, then variables, then the policy's top."""
        asked = ModelSettings(
            engine=_asked_engine(engine), model=model or os.environ.get("HARNESS_MODEL") or None
        )
        values: dict[str, Any] = {"engine": ModelChoice().engine}
        for layer in (self, asked, settings or asked):
            # Fallbacks chosen for one engine could send code to where the team meant it not to go.
            if layer.engine not in (None, values["engine"]):
                values.pop("fallback_models", None)
            values |= _stated(layer, ModelSettings)
        fallbacks = [_stated(entry, FallbackSettings) for entry in values.pop("fallback_models", ())]
        if "rules" in (asked.engine, values["engine"]):
            return ModelChoice(**values | {"engine": "rules"})
        choices = (ModelChoice(**own if "engine" in own else values | own) for own in fallbacks)
        return ModelChoice(**values, fallbacks=tuple(one for one in choices if one.engine not in NOT_MODELS))

    @property
    def key_variables(self) -> list[str]:
        """The variables that the policy names as holding a model's key."""
        tables = (self, self.examiner, *self.seats.values())
        servers = (server for table in tables for server in (table, *(table.fallback_models or ())))
        return [server.api_key_env for server in servers if server.api_key_env]


def _stated(table: Setting, keys_of: type[Setting]) -> dict[str, Any]:
    return {key: value for key in keys_of.model_fields if (value := getattr(table, key)) is not None}


def _asked_engine(flag: str | None) -> EngineName | None:
    name = (flag or os.environ.get("HARNESS_ENGINE", "")).strip()
    return one_of(ENGINES, name, "engine" if flag else "HARNESS_ENGINE value") if name else None


def _refuse_repeats(names: list[str]) -> None:
    if len(set(names)) < len(names):
        raise ValueError(f"{max(names, key=names.count)} has two tables; merge them")


def _table_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_table_in, get_args(annotation))), None)


TABLES = {key: table for key, field in Policy.model_fields.items() if (table := _table_in(field.annotation))}
