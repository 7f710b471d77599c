"""Checks on the graph of tasks."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from harnessctl.dossier.model import Dossier
from harnessctl.records.findings import Finding
from harnessctl.records.text import first_few
from harnessctl.reviewers.checks.reporting import finding, on_plan
from harnessctl.specs.identifiers import id_key
from harnessctl.specs.plan import Link, Plan

Graph = dict[str, list[str]]
_MOST_CYCLES = 20


@on_plan
def no_tasks(plan: Plan, dossier: Dossier) -> Iterator[Finding]:
    if plan.lacks_tasks:
        yield finding(
            "high",
            "The plan has no tasks",
            plan.lacks_tasks,
            f"{plan.lacks_tasks.cause}, so nothing says how the spec is to be built, or that it was.",
            "Break the work into tasks, or restore them.",
        )
    elif (
        plan.tasks
        and all(task.status == "cancelled" for task in plan.tasks)
        and dossier.council.judges_change
    ):
        yield finding(
            "high",
            "Every task is cancelled",
            plan.tasks[0],
            "The plan itself says that nothing was built.",
            "Restore the tasks, or add those that the work followed.",
        )


@on_plan
def unknown_dependencies(plan: Plan, dossier: Dossier) -> Iterator[Finding]:
    known = {task.id.casefold() for task in plan.tasks}
    for task in plan.tasks:
        for link in task.dependencies:
            if link.id.casefold() not in known:
                yield finding(
                    "high",
                    f"Task {task.id} depends on {link.id}, which does not exist",
                    link,
                    "No task of this epic has that id, so the dependency can never be met.",
                    "Correct the id, add the task, or remove the dependency.",
                )


@on_plan
def unknown_tasks(plan: Plan, dossier: Dossier) -> Iterator[Finding]:
    known = {task.id.casefold() for task in plan.tasks}
    for link in plan.task_links:
        if link.id.casefold() not in known:
            yield finding(
                "high",
                f"Task {link.id} is named but does not exist",
                link,
                "The plan counts on a task that it does not have.",
                "Restore the task, or correct or remove this reference.",
            )


@on_plan
def cycles(plan: Plan, dossier: Dossier) -> Iterator[Finding]:
    # Where two tasks share a number, nothing shows which of them is waited for.
    ambiguous = {id_key(task.typed_id) for task in plan.tasks if task.typed_id != task.id}
    names = {task.id.casefold(): task.id for task in plan.tasks if id_key(task.id) not in ambiguous}
    graph: Graph = {key: [] for key in names}
    links: dict[tuple[str, str], Link] = {}
    for task in plan.tasks:
        for link in task.dependencies:
            edge = (task.id.casefold(), link.id.casefold())
            if edge[0] in graph and edge[1] in graph and edge not in links:
                links[edge] = link
                graph[edge[0]].append(edge[1])
    # A step between two waves keeps the edges as few as the tasks.
    for number, (before, wave) in enumerate(pairwise(plan.waves)):
        step = f"end of wave {number}"
        graph[step] = [key for link in before if (key := link.id.casefold()) in names]
        for link in wave:
            if (key := link.id.casefold()) in names:
                links[key, step] = link
                graph[key].append(step)
    for loop in _loops(graph):
        # From the same task whichever way it was found, since that task's line makes the finding's id.
        start = loop.index(min(key for key in loop if key in names))
        loop = [*loop[start:], *loop[: start + 1]]
        chain = first_few([names.get(key, "the wave before") for key in loop], " → ")
        yield finding(
            "high",
            f"Task {names[loop[0]]} is in a dependency cycle",
            links[loop[0], loop[1]],
            f"Each task waits for the next, so none can start: {chain}.",
            "Remove one of these dependencies, or merge the tasks.",
        )


def _loops(graph: Graph) -> Iterator[list[str]]:
    """Cycles that share no task. In each, a task waits for the next, and the last for the first."""
    for _ in range(_MOST_CYCLES):
        try:
            TopologicalSorter(graph).prepare()
            return
        except CycleError as error:
            loop = error.args[1][:0:-1]
        yield loop
        graph = graph | {key: [] for key in loop}
