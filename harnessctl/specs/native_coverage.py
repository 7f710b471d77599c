"""The coverage matrix, unknowns ledger and surface routing of an epic kept in `.harness/`."""

from dataclasses import replace

from pydantic import Field

from harnessctl.records.base import Record
from harnessctl.specs.json_places import JsonPlaces
from harnessctl.specs.native_sources import Layout, is_settled
from harnessctl.specs.plan import Link, PlannedPaths, Risk
from harnessctl.workspace.files import Files, read_record


class _Entry(Record):
    """An unknown, a mapping or an unmapped risk: they share their field names."""

    id: str | None = None
    unknown_id: str | None = None
    task_id: str | list[str] | None = None
    description: str | None = None
    mitigation: str | None = None
    status: str | None = None
    impact: str | None = None

    @property
    def name(self) -> str:
        return self.unknown_id or self.id or self.description or ""

    @property
    def tasks(self) -> list[str]:
        named = self.task_id if isinstance(self.task_id, list) else (self.task_id or "").split(",")
        return [task.strip() for task in named if task.strip()]


class _Matrix(Record):
    mappings: list[_Entry] = Field(default_factory=list)
    unmapped_risks: list[_Entry | str] = Field(default_factory=list)


class _Ledger(Record):
    entries: list[_Entry] = Field(default_factory=list)


class _Surface(Record):
    path: str = ""


class _Routing(Record):
    surfaces: list[_Surface | str] = Field(default_factory=list)
    excluded: list[_Surface | str] = Field(default_factory=list)


def read_coverage(files: Files, layout: Layout) -> tuple[list[Risk], list[Link]]:
    """Every risk, and every task that one is mapped to."""
    matrix = read_record(files, layout.matrix, _Matrix) or _Matrix()
    ledger = read_record(files, layout.unknowns, _Ledger) or _Ledger()
    in_matrix, in_ledger = JsonPlaces(files, layout.matrix), JsonPlaces(files, layout.unknowns)
    unmapped = [_Entry(id=risk) if isinstance(risk, str) else risk for risk in matrix.unmapped_risks]
    risks: dict[str, Risk] = {}
    links = []
    # The matrix keeps an unmapped entry after the risk is mapped, so any entry that handles a risk wins.
    for places, entries in ((in_matrix, [*unmapped, *matrix.mappings]), (in_ledger, ledger.entries)):
        for entry in entries:
            links += [Link(id=task, **places.at(task)) for task in entry.tasks]
            risk = risks.get(entry.name.upper()) or Risk(id=entry.name, **places.at(entry.name))
            risks[entry.name.upper()] = _informed(risk, entry)
    return list(risks.values()), links


def _informed(risk: Risk, entry: _Entry) -> Risk:
    if entry.tasks:
        risk = replace(risk, handling="mapped")
    elif is_settled(entry.status) and risk.handling != "mapped":
        risk = replace(risk, handling="settled")
    elif (entry.mitigation or "").strip() and risk.handling == "none":
        risk = replace(risk, handling="mitigated")
    severe = risk.severe or (entry.impact or "").lower() in ("high", "critical")
    return replace(risk, text=risk.text or entry.description or "", severe=severe)


def read_scope(files: Files, layout: Layout) -> PlannedPaths:
    routing = read_record(files, layout.routing, _Routing) or _Routing()
    return PlannedPaths(_paths(routing.surfaces), _paths(routing.excluded))


def _paths(surfaces: list[_Surface | str]) -> tuple[str, ...]:
    paths = (surface if isinstance(surface, str) else surface.path for surface in surfaces)
    return tuple(path.strip() for path in paths if path.strip())
