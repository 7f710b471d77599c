"""`.harness/policy.toml`: the standard that a team holds its work to."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_core import ErrorDetails

from harnessctl.records.councils import COUNCILS, CouncilType
from harnessctl.records.errors import HarnessError
from harnessctl.records.models import (
    ENGINES,
    Effort,
    EngineName,
    Limits,
    ModelChoice,
    OpenAIApi,
    Price,
    Setting,
)
from harnessctl.workspace.files import describe, parse_toml, read_text
from harnessctl.workspace.names import AnyCaseRisk, InsidePath, lowered, safe_name
from harnessctl.workspace.own_files import is_harness_data
from harnessctl.workspace.parent import POLICY_FILE as POLICY_FILE
from harnessctl.workspace.parent import Extends, parent_of, with_parent
from harnessctl.workspace.policy_edits import loosened, on_top_of
from harnessctl.workspace.policy_keys import full_council_name, lockable, locks, suggestion
from harnessctl.workspace.proof_settings import ProofSettings
from harnessctl.workspace.root import Workspace

SEAT_KINDS = ("brief", "command", "persona", "member", "deliberation")
ROLES = frozenset(seat for council in COUNCILS.values() for seat in council.seats + council.high_risk_seats)

SeatName = Annotated[str, AfterValidator(str.lower), AfterValidator(safe_name)]
_NOT_MODELS = ("command", "rules")


class _ServerSettings(Setting):
    engine: EngineName | None = None
    model: str | None = None
    effort: Effort | None = None
    base_url: str | None = Field(None, description="The `openai` engine's server.")
    api_key_env: str | None = Field(None, description="The variable with the `openai` engine's key.")
    openai_api: OpenAIApi | None = Field(None, description="Default: `responses` at OpenAI, else `chat`.")

    _any_case = field_validator("engine", "effort", "openai_api", mode="before")(lowered)


class FallbackSettings(_ServerSettings):
    """Without `engine`, each value left out is that of the model that it stands in for."""

    @model_validator(mode="after")
    def _is_a_model(self) -> Self:
        if self.engine in _NOT_MODELS:
            raise ValueError(f"a fallback cannot use the {self.engine} engine")
        return self


Fallback = Annotated[
    FallbackSettings,
    BeforeValidator(
        lambda entry: {"model": entry} if isinstance(entry, str) else entry,
        json_schema_input_type=str | FallbackSettings,
    ),
]


class ModelSettings(_ServerSettings):
    """Each value left out is taken from the top of the policy."""

    engine_command: tuple[str, ...] | None = Field(None, description="The `command` engine's program.")
    engine_reply_field: str | None = Field(
        None, description="The field in which that program wraps its reply."
    )
    fallback_models: tuple[Fallback, ...] | None = Field(None, description="Asked in turn if a model fails.")


class SeatSettings(ModelSettings):
    """A seat's model and, for a seat of the team's own, exactly one of the kinds."""

    brief: InsidePath | None = Field(None, description="A Markdown brief, relative to `.harness/`.")
    command: tuple[str, ...] | None = Field(
        None, min_length=1, description="A program that prints a vote or SARIF."
    )
    persona: str | None = Field(None, description="An advisor's name.")
    member: str | None = Field(None, description="One deliberation member.")
    deliberation: tuple[str, ...] | None = Field(None, description="Members and advisors; [] is all nine.")
    paths: tuple[str, ...] = Field((), description="Seat it only when the change touches these globs.")
    timeout_seconds: float = Field(300, gt=0, description="For `command`.")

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
        None, description="One request for all seats. Default: only in a `review` of documentation alone."
    )


class RiskRule(Setting):
    """Raises the risk of a change that touches `paths` or has at least `lines` changed lines."""

    level: AnyCaseRisk = "high"
    paths: tuple[str, ...] = ()
    lines: int | None = Field(None, ge=1)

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
    waive: People | None = None
    override: People | None = None
    allow_author: bool = Field(True, description="False bars a change's authors from all three.")


class Policy(ModelSettings):
    extends: Extends | None = Field(None, description="Another repository's policy, to build on.")
    locked: tuple[str, ...] = Field((), description="What a policy that extends this one may not loosen.")
    language: str | None = Field(None, description="For the prose of findings.")
    exclude: tuple[str, ...] = Field((), description="Globs that no model needs to read.")
    block_likelihood: float = Field(0.5, ge=0, le=1, description="A less likely finding is a follow-up.")
    examiner: ModelSettings = Field(default_factory=ModelSettings)
    seats: dict[SeatName, SeatSettings] = Field(default_factory=dict)
    councils: dict[CouncilType, CouncilSettings] = Field(default_factory=dict)
    risk: tuple[RiskRule, ...] = ()
    limits: Limits = Field(default_factory=Limits)
    prices: dict[str, Price] = Field(default_factory=dict)
    accept_rules_only_on_forks: bool = Field(False, description="Pass keyless fork runs on the checks alone.")
    accept_votes_without_digest: bool = Field(False, description="Count such votes in CI too.")
    ledger: LedgerSettings = Field(default_factory=LedgerSettings)
    report_only: bool = Field(False, description="Councils record and report, exit 0, and satisfy no gate.")
    approvers: ApproverSettings = Field(default_factory=ApproverSettings)
    proof: ProofSettings | None = Field(None, description="How to run scripts and tests in a sandbox.")
    decisions_folder: InsidePath | None = Field(
        None, description="Default: your ADRs, else `.harness/decisions`."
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
        return tuple(lockable(key, cls, _TABLES) for key in keys)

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
        return ModelChoice(**values, fallbacks=tuple(one for one in choices if one.engine not in _NOT_MODELS))

    @property
    def key_variables(self) -> list[str]:
        """The variables that the policy names as holding a model's key."""
        tables = (self, self.examiner, *self.seats.values())
        servers = (server for table in tables for server in (table, *(table.fallback_models or ())))
        return [server.api_key_env for server in servers if server.api_key_env]


