"""Reading the policy with all that it inherits, and explaining what is wrong with it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from harnessctl.records.errors import HarnessError
from harnessctl.records.models import Limits
from harnessctl.workspace.files import describe, parse_toml, read_text
from harnessctl.workspace.policy.edits import loosened, on_top_of
from harnessctl.workspace.policy.keys import locks, suggestion
from harnessctl.workspace.policy.model import TABLES, Policy
from harnessctl.workspace.policy.parent import POLICY_FILE, Extends, parent_of, with_parent
from harnessctl.workspace.policy.tables import ModelSettings
from harnessctl.workspace.root import Workspace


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

    def is_locked(key: str) -> bool:
        return any(locks(lock, key, ModelSettings) for lock in parent.locked)

    held = list(filter(is_locked, ModelSettings.model_fields))
    edits = loosened(parent.model_copy(update={"extends": extends}), policy, held)
    if refused := [key for key, _, _ in edits if is_locked(key)]:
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
        raise HarnessError(
            faults, "Correct the policy; docs/reference/policy.md lists every key.", path
        ) from error
    except (ValueError, RecursionError) as error:
        raise HarnessError(f"The file is not valid TOML: {error}", "Correct that line.", path) from error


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
    table = TABLES[str(fault["loc"][0])] if len(fault["loc"]) > 1 else Policy
    if table is not Policy and key in Policy.model_fields:
        # TOML puts a key that is typed at the end of the file into the last table.
        hint = " (it belongs above the first [table])"
    elif table is not Limits and key in Limits.model_fields:
        hint = " (it belongs under [limits])"
    else:
        hint = suggestion(key, table.model_fields)
    return describe({**fault, "msg": f"unknown key{hint}"})
