"""`.harness/waivers.json`: findings that a person has decided not to block on."""

from datetime import date
from typing import Literal

from pydantic import Field

from harnessctl.records.base import Record
from harnessctl.records.councils import COUNCILS, CouncilType
from harnessctl.records.findings import Waiver

WAIVERS_FILE = "waivers.json"


class Waivers(Record):
    schema_version: Literal[1] = 1
    waivers: list[Waiver] = Field(default_factory=list)

    def in_force(self, council_type: CouncilType, epic_id: str | None) -> list[Waiver]:
        """Only those that bear on this council, so that a waiver does not stale unrelated verdicts."""
        order = list(COUNCILS)
        return [
            waiver
            for waiver in self.waivers
            if (waiver.until is None or date.today() <= waiver.until)
            and epic_id in (None, waiver.epic_id)
            and order.index(waiver.council_type) <= order.index(council_type)
        ]

    def add(self, waiver: Waiver) -> None:
        self.waivers = [*(kept for kept in self.waivers if _subject(kept) != _subject(waiver)), waiver]


def _subject(waiver: Waiver) -> tuple[str, str | None, CouncilType]:
    return waiver.finding.id, waiver.epic_id, waiver.council_type
