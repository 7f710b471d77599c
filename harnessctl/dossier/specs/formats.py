"""The table of spec formats."""

from collections.abc import Callable
from dataclasses import dataclass

from harnessctl.dossier.plan import Plan
from harnessctl.dossier.specs import native, native_sources
from harnessctl.dossier.specs.sources import Source
from harnessctl.records.errors import HarnessError
from harnessctl.workspace.epics import Epic, epic_path
from harnessctl.workspace.root import Workspace


@dataclass(frozen=True)
class SpecFormat:
    """`gate` calls `claims` and `sources`, so only `read` may parse Markdown."""

    claims: Callable[[Workspace, Epic], bool]
    sources: Callable[[Workspace, Epic], list[Source]]
    read: Callable[[Workspace, Epic], Plan]


# The first format that claims an epic reads it.
FORMATS = (SpecFormat(native_sources.claims, native_sources.sources, native.read),)


def format_of(workspace: Workspace, epic: Epic) -> SpecFormat:
    for spec_format in FORMATS:
        if spec_format.claims(workspace, epic):
            return spec_format
    raise HarnessError(
        "The linked spec is missing or in no known format",
        f"Restore it, or correct `linked` in {epic_path(workspace, epic.id)}.",
        epic.linked,
    )
