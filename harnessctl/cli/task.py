"""`harnessctl task`."""

import click

from harnessctl.cli.arguments import epic_argument, open_epic
from harnessctl.cli.output import Output, reporting, table
from harnessctl.workspace.epics import load_epic
from harnessctl.workspace.receipts import receipt_for
from harnessctl.workspace.root import find_workspace
from harnessctl.workspace.tasks import TASK_STATUSES, create_task, find_task, load_tasks, set_status


@click.group()
def task() -> None:
    """Create, list, start and finish tasks."""


@task.command()
@epic_argument
@click.argument("title")
@click.option("--depends-on", multiple=True, metavar="TASK", help="A task that comes first. Repeatable.")
@click.option("--criterion", multiple=True, metavar="TEXT", help="What is true when it is done. Repeatable.")
@reporting
def create(
    output: Output, name: str, title: str, depends_on: tuple[str, ...], criterion: tuple[str, ...]
) -> None:
    """Add a task to an epic."""
    created = create_task(*open_epic(name), title, depends_on, criterion)
    output.emit(created, f"Created {created.id}: {created.title}")


@task.command("list")
@epic_argument
@click.option("--status", type=click.Choice(TASK_STATUSES, case_sensitive=False), help="Only these tasks.")
@reporting
def list_tasks(output: Output, name: str, status: str | None) -> None:
    """List an epic's tasks."""
    workspace, epic_id = open_epic(name)
    if load_epic(workspace, epic_id).linked:
        from harnessctl.specs.formats import load_plan

        every = [{"epic_id": epic_id, **each.summary()} for each in load_plan(workspace, epic_id).tasks]
    else:
        every = [each.model_dump(mode="json") for _, each in load_tasks(workspace, epic_id)]
    tasks = [each for each in every if status in (None, each["status"])]
    rows = [(each["id"], each["status"], ", ".join(each["dependencies"]), each["title"]) for each in tasks]
    output.emit(tasks, table(("TASK", "STATUS", "AFTER", "TITLE"), rows) if tasks else "No tasks.")


@task.command()
@click.argument("name", metavar="TASK")
@reporting
def start(output: Output, name: str) -> None:
    """Mark a task as in progress."""
    workspace = find_workspace()
    started = set_status(workspace, name, "in_progress")
    finished = {each.id for _, each in load_tasks(workspace, started.epic_id) if each.status == "done"}
    waiting = ", ".join(task_id for task_id in started.dependencies if task_id not in finished)
    note = f" It depends on work that is not done: {waiting}." if waiting else ""
    output.emit(started, f"{started.id} is in progress.{note}")


@task.command()
@click.argument("name", metavar="TASK")
@reporting
def done(output: Output, name: str) -> None:
    """Mark a task as done."""
    workspace = find_workspace()
    _, receipt = receipt_for(workspace, find_task(workspace, name)[1])
    finished = set_status(workspace, name, "done")
    lines = [f"{finished.id} is done."]
    if not (receipt and receipt.passed):
        lines.append(f"Acceptance needs a passing receipt: harnessctl receipt record {name} -- COMMAND")
    output.emit(finished, "\n".join(lines))
