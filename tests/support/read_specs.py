"""Reads a linked spec from texts in memory, and runs the plan council's checks on it."""

from pathlib import Path
from types import SimpleNamespace

from harnessctl.records.councils import council_named
from harnessctl.reviewers.checks import coverage, dependencies, spec
from harnessctl.specs import linked as reader
from harnessctl.workspace.epics import Epic
from harnessctl.workspace.root import Workspace
from tests.support.linked_specs import FILES, task_file

CHECKS = (
    spec.no_criteria,
    spec.unresolved_markers,
    spec.duplicate_ids,
    dependencies.no_tasks,
    dependencies.cycles,
    dependencies.unknown_dependencies,
    dependencies.unknown_tasks,
    coverage.unknown_requirements,
    coverage.uncovered_requirements,
)


class Texts(dict):
    def read(self, path):
        return self[path].encode() if path in self else None

    def under(self, folder):
        return sorted(path for path in self if path.startswith(f"{folder}/") or not folder)


def read(linked, files=FILES, tasks=None):
    files = Texts(files | ({} if tasks is None else {task_file(linked): tasks}))
    return reader.read(
        Workspace(Path(), ".harness", files, False, Path()), Epic(id="a", title="A", linked=linked)
    )


def defects(plan):
    documents = [SimpleNamespace(path=path) for path in plan.paths]
    dossier = SimpleNamespace(plan=plan, council=council_named("plan"), documents=documents)
    return [found for check in CHECKS for found in check(dossier) if found.severity != "low"]
