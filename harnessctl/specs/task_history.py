"""The tasks that a linked spec had at a change's base and in its commits, and has no longer."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from harnessctl.changes.change import Change
from harnessctl.records.errors import HarnessError
from harnessctl.specs.boxes import unticked
from harnessctl.specs.identifiers import id_key
from harnessctl.specs.linked import read
from harnessctl.specs.linked_sources import MARKDOWN, layout_of
from harnessctl.specs.plan import Plan, PlanTask
from harnessctl.workspace.epics import load_epic
from harnessctl.workspace.files import Files, decode
from harnessctl.workspace.git.names import name_from_git
from harnessctl.workspace.root import Workspace

# Besides the base's. Each costs a reading of the whole spec.
MAX_VERSIONS = 20
_WRITTEN = re.compile(rb" 100\d{3} \w+ (\w+) [AMT]\0([^\0]+)\0")


@dataclass(frozen=True)
class _WithVersion:
    """Today's files, with one as it used to be."""

    files: Files
    path: str
    data: bytes

    def read(self, path: str) -> bytes | None:
        return self.data if path == self.path else self.files.read(path)

    def under(self, folder: str) -> list[str]:
        restored = [self.path] if self.path.startswith(f"{folder}/") else []
        return sorted({*self.files.under(folder), *restored})


def deleted_open_tasks(workspace: Workspace, plan: Plan, change: Change) -> Iterator[PlanTask]:
    """Each as it last stood. A task is kept if its words are, or if its id now has words that are new."""
    epic = load_epic(workspace, plan.epic_id)
    newer = {id_key(task.id): _words(task) for task in plan.tasks}
    seen = Counter(map(_words, plan.tasks))
    for version in _versions(workspace.files, epic.linked or "", change):
        try:
            earlier = read(workspace.viewing(version), epic)
        except HarnessError:
            continue  # It has been mended since.
        tasks = [task for task in earlier.tasks if task.path == version.path]
        words = Counter(map(_words, tasks))
        gone = words - seen
        parents = {task.id: task.requirements for task in tasks}
        for task in earlier.unfinished_tasks():
            own, successor = _words(task), newer.get(id_key(task.id))
            kept = successor is not None and (successor == own or successor not in words)
            if task.path == version.path and gone[own] > 0 and not kept:
                gone[own] -= 1
                yield replace(task, requirements=task.requirements or parents.get(task.parent or "", ()))
        seen |= words
        newer |= {id_key(task.id): _words(task) for task in tasks}


def _words(task: PlanTask) -> str:
    return "".join(re.findall(r"\w", task.title.casefold()))


def _versions(files: Files, linked: str, change: Change) -> Iterator[_WithVersion]:
    """Newest first, without those that differ from a newer one only in their ticks."""
    repository, base = change.tree.repository, change.base_tree
    texts: set[tuple[str, str]] = set()

    def distinct(blobs: dict[tuple[str, str | None], None]) -> Iterator[_WithVersion]:
        for path, blob in blobs:
            if blob and path.lower().endswith(MARKDOWN):
                version = _WithVersion(files, path, repository.blob(blob) or b"")
                text, today = (unticked(decode(each.read(path) or b"")) for each in (version, files))
                if text != today and (path, text) not in texts and _may_hold_tasks(version, linked):
                    texts.add((path, text))
                    yield version

    yield from islice(distinct(dict.fromkeys(_committed(linked, change))), MAX_VERSIONS)
    yield from distinct(dict.fromkeys((path, base.blob_id(path)) for path in (linked, *base.under(linked))))


def _committed(linked: str, change: Change) -> list[tuple[str, str]]:
    """The path and blob of each file that the change's commits wrote in the spec."""
    repository = change.tree.repository
    if change.head is None:
        return []
    span = change.head if change.base == repository.empty_tree else f"{change.base}..{change.head}"
    commits = repository.run("rev-list", "--topo-order", span, "--", f":(literal){linked}")
    options = ("--stdin", "--root", "-r", "-z", "--no-renames", "--no-commit-id")
    listing = commits and repository.run("diff-tree", *options, "--", f":(literal){linked}", stdin=commits)
    return [(name_from_git(name), blob.decode()) for blob, name in _WRITTEN.findall(listing)]


def _may_hold_tasks(version: _WithVersion, linked: str) -> bool:
    lists = layout_of(version, linked).task_lists
    return not lists or version.path in lists