def _stated(table: Setting, keys_of: type[Setting]) -> dict[str, Any]:
    return {key: value for key in keys_of.model_fields if (value := getattr(table, key)) is not None}


def load_policy(workspace: Workspace) -> Policy:
    """With all that it inherits."""
    with _own_table(workspace) as table:
        if not (extends := _Extending.model_validate(table).extends):
            return Policy.model_validate(table)
        side = parent_of(workspace, extends)
        try:
            parent = load_policy(side)
        except HarnessError as error:
            raise type(error)(f"In {extends}: {error.cause}", error.remedy, error.path) from error
        table |= {"councils": Policy._use_full_council_names(table.get("councils", {}))}
        if isinstance(seats := Policy._name_each_seat_once(table.get("seats", {})), dict):
            table["seats"] = {name.lower(): seat for name, seat in seats.items()}
        inherited = parent.model_dump(mode="json", exclude_unset=True, exclude={"extends"})
        policy = Policy.model_validate(on_top_of(inherited, table))
    edits = loosened(parent.model_copy(update={"extends": extends}), policy)
    if refused := [
        key for key, _, _ in edits if any(locks(lock, key, ModelSettings) for lock in parent.locked)
    ]:
        cause = f"This loosens {', '.join(refused)}, which {extends} has locked"
        raise HarnessError(cause, "Take that out, or change it there.", workspace.path(POLICY_FILE))
    return policy


def own_parent(workspace: Workspace) -> Extends | None:
    """It fetches nothing."""
    with _own_table(workspace) as table:
        return _Extending.model_validate(table).extends


def with_inherited(workspace: Workspace, *, own: bool = True) -> Workspace:
    """Where to read briefs, rules and personas: from its parents too, or from them alone."""
    if not (extends := own_parent(workspace)):
        return workspace
    parent = with_inherited(parent_of(workspace, extends))
    return with_parent(workspace, parent) if own else parent


class _Extending(BaseModel, defer_build=True):
    extends: Extends | None = None


@contextmanager
def _own_table(workspace: Workspace) -> Iterator[dict[str, Any]]:
    """The file as TOML. A fault that the caller finds in it is explained."""
    path = workspace.path(POLICY_FILE)
    try:
        yield parse_toml(read_text(workspace.files, path) or "")
    except ValidationError as error:
        faults = "; ".join(_explain(fault) for fault in error.errors())
        raise HarnessError(faults, "Correct the policy; docs/policy.md lists every key.", path) from error
    except (ValueError, RecursionError) as error:
        raise HarnessError(f"The file is not valid TOML: {error}", "Correct that line.", path) from error


def _asked_engine(flag: str | None) -> EngineName | None:
    name = (flag or os.environ.get("HARNESS_ENGINE", "")).strip().lower()
    for engine in ENGINES:
        if engine == name:
            return engine
    if name:
        source = "--engine" if flag else "HARNESS_ENGINE"
        raise HarnessError(
            f"{source} names an unknown engine, {name!r}", f"Use one of: {', '.join(ENGINES)}."
        )
    return None


def _refuse_repeats(names: list[str]) -> None:
    if len(set(names)) < len(names):
        raise ValueError(f"{max(names, key=names.count)} has two tables; merge them")


def _explain(fault: ErrorDetails) -> str:
    location = tuple(part for part in fault["loc"] if part != "[key]")
    if fault["type"] == "tuple_type":
        form = "each rule under [[risk]]" if location == ("risk",) else 'a list, such as ["one", "two"]'
        return describe({**fault, "msg": f"write {form}"})
    if location == ("extends",):
        return describe({**fault, "msg": "write a table, [extends], with `repository` and `commit`"})
    if fault["type"] != "extra_forbidden":
        return describe({**fault, "loc": location})
    key = str(fault["loc"][-1])
    table = _TABLES[str(fault["loc"][0])] if len(fault["loc"]) > 1 else Policy
    if table is not Policy and key in Policy.model_fields:
        # TOML puts a key that is typed at the end of the file into the last table.
        hint = " (it belongs above the first [table])"
    elif table is not Limits and key in Limits.model_fields:
        hint = " (it belongs under [limits])"
    else:
        hint = suggestion(key, table.model_fields)
    return describe({**fault, "msg": f"unknown key{hint}"})


_TABLES: dict[str, type[BaseModel]] = {
    "extends": Extends,
    "examiner": ModelSettings,
    "fallback_models": FallbackSettings,
    "seats": SeatSettings,
    "councils": CouncilSettings,
    "risk": RiskRule,
    "ledger": LedgerSettings,
    "approvers": ApproverSettings,
    "proof": ProofSettings,
    "limits": Limits,
    "prices": Price,
}
