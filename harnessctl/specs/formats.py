"""An epic is kept in `.harness/`, or linked: read in place from another tool's files."""

from harnessctl.specs import linked_sources, native, native_sources
from harnessctl.specs.plan import Plan
from harnessctl.specs.sources import Source
from harnessctl.workspace.epics import load_epic
from harnessctl.workspace.root import Workspace


def sources_of(workspace: Workspace, epic_id: str) -> list[Source]:
    """`gate` calls this, so it parses no Markdown."""
    epic = load_epic(workspace, epic_id)
    return (linked_sources.sources if epic.linked else native_sources.sources)(workspace, epic)


def load_plan(workspace: Workspace, epic_id: str) -> Plan:
    epic = load_epic(workspace, epic_id)
    if not epic.linked:
        return native.read(workspace, epic)
    # Its patterns take longer to compile than `gate` can spare.
    from harnessctl.specs import linked

    return linked.read(workspace, epic)
