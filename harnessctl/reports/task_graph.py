"""Lays tasks out on a grid, each below those that it depends on."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from statistics import mean

from harnessctl.records.text import display_width
from harnessctl.reports.trace import TracedTask

MOST_TASKS = 40
_COLUMNS = 4
_WIDTH, _HEIGHT, _GAP_X, _GAP_Y = 216, 84, 22, 36
_TITLE_CELLS = 28


@dataclass(frozen=True)
class Node:
    task: TracedTask
    x: int
    y: int
    # It waits for itself, through the tasks that it waits for.
    in_cycle: bool

    @property
    def status(self) -> str:
        return "in a cycle" if self.in_cycle else self.task.status.replace("_", " ")

    @property
    def label(self) -> str:
        return _rows(self.task.id, 16, 1)[0]

    @property
    def title(self) -> list[str]:
        return _rows(self.task.title, _TITLE_CELLS, 2)

    @property
    def after(self) -> str:
        """In words too, for the arrows that cross and the tasks that are not drawn."""
        names = ", ".join(self.task.dependencies)
        return _rows(f"after {names}", _TITLE_CELLS + 4, 1)[0] if names else ""


@dataclass(frozen=True)
class Graph:
    nodes: list[Node]
    # SVG paths, each with whether it is part of a cycle.
    edges: list[tuple[str, bool]]
    width: int
    height: int
    node_width: int = _WIDTH
    node_height: int = _HEIGHT


def task_graph(tasks: Sequence[TracedTask]) -> Graph:
    unfinished_first = sorted(tasks, key=lambda task: task.status in ("done", "cancelled"))
    chosen = {task.id for task in unfinished_first[:MOST_TASKS]}
    drawn = {task.id: task for task in tasks if task.id in chosen}
    needs = {name: [need for need in task.dependencies if need in drawn] for name, task in drawn.items()}
    nodes: dict[str, Node] = {}
    awaited = {name: _awaited(name, needs) for name in needs}
    rows = [level[at : at + _COLUMNS] for level in _levels(needs) for at in range(0, len(level), _COLUMNS)]
    for number, row in enumerate(rows):
        free = [_GAP_X + column * (_WIDTH + _GAP_X) for column in range(_COLUMNS)]
        for name in row:
            wanted = mean([nodes[need].x for need in needs[name] if need in nodes] or [0])
            _, x = min((abs(x - wanted), x) for x in free)
            free.remove(x)
            y = _GAP_Y // 2 + number * (_HEIGHT + _GAP_Y)
            nodes[name] = Node(drawn[name], x, y, in_cycle=name in awaited[name])
    edges = [
        (_edge(nodes[need], node), name in awaited[need])
        for name, node in nodes.items()
        for need in needs[name]
    ]
    width = max(node.x for node in nodes.values()) + _WIDTH + _GAP_X
    return Graph(list(nodes.values()), edges, width, len(rows) * (_HEIGHT + _GAP_Y))


def _awaited(name: str, needs: dict[str, list[str]]) -> set[str]:
    found, waiting = set(), list(needs[name])
    while waiting:
        if (need := waiting.pop()) not in found:
            found.add(need)
            waiting += needs[need]
    return found


def _levels(needs: dict[str, list[str]]) -> list[list[str]]:
    """Tasks in a cycle, and those that wait for one, come last."""
    sorter = TopologicalSorter(needs)
    with suppress(CycleError):
        sorter.prepare()
    depths: dict[str, int] = {}
    while ready := sorter.get_ready():
        depths |= dict.fromkeys(ready, len(depths))
        sorter.done(*ready)
    levels = defaultdict(list)
    for name in needs:
        levels[depths.get(name, len(needs))].append(name)
    return [levels[depth] for depth in sorted(levels)]


def _edge(source: Node, target: Node) -> str:
    x1, y1, x2, y2 = source.x + _WIDTH // 2, source.y + _HEIGHT, target.x + _WIDTH // 2, target.y
    if y2 - y1 == _GAP_Y:
        return f"M{x1} {y1}C{x1} {y1 + 20} {x2} {y2 - 28} {x2} {y2 - 6}V{y2}"
    # Down the gutter and in at the side, so that it passes behind no other task.
    gutter = target.x - _GAP_X * 2 // 3
    return f"M{source.x + 24} {y1}v8H{gutter}V{y2 + _HEIGHT // 2}H{target.x}"


def _rows(text: str, cells: int, most: int) -> list[str]:
    """SVG does not wrap text."""
    rows: list[str] = []
    rest = " ".join(text.split())
    while len(rows) < most:
        end = used = 0
        while end < len(rest) and used < cells:
            used += display_width(rest[end])
            end += 1
        if end == len(rest):
            return [*rows, rest]
        if len(rows) == most - 1:
            return [*rows, rest[: end - 1].rstrip() + "…"]
        end = rest.rfind(" ", 0, end + 1) + 1 or end
        rows.append(rest[:end].rstrip())
        rest = rest[end:]
    return rows
