"""Checks on the graph of tasks."""

from collections import deque
from collections.abc import Iterator
from itertools import pairwise

from harnessctl.dossier.model import Dossier
from harnessctl.records.findings import Finding
from harnessctl.records.text import first_few
from harnessctl.reviewers.checks.reporting import finding, on_plan
from harnessctl.specs.identifiers import id_key
from harnessctl.specs.plan import Link, Plan

Graph = dict[str, list[str]]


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
    for group in _strong_groups(graph):
        tasks = [key for key in group if key in names]
        if tasks and (loop := _shortest_loop(graph, min(tasks), group)):
            chain = first_few([names.get(key, "the wave before") for key in loop], " → ")
            yield finding(
                "high",
                f"Task {names[loop[0]]} is in a dependency cycle",
                links[loop[0], loop[1]],
                f"Each task waits for the next, so none can start: {chain}.",
                "Remove one of these dependencies, or merge the tasks.",
            )


def _strong_groups(graph: Graph) -> Iterator[set[str]]:
    """The sets of tasks that can all reach each other (Kosaraju's algorithm)."""
    dependants: Graph = {key: [] for key in graph}
    for key, needs in graph.items():
        for need in needs:
            dependants[need].append(key)
    visited: set[str] = set()
    finished = [key for start in graph for key in _post_order(graph, start, visited)]
    grouped: set[str] = set()
    for start in reversed(finished):
        if group := set(_post_order(dependants, start, grouped)):
            yield group


def _post_order(graph: Graph, start: str, visited: set[str]) -> Iterator[str]:
    """Depth first without recursion: a chain may be thousands of tasks long."""
    if start in visited:
        return
    visited.add(start)
    stack = [(start, iter(graph[start]))]
    while stack:
        step = next((key for key in stack[-1][1] if key not in visited), None)
        if step is None:
            yield stack.pop()[0]
        else:
            visited.add(step)
            stack.append((step, iter(graph[step])))


def _shortest_loop(graph: Graph, start: str, group: set[str]) -> list[str]:
    """From `start` back to `start`; empty if there is no way back."""
    came_from: dict[str, str] = {}
    queue = deque([start])
    while queue and start not in came_from:
        key = queue.popleft()
        for need in graph[key]:
            if need in group and need not in came_from:
                came_from[need] = key
                queue.append(need)
    if start not in came_from:
        return []
    loop = [start, came_from[start]]
    while loop[-1] != start:
        loop.append(came_from[loop[-1]])
    return loop[::-1]
