"""The table of spec formats."""

from collections.abc import Callable
from dataclasses import dataclass

from harnessctl.specs import linked_sources, native, native_sources
from harnessctl.specs.plan import Plan
from harnessctl.specs.sources import Source
from harnessctl.workspace.epics import Epic, load_epic
from harnessctl.workspace.root import Workspace


@dataclass(frozen=True)
class SpecFormat:
    """`gate` calls `sources`, so only `read` may parse Markdown."""

    sources: Callable[[Workspace, Epic], list[Source]]
    read: Callable[[Workspace, Epic], Plan]


def _read_linked(workspace: Workspace, epic: Epic) -> Plan:
    # Its patterns take longer to compile than `gate` can spare.
    from harnessctl.specs import linked

    return linked.read(workspace, epic)


NATIVE = SpecFormat(native_sources.sources, native.read)
# spec-kit, OpenSpec, Kiro and plain Markdown differ only in their layouts and their requirements.
LINKED = SpecFormat(linked_sources.sources, _read_linked)


def format_of(epic: Epic) -> SpecFormat:
    return LINKED if epic.linked else NATIVE


def load_plan(workspace: Workspace, epic_id: str) -> Plan:
    epic = load_epic(workspace, epic_id)
    return format_of(epic).read(workspace, epic)
