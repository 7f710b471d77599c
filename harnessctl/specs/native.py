"""Reads an epic kept in `.harness/`."""

from harnessctl.specs.criteria import criteria_in, possible_criteria
from harnessctl.specs.identifiers import files_named, mentions, requirements_in
from harnessctl.specs.json_places import JsonPlaces
from harnessctl.specs.markdown import Outline
from harnessctl.specs.markers import markers_in
from harnessctl.specs.native_coverage import read_coverage, read_scope
from harnessctl.specs.native_sources import Layout
from harnessctl.specs.plan import Lack, Link, Marker, Plan, PlanReceipt, PlanTask
from harnessctl.specs.sources import source_text, spec_text
from harnessctl.workspace.epics import Epic
from harnessctl.workspace.receipts import Receipt, load_receipts
from harnessctl.workspace.root import Workspace
from harnessctl.workspace.tasks import Task, load_tasks

_PROSE_FIELDS = ("description", "requirements", "requirement_ids", "spec_refs", "covers")
_BLANKS = ("TBD", "TODO", "FIXME")


def read(workspace: Workspace, epic: Epic) -> Plan:
    files, layout = workspace.files, Layout(workspace, epic.id)
    spec = Outline(layout.spec, spec_text(files, layout.spec))
    draft, impact, bridge = (
        Outline(path, source_text(files, path)) for path in (layout.draft, layout.impact, layout.bridge)
    )
    criteria = criteria_in([spec])
    tasks = [_task(task, JsonPlaces(files, path)) for path, task in load_tasks(workspace, epic.id)]
    receipts = load_receipts(workspace, epic.id)
    risks, mapped_tasks = read_coverage(files, layout)
    in_epic = JsonPlaces(files, layout.epic)
    present = {path for path in vars(layout).values() if files.read(path) is not None}
    return Plan(
        epic_id=epic.id,
        title=epic.title,
        format="harness",
        spec_paths=(layout.spec,),
        paths=frozenset({*present, *(task.path for task in tasks), *(path for path, _ in receipts)}),
        requirements=tuple(requirements_in(spec)),
        other_ids=frozenset(
            identifier
            for notes in (spec, draft)
            for block in notes.blocks
            for identifier, _ in mentions(block.text)
        ),
        criteria=tuple(criteria),
        possible_criteria=None if criteria else possible_criteria(spec),
        markers=(*markers_in(spec), *markers_in(bridge), *_task_markers(tasks)),
        tasks=tuple(tasks),
        lacks_tasks=None if tasks else Lack(path=layout.epic, cause="The epic has no task files"),
        task_links=(*(Link(id=task, **in_epic.at(task)) for task in epic.tasks), *mapped_tasks),
        receipts=_latest(workspace, receipts),
        keeps_receipts=True,
        coverage=tuple(risks),
        scope=read_scope(files, layout),
        impact=tuple(
            Link(id=path, **impact.at(block.line))
            for block in impact.blocks
            for path in files_named([block.text])
        ),
    )


def _task(task: Task, places: JsonPlaces) -> PlanTask:
    fields = task.model_dump()
    criteria = _strings(task.acceptance_criteria)
    prose = [task.title, *criteria, *_strings([fields.get(name) for name in _PROSE_FIELDS])]
    return PlanTask(
        id=task.id,
        title=task.title,
        status=task.status,
        dependencies=tuple(Link(id=other, **places.at(other, last=True)) for other in task.dependencies),
        requirements=tuple(
            Link(id=identifier, path=places.path, line=places.at(text)["line"], quote=words)
            for text in prose
            for identifier, words in mentions(text)
        ),
        criteria=tuple(criteria),
        optional=fields.get("optional") is True,
        files=tuple(dict.fromkeys([*_strings(fields.get("files")), *files_named(prose)])),
        **places.at(task.title or task.id),
    )


def _strings(value: object) -> list[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for item in value for text in _strings(item)]
    return [value] if isinstance(value, str) and value.strip() else []


def _task_markers(tasks: list[PlanTask]) -> list[Marker]:
    """Only a field that is nothing but a marker: a task may well be about removing one."""
    return [
        Marker(word=word, path=task.path, line=task.line, quote=text.strip())
        for task in tasks
        for text in (task.title, *(task.criteria or ()))
        if (word := text.strip(" .[]").upper()) in _BLANKS
    ]


def _latest(workspace: Workspace, receipts: list[tuple[str, Receipt]]) -> tuple[PlanReceipt, ...]:
    latest = {
        receipt.task_id: PlanReceipt(
            task_id=receipt.task_id,
            passed=receipt.passed,
            commands=" && ".join(map(str, receipt.smoke.commands if receipt.smoke else ())),
            timestamp=receipt.timestamp,
            content_digest=receipt.content_digest,
            changed_blobs=receipt.changed_blobs,
            untracked_blobs=receipt.untracked_blobs,
            **JsonPlaces(workspace.files, path).at(receipt.task_id),
        )
        for path, receipt in sorted(receipts, key=lambda pair: (pair[1].timestamp, "/receipts/" in pair[0]))
    }
    return tuple(sorted(latest.values(), key=lambda receipt: receipt.path))
