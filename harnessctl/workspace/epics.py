"""Epics: `epics/<epic>.json`, and the names that users call them by."""

import re
from typing import Any, Literal

from pydantic import Field

from harnessctl.records.base import Record
from harnessctl.records.errors import HarnessError
from harnessctl.records.text import first_few
from harnessctl.workspace.files import read_record
from harnessctl.workspace.names import AnyCaseRisk, Id, InsidePath, natural_key, starting_with
from harnessctl.workspace.root import Workspace
from harnessctl.workspace.writing import write_record

_NUMBER = re.compile(r"sh-([0-9]{1,9})(?![0-9])")


class Epic(Record):
    schema_version: Literal[1] = 1
    id: Id
    title: str
    description: str | None = ""
    state: str = Field("CLARIFY", description="A copy of the stage in `state.json`.")
    risk_level: AnyCaseRisk = "medium"
    profile_type: str | None = "unknown"
    created_at: str = ""
    interrupt_budget: dict[str, Any] = Field(default_factory=dict, description="As it was at creation.")
    tasks: list[Id] = Field(default_factory=list)
    linked: InsidePath | None = Field(None, description="A spec folder or file that is read in place.")


def epic_path(workspace: Workspace, epic_id: str) -> str:
    return workspace.path("epics", f"{epic_id}.json")


def spec_path(workspace: Workspace, epic_id: str) -> str:
    return workspace.path("specs", f"{epic_id}.md")


def epic_number(name: str) -> int | None:
    """The number in an epic's id, a task's id, or the name of one of their files."""
    match = _NUMBER.match(name)
    return int(match[1]) if match else None


def json_files(workspace: Workspace, *folder: str) -> dict[str, str]:
    """The JSON files directly in a harness folder, in natural order: name without `.json`, and path."""
    top = workspace.path(*folder)
    return json_files_among(workspace.files.under(top), top)


def json_files_among(paths: list[str], folder: str) -> dict[str, str]:
    """Like `json_files`, for some of the paths below a folder."""
    prefix = f"{folder}/"
    names = (path.removeprefix(prefix) for path in paths)
    stems = [name[:-5] for name in names if name.endswith(".json") and "/" not in name and name[0] != "."]
    return {stem: f"{prefix}{stem}.json" for stem in sorted(stems, key=natural_key)}


def epic_ids(workspace: Workspace) -> list[str]:
    return list(json_files(workspace, "epics"))


def resolve_epic(workspace: Workspace, name: str) -> str:
    """The id of the one epic that starts with `name`, or is linked to it. `sh-1` never means number 10."""
    folder = workspace.path("epics")
    # A CI job asks for each of its epics by id, which must not sort them all each time.
    if name in json_files_among(starting_with(f"{folder}/{name}.", workspace.files.under(folder)), folder):
        return name
    ids, wanted = epic_ids(workspace), name.lower()
    number = epic_number(wanted)
    matches = [
        epic_id
        for epic_id in ids
        if wanted and epic_id.lower().startswith(wanted) and number in (None, epic_number(epic_id))
    ]
    matches = matches or [epic_id for epic_id in ids if _reads(load_epic(workspace, epic_id), name)]
    if len(matches) > 1:
        cause = f"{name!r} could be any of {len(matches)} epics: {first_few(matches)}"
        raise HarnessError(cause, "Give more of the id.", folder)
    if not matches:
        raise _unknown_epic(workspace, name)
    return matches[0]


def load_epic(workspace: Workspace, epic_id: str) -> Epic:
    path = epic_path(workspace, epic_id)
    epic = read_record(workspace.files, path, Epic)
    if epic is None:
        raise _unknown_epic(workspace, epic_id)
    require_owner(epic.id, epic_id, path)
    return epic


def require_owner(stated: str | None, epic_id: str, path: str) -> None:
    """A file that names another epic was copied or edited by mistake, and must not steer a write."""
    if stated not in (None, epic_id):
        cause = f"The file says that it belongs to {stated!r}, but it is stored under {epic_id!r}"
        raise HarnessError(cause, "Correct the id in the file, or move the file.", path)


def save_epic(workspace: Workspace, epic: Epic) -> None:
    """The caller holds `editing_state` or the epic's lock."""
    write_record(workspace.disk(epic_path(workspace, epic.id)), epic)


def clean_title(title: str) -> str:
    if not title.strip():
        raise HarnessError("The title is empty", "Say in a few words what the work is.")
    return " ".join(title.split())


def _reads(epic: Epic, name: str) -> bool:
    return epic.linked is not None and f"/{epic.linked}".endswith(f"/{name.removeprefix('./').rstrip('/')}")


def _unknown_epic(workspace: Workspace, name: str) -> HarnessError:
    remedy = "Run `harnessctl epic list` to see the ids."
    return HarnessError(f"There is no epic {name!r}", remedy, workspace.path("epics"))
