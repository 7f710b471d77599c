"""Checks on how far the work reaches."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from harnessctl.dossier.model import Dossier
from harnessctl.records.findings import Finding
from harnessctl.records.text import first_few
from harnessctl.reviewers.checks.reporting import finding, on_plan
from harnessctl.specs.plan import Place, Plan

_MODERATE_REACH = 10


@on_plan
def understated_risk(plan: Plan, dossier: Dossier) -> Iterator[Finding]:
    reach = len({link.id for link in plan.impact})
    if reach > _MODERATE_REACH and dossier.risk != "high":
        yield finding(
            "low",
            f"The work reaches {reach} files, but its risk is {dossier.risk}",
            plan.impact[0],
            "A change this broad usually deserves the seats that high risk adds.",
            f"Split the epic, or run `harnessctl state set-risk {plan.epic_id} high`.",
        )


@on_plan
def outside_scope(plan: Plan, dossier: Dossier) -> Iterator[Finding]:
    if not plan.scope.included and not plan.scope.excluded:
        return
    # A project nested in a larger repository names its paths from its own folder.
    project = PurePosixPath(dossier.workspace.harness).parent
    included, excluded = _matcher(plan.scope.included, project), _matcher(plan.scope.excluded, project)

    def is_outside(path: str) -> bool:
        return excluded(path) or (bool(plan.scope.included) and not included(path))

    if dossier.change is None:
        yield from _planned_outside(plan, is_outside)
        return
    planned = _matcher([path for task in plan.tasks for path in task.files], project)
    folders: dict[str, list[str]] = defaultdict(list)
    for file in dossier.change.files:
        if (
            not file.excluded
            and file.path not in plan.paths
            and is_outside(file.path)
            and not planned(file.path)
        ):
            folders[file.path.partition("/")[0]].append(file.path)
    for paths in folders.values():
        yield finding(
            "medium",
            "Changed outside the declared scope",
            Place(path=paths[0]),
            f"The plan's scope does not cover {first_few(paths)}.",
            "Move this to a change of its own, or add it to the plan's scope.",
        )


def _planned_outside(plan: Plan, is_outside: Callable[[str], bool]) -> Iterator[Finding]:
    for task in plan.tasks:
        if paths := [path for path in task.files if is_outside(path)]:
            yield finding(
                "low",
                f"Task {task.id} names files outside the declared scope",
                task,
                f"The plan's scope does not cover {first_few(paths)}.",
                "Add them to the scope if the task is to change them.",
            )


def _matcher(entries: Iterable[str], project: PurePosixPath) -> Callable[[str], bool]:
    """Whether a path is, or lies below, one of these files, folders or globs."""
    bare = {entry.replace("\\", "/").strip("/") for entry in entries}
    names = {str(root / entry) for entry in bare for root in (PurePosixPath(), project)}
    globs = {spelling for name in names if "*" in name for spelling in (name, name.replace("**/", ""))}

    def matches(path: str) -> bool:
        places = [path, *map(str, PurePosixPath(path).parents)]
        return not names.isdisjoint(places) or any(
            fnmatchcase(place, glob) for glob in globs for place in places
        )

    return matches
