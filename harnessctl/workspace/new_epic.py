"""Creating an epic: its id, its state and a spec to fill in."""

from harnessctl.records.base import utc_now
from harnessctl.records.councils import RiskLevel
from harnessctl.records.text import whole_word_slug
from harnessctl.workspace.epics import Epic, clean_title, epic_number, epic_path, spec_path
from harnessctl.workspace.root import Workspace
from harnessctl.workspace.state import new_state, state_path
from harnessctl.workspace.writing import write_atomic, write_record

_SPEC_TEMPLATE = """\
# {title}

## Goal

<!-- Who needs this, and what can they do once it is built? -->

## Acceptance Criteria

<!-- Write one list item for each thing that a test can show, starting with an id. -->
"""


def create_epic(
    workspace: Workspace,
    title: str,
    risk_level: RiskLevel = "medium",
    *,
    linked: str | None = None,
    stage: str = "CLARIFY",
) -> Epic:
    title = clean_title(title)
    with workspace.lock("epics"):
        epic_id = f"sh-{_next_number(workspace)}-{whole_word_slug(title) or 'epic'}"
        state = new_state(epic_id, risk_level, stage)
        epic = Epic(
            id=epic_id,
            title=title,
            state=stage,
            risk_level=risk_level,
            created_at=utc_now(),
            interrupt_budget={"total": state.interrupt_budget.total, "consumed": 0},
            linked=linked,
        )
        state_file, spec_file, epic_file = (
            workspace.disk(path(workspace, epic_id)) for path in (state_path, spec_path, epic_path)
        )
        write_record(state_file, state)
        if linked is None and not spec_file.exists():
            write_atomic(spec_file, _SPEC_TEMPLATE.format(title=title))
        # Last, because this file is what makes the epic visible to other commands.
        write_record(epic_file, epic)
    return epic


def _next_number(workspace: Workspace) -> int:
    """Past the files that a deleted epic left behind, so a new epic inherits no tasks or verdicts."""
    names = [
        path.removeprefix(f"{folder}/")
        for folder in map(workspace.path, ("epics", "features", "tasks"))
        for path in workspace.files.under(folder)
    ]
    return max((epic_number(name) or 0 for name in names), default=0) + 1
