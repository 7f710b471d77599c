"""`harnessctl status`."""

from typing import Any

import click

from harnessctl.cli.output import Output, reporting, table
from harnessctl.records.errors import HarnessError
from harnessctl.workspace.epics import epic_ids, load_epic
from harnessctl.workspace.root import Workspace, find_workspace
from harnessctl.workspace.state import load_state
from harnessctl.workspace.tasks import TASK_STATUSES, TaskFiles, load_task


@click.command()
@reporting
def status(output: Output) -> None:
    """Show every epic's stage, risk, tasks and interrupts."""
    workspace = find_workspace()
    task_files = TaskFiles(workspace)
    epics = [_overview(workspace, epic_id, task_files.of(epic_id)) for epic_id in epic_ids(workspace)]
    header = ("EPIC", "STAGE", "RISK", "TASKS DONE", "INTERRUPTS LEFT", "TITLE")
    text = table(header, map(_row, epics)) if epics else 'No epics yet. Run: harnessctl epic create "TITLE"'
    problems = [f"{epic['id']}: {epic['problem']}" for epic in epics if epic["problem"]]
    output.emit({"epics": epics, "total": len(epics)}, "\n".join([text, *problems]))


def _overview(workspace: Workspace, epic_id: str, task_paths: list[str]) -> dict[str, Any]:
    epic = load_epic(workspace, epic_id)
    state = load_state(workspace, epic_id)
    statuses: list[str] = [load_task(workspace, epic_id, path).status for path in task_paths]
    problem = None
    if epic.linked:
        from harnessctl.specs.formats import load_plan

        try:
            statuses = [task.status for task in load_plan(workspace, epic_id).tasks]
        except HarnessError as error:
            # One archived change must not hide every other epic.
            problem = str(error)
    return {
        "id": epic_id,
        "title": epic.title,
        "stage": state.current_stage,
        "risk_level": state.risk_level,
        "linked": epic.linked,
        "problem": problem,
        "tasks": {"total": len(statuses), **{word: statuses.count(word) for word in TASK_STATUSES}},
        "interrupts_left": state.interrupt_budget.remaining,
    }


def _row(epic: dict[str, Any]) -> tuple[object, ...]:
    tasks = "?" if epic["problem"] else "{done}/{total}".format_map(epic["tasks"])
    return epic["id"], epic["stage"], epic["risk_level"], tasks, epic["interrupts_left"], epic["title"]
