"""An epic's spec and plan in one shape, whatever format they are written in."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict


@dataclass(frozen=True, kw_only=True)
class Place:
    """Where something is written. `quote` is the file's own text there."""

    path: str
    line: int | None = None
    quote: str = ""


class At(TypedDict):
    """The fields of a Place."""

    path: str
    line: int | None
    quote: str


@dataclass(frozen=True, kw_only=True)
class Link(Place):
    """A mention of a task or requirement, by the id that its target has in the plan."""

    id: str


@dataclass(frozen=True, kw_only=True)
class Requirement(Place):
    id: str
    text: str
    parent: str | None = None
    details: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Criterion(Place):
    """`id` is the spec's own where it gives one, and is unique in the plan."""

    id: str
    text: str
    # The requirement that it tests, where that has another id.
    requirement: str | None = None
    # What stands under it, such as sub-items or a table.
    details: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Marker(Place):
    """A note such as TBD. It is not `certain` where the word may be the spec's subject."""

    word: str
    certain: bool = True


@dataclass(frozen=True, kw_only=True)
class PlanTask(Place):
    id: str
    title: str
    # pending, in_progress, done, failed, blocked or cancelled. In Markdown also unknown, for a task with
    # no box, and unclear, for a box with a mark that has no agreed meaning.
    status: str = "pending"
    dependencies: tuple[Link, ...] = ()
    requirements: tuple[Link, ...] = ()
    # None in a format that gives tasks no criteria of their own.
    criteria: tuple[str, ...] | None = None
    parent: str | None = None
    optional: bool = False
    files: tuple[str, ...] = ()

    @property
    def typed_id(self) -> str:
        """Without the `#2` that tells it from an earlier task of the same number."""
        return re.sub(r"(?<=\w)#\d+$", "", self.id)

    def summary(self) -> dict[str, Any]:
        """As JSON, with each link as its id."""
        plain = ("id", "title", "status", "path", "line", "parent", "optional")
        return {
            **{name: getattr(self, name) for name in plain},
            "dependencies": list(dict.fromkeys(link.id for link in self.dependencies)),
            "requirements": list(dict.fromkeys(link.id for link in self.requirements)),
            "files": list(self.files),
        }


@dataclass(frozen=True, kw_only=True)
class Lack(Place):
    cause: str


@dataclass(frozen=True, kw_only=True)
class Checklist(Place):
    """A section of a design or of notes whose boxes are not tasks, at the first of them that is unticked."""

    heading: str
    unticked: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class PlanReceipt(Place):
    """The latest record of one task's test run. `passed` is None when it states no result."""

    task_id: str
    passed: bool | None
    commands: str = ""
    timestamp: str = ""
    content_digest: str | None = None
    changed_blobs: Mapping[str, str | None] = field(default_factory=dict)
    untracked_blobs: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Risk(Place):
    """An open question or risk, and what the plan does about it."""

    id: str
    text: str = ""
    severe: bool = False
    handling: Literal["mapped", "settled", "mitigated", "none"] = "none"


@dataclass(frozen=True)
class PlannedPaths:
    """The files, folders and globs that the plan says it will and will not touch."""

    included: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Plan:
    epic_id: str
    title: str
    format: str
    spec_paths: tuple[str, ...]
    # Every file that the plan was read from.
    paths: frozenset[str]
    # An id that is defined twice is here twice.
    requirements: tuple[Requirement, ...] = ()
    # Ids from drafts and notes: a task may cite them, but no task has to.
    other_ids: frozenset[str] = frozenset()
    criteria: tuple[Criterion, ...] = ()
    # Set when no criteria were found, yet they may be under this heading, which was not understood.
    possible_criteria: Place | None = None
    markers: tuple[Marker, ...] = ()
    tasks: tuple[PlanTask, ...] = ()
    # Set when there are no tasks, unless the format need not have any.
    lacks_tasks: Lack | None = None
    checklists: tuple[Checklist, ...] = ()
    # Tasks named elsewhere than in a dependency, such as in the coverage matrix.
    task_links: tuple[Link, ...] = ()
    # Groups of tasks, each of which starts once the one before it has finished.
    waves: tuple[tuple[Link, ...], ...] = ()
    receipts: tuple[PlanReceipt, ...] = ()
    keeps_receipts: bool = False
    # Read in place from another tool's files, where citing a requirement is a courtesy and not a rule.
    linked: bool = False
    coverage: tuple[Risk, ...] = ()
    scope: PlannedPaths = PlannedPaths()
    # The files that the impact notes expect to change, each at the place that names it.
    impact: tuple[Link, ...] = ()

    def receipts_in_force(self) -> list[PlanReceipt]:
        cancelled = {task.id for task in self.tasks if task.status == "cancelled"}
        return [receipt for receipt in self.receipts if receipt.task_id not in cancelled]

    def required_tasks(self) -> Iterator[PlanTask]:
        """Not those that are optional or cancelled, or that stand under one that is."""
        excused: set[str] = set()
        for task in self.tasks:
            if task.optional or task.status == "cancelled" or task.parent in excused:
                excused.add(task.id)
            else:
                yield task

    def unfinished_tasks(self) -> Iterator[PlanTask]:
        """A task with sub-tasks is as finished as they are, unless all are optional or have no box."""
        tracked = (task for task in self.tasks if task.status not in ("cancelled", "unknown"))
        parents = {task.parent for task in tracked if not task.optional}
        for task in self.required_tasks():
            if task.status == "unclear" or not (task.status in ("done", "unknown") or task.id in parents):
                yield task
