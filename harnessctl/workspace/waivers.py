"""`.harness/waivers.json`: findings that a person has decided not to block on."""

from typing import Literal

from pydantic import Field

from harnessctl.records.base import Record
from harnessctl.records.councils import CouncilType
from harnessctl.records.findings import Waiver
from harnessctl.workspace.files import read_record
from harnessctl.workspace.root import Workspace
from harnessctl.workspace.writing import write_record

WAIVERS_FILE = "waivers.json"


class Waivers(Record):
    schema_version: Literal[1] = 1
    waivers: list[Waiver] = Field(default_factory=list)


def add_waiver(workspace: Workspace, waiver: Waiver) -> None:
    path = workspace.path(WAIVERS_FILE)
    with workspace.lock(WAIVERS_FILE):
        stored = read_record(workspace.files, path, Waivers) or Waivers()
        stored.waivers = [*(kept for kept in stored.waivers if _subject(kept) != _subject(waiver)), waiver]
        write_record(workspace.disk(path), stored)


def _subject(waiver: Waiver) -> tuple[str, str | None, CouncilType]:
    return waiver.finding.id, waiver.epic_id, waiver.council_type


def load_waivers(workspace: Workspace) -> list[Waiver]:
    return (read_record(workspace.files, workspace.path(WAIVERS_FILE), Waivers) or Waivers()).waivers
