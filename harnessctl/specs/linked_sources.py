"""The files of a spec that is read in place, and the tool that wrote them. Nothing here parses Markdown."""

import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from harnessctl.records.errors import HarnessError
from harnessctl.secrets.credential_files import is_credential_file
from harnessctl.specs.sources import Source
from harnessctl.workspace.epics import Epic
from harnessctl.workspace.files import Files
from harnessctl.workspace.links import refuse_links
from harnessctl.workspace.root import Workspace

Tool = Literal["spec-kit", "openspec", "kiro", "markdown"]

MARKDOWN = (".md", ".markdown")
_DATA = (".yaml", ".yml", ".json", ".graphql", ".proto", ".kiro")
_TASK_LISTS = ("tasks.md", "todo.md")
_MORE_TASKS = re.compile(
    r"(?:.*/)?(?:to-?do|tasks(?:[-_. (]*(?:phase|part)?[-_ ]?\d[^/]*)?|phase[-_ ]?\d+[-_. ]tasks)"
    r"\.(?:md|markdown)"
)
# In a folder of no tool's, `tasks-api.md` or `background-tasks.md` is as likely a spec.
_MAYBE_TASKS = re.compile(
    r"(?:(?:.*/)?(?:task|to-?dos|tasks[-_. (][^/]*)|tasks/.*|[^/]*[-_. ]tasks)\.(?:md|markdown)"
)
_COPY = re.compile(r"(?<![a-z])(?:legacy|old|bak|backup|archived?|template)(?:/|\.md$)")
_NEVER_TASKS = re.compile(rf"^(?:checklists|contracts|specs)/|{_COPY.pattern}")
_DESIGNS = ("plan.md", "design.md")
_DESIGN_NOTES = ("data-model.md", "research.md", "quickstart.md", "contracts/")
_SPECS: dict[Tool, re.Pattern[str]] = {
    "openspec": re.compile(r"proposal\.md|specs/.*\.md"),
    "kiro": re.compile(r"(?:requirements|bugfix)\.md"),
    "spec-kit": re.compile(r"spec\.md"),
}
_HOMES = {"spec-kit": r"/specs/\d[^/]*$", "openspec": "/openspec/changes/", "kiro": r"/\.kiro/specs/"}
_ARCHIVED = re.compile(r"(.*/|)archive/(?:\d{4}-\d\d-\d\d-)?([^/]+)(?=/)")
_MAX_FILES = 200


@dataclass(frozen=True)
class Layout:
    tool: Tool
    specs: tuple[str, ...]
    designs: tuple[str, ...] = ()
    design_notes: tuple[str, ...] = ()
    # The main one comes first.
    task_lists: tuple[str, ...] = ()
    # Checklists, logs and the tool's bookkeeping. Building the plan changes these.
    others: tuple[str, ...] = ()

    @property
    def paths(self) -> tuple[str, ...]:
        return (*self.specs, *self.designs, *self.design_notes, *self.separate_tasks, *self.others)

    def is_copy(self, path: str) -> bool:
        return bool(_COPY.search(path.removeprefix(posixpath.commonpath(self.paths)).lower()))

    @property
    def task_list(self) -> str | None:
        return self.task_lists[0] if self.task_lists else None

    @property
    def separate_tasks(self) -> tuple[str, ...]:
        return tuple(path for path in self.task_lists if path not in self.specs)


def layout_of(files: Files, linked: str) -> Layout:
    if linked.lower().endswith(MARKDOWN) and files.read(linked) is not None:
        return Layout("markdown", (linked,))
    names = {path: path[len(linked) + 1 :].lower() for path in files.under(linked)}
    tool = _tool(linked, set(names.values()))
    readable = MARKDOWN if tool == "markdown" else MARKDOWN + _DATA
    rest = {
        path: name for path, name in names.items() if name.endswith(readable) and not is_credential_file(path)
    }
    if len(rest) > _MAX_FILES:
        cause = f"The folder has {len(rest):,} documents, over the limit of {_MAX_FILES}"
        raise HarnessError(cause, "Link the folder or file of one spec.", linked)
    if not rest:
        raise _absent(files, linked, exists=bool(names) or files.read(linked) is not None)

    def take(paths: list[str]) -> tuple[str, ...]:
        for path in paths:
            del rest[path]
        return tuple(paths)

    tasks = take([path for wanted in _TASK_LISTS for path, name in rest.items() if name == wanted])
    tasks += take(
        [path for path, name in rest.items() if _holds_more_tasks(name, loosely=tool != "markdown")]
    )
    designs = take([path for path, name in rest.items() if name in _DESIGNS])
    notes = take([path for path, name in rest.items() if name.startswith(_DESIGN_NOTES)])
    specs = take([path for path, name in rest.items() if tool == "markdown" or _SPECS[tool].fullmatch(name)])
    if not specs:
        # A design or a task list that stands alone is all the spec there is.
        specs, designs, notes = (*designs, *notes) or tasks, (), ()
    return Layout(tool, specs, designs, notes, tasks, tuple(rest))


def sources(workspace: Workspace, epic: Epic) -> list[Source]:
    refuse_links(workspace, epic.linked or "", _may_be_read)
    layout = layout_of(workspace.files, epic.linked or "")
    return [
        *(Source(path, "spec", "light_council", required=path == layout.specs[0]) for path in layout.specs),
        *(
            Source(path, "plan", "plan_council", verbatim=True)
            for path in (*layout.designs, *layout.design_notes)
        ),
        *(Source(path, "task", "plan_council") for path in layout.separate_tasks),
        *(Source(path, "plan", "acceptance_council", verbatim=True) for path in layout.others),
    ]


def archived_copy(files: Files, linked: str) -> str | None:
    """Where `openspec archive` moved a change: `archive/<date>-<name>` beside it."""
    archived = archived_folders(files.under(posixpath.join(posixpath.dirname(linked), "archive")))
    return max((folder for folder, original in archived.items() if original == linked), default=None)


def archived_folders(paths: Iterable[str]) -> dict[str, str]:
    """The archived folders that those files are in, each with the name that it had before."""
    return {match[0]: match[1] + match[2] for match in map(_ARCHIVED.match, paths) if match}


def _tool(linked: str, names: set[str]) -> Tool:
    """By where the folder is, and failing that by the files that it has."""
    fitting = [tool for tool, pattern in _SPECS.items() if any(map(pattern.fullmatch, names))]
    for tool in fitting:
        if re.search(_HOMES[tool], f"/{linked.lower()}"):
            return tool
    has_plan = not names.isdisjoint((*_TASK_LISTS, *_DESIGNS))
    return fitting[0] if len(fitting) == 1 and has_plan else "markdown"


def _may_be_read(path: str) -> bool:
    """A name with no suffix may be a folder."""
    return posixpath.splitext(path.lower())[1] in ("", *MARKDOWN, *_DATA)


def _holds_more_tasks(name: str, *, loosely: bool) -> bool:
    named = _MORE_TASKS.fullmatch(name) or (loosely and _MAYBE_TASKS.fullmatch(name))
    return bool(named) and not _NEVER_TASKS.search(name)


def _absent(files: Files, linked: str, *, exists: bool) -> HarnessError:
    if exists:
        return HarnessError("There is no Markdown spec here", "Give the folder or file of one spec.", linked)
    if archived := archived_copy(files, linked):
        remedy = f"To follow it, run `harnessctl epic link {archived}`."
        return HarnessError(f"The linked change was archived to {archived}", remedy, linked)
    remedy = "Restore it, or link the folder that it moved to. Under --head it must be committed."
    return HarnessError("The linked spec is missing", remedy, linked)
