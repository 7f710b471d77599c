"""Reads a spec-kit, OpenSpec or Kiro folder, or a plain Markdown spec, in place."""

from collections.abc import Callable, Sequence

from harnessctl.dossier.plan import Link, Plan, PlanTask
from harnessctl.dossier.specs.citations import cited_by
from harnessctl.dossier.specs.criteria import possible_criteria
from harnessctl.dossier.specs.identifiers import files_named
from harnessctl.dossier.specs.language import is_template_guidance, names_tasks
from harnessctl.dossier.specs.linked_sources import Tool, layout_of
from harnessctl.dossier.specs.markdown import Block, Outline
from harnessctl.dossier.specs.markers import markers_in
from harnessctl.dossier.specs.ordering import Ordering
from harnessctl.dossier.specs.requirements import (
    Demands,
    labelled_demands,
    named_demands,
    numbered_demands,
    with_bare_requirements,
)
from harnessctl.dossier.specs.sources import source_text, spec_text
from harnessctl.dossier.specs.task_list import Entry, entries_in
from harnessctl.records.errors import HarnessError
from harnessctl.workspace.epics import Epic
from harnessctl.workspace.root import Workspace

# The first of a tool's readers to find a requirement is the one that fits.
_READERS: dict[Tool, Sequence[Callable[[Sequence[Outline]], Demands]]] = {
    "spec-kit": (labelled_demands, numbered_demands, named_demands),
    "openspec": (named_demands, labelled_demands),
    "kiro": (numbered_demands, labelled_demands, named_demands),
    "markdown": (named_demands, labelled_demands, numbered_demands),
}


def read(workspace: Workspace, epic: Epic) -> Plan:
    files = workspace.files
    layout = layout_of(files, epic.linked or "")
    spec_text(files, layout.specs[0])
    specs, designs = (
        [_authored(Outline(path, source_text(files, path))) for path in paths]
        for paths in (layout.specs, layout.designs)
    )
    if layout.task_list:
        lists = [_task_list(Outline(layout.task_list, source_text(files, layout.task_list)))]
    else:
        lists = [_task_sections(outline) for outline in (*specs, *designs)]
    listing, entries = next(((each, found) for each in lists if (found := entries_in(each))), (lists[0], []))
    demands, by_name = _demands(layout.tool, [_without_tasks(spec, listing, entries) for spec in specs])
    criteria = with_bare_requirements(demands)
    ordering = Ordering(listing, entries)
    cited = cited_by(entries, listing, demands.requirements, by_name)
    return Plan(
        epic_id=epic.id,
        title=epic.title,
        format=layout.tool,
        linked=True,
        spec_paths=layout.specs,
        paths=frozenset(layout.paths),
        requirements=tuple(demands.requirements),
        criteria=tuple(criteria),
        possible_criteria=None if criteria else next(filter(None, map(possible_criteria, specs)), None),
        markers=tuple(
            marker
            for outline in (*specs, *designs)
            # A heading `TODO` opens a list of tasks.
            for marker in markers_in(outline.keeping(lambda block: not _opens_tasks(block)))
        ),
        tasks=tuple(_task(entry, listing, ordering.needs[entry.id], cited[entry]) for entry in entries),
        task_list=layout.task_list or (None if layout.tool == "markdown" else layout.specs[0]),
        task_links=tuple(ordering.mentioned),
        waves=ordering.waves,
    )


def _demands(tool: Tool, specs: Sequence[Outline]) -> tuple[Demands, bool]:
    """With whether requirements go by name."""
    for reader in _READERS[tool]:
        if (demands := reader(specs)).requirements:
            return demands, reader is named_demands
    return labelled_demands(specs), False


def _task_list(outline: Outline) -> Outline:
    if outline.left_open:
        cause = f"The code fence or comment on line {outline.left_open} is never closed, so it hides tasks"
        raise HarnessError(cause, "Close it.", outline.path)
    return outline


def _without_tasks(spec: Outline, listing: Outline, entries: Sequence[Entry]) -> Outline:
    """In a spec that lists its own tasks, `- [ ] 1.1 text` would pass for a numbered requirement."""
    lines = {entry.blocks[0].line for entry in entries if listing.path == spec.path}
    return spec.keeping(lambda block: block.kind == "heading" or block.line not in lines)


def _task_sections(outline: Outline) -> Outline:
    """Outside a task list, only what stands under a heading such as `Tasks` can be a task."""
    sections = set(filter(_opens_tasks, outline.blocks))
    return outline.keeping(lambda block: not sections.isdisjoint(block.headings()))


def _opens_tasks(block: Block) -> bool:
    return block.kind == "heading" and names_tasks(block.text)


def _authored(outline: Outline) -> Outline:
    """Without the instructions and review checklists that a tool's template leaves behind."""
    guidance = {each for each in outline.blocks if each.kind == "heading" and is_template_guidance(each.text)}
    return outline.keeping(
        lambda block: (
            guidance.isdisjoint((block, *block.headings()))
            and not (block.box and "[needs clarification]" in block.text.lower())
        )
    )


def _task(entry: Entry, outline: Outline, needs: list[Link], cited: list[Link]) -> PlanTask:
    line = entry.blocks[0].line
    return PlanTask(
        id=entry.id,
        title=" ".join(entry.title.split()),
        status=entry.status,
        dependencies=tuple(needs),
        requirements=tuple(cited),
        parent=entry.parent.id if entry.parent else None,
        optional=entry.optional,
        files=files_named(block.text for block in entry.blocks if block.kind != "code"),
        path=outline.path,
        line=line,
        quote=outline.quote(line),
    )
