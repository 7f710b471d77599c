"""Reads a spec-kit, OpenSpec or Kiro folder, or a plain Markdown spec, in place."""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from harnessctl.dossier.plan import Checklist, Lack, Plan
from harnessctl.dossier.specs.criteria import possible_criteria
from harnessctl.dossier.specs.language import is_template_guidance, names_tasks
from harnessctl.dossier.specs.linked_sources import Layout, Tool, layout_of
from harnessctl.dossier.specs.linked_tasks import Listings, joined_tasks
from harnessctl.dossier.specs.markdown import Block, Outline
from harnessctl.dossier.specs.markers import markers_in
from harnessctl.dossier.specs.requirements import (
    Demands,
    labelled_demands,
    named_demands,
    numbered_demands,
    with_bare_requirements,
)
from harnessctl.dossier.specs.sources import source_text, spec_text
from harnessctl.dossier.specs.task_list import Entry, entries_in, open_boxes_beside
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
    lists = [_task_list(Outline(path, source_text(files, path))) for path in layout.task_lists]
    if lists:
        more = [spec for spec in specs if spec.path in layout.specs_with_tasks]
        listings = {**_listings(lists), **_only_tracked(_by_section(more))}
    else:
        listings = dict(_sections_with_tasks(layout.tool, (*specs, *designs)))
    demands, by_name = _demands(layout.tool, [_without_tasks(spec, listings) for spec in specs])
    criteria = with_bare_requirements(demands)
    joined = joined_tasks(listings, epic.linked or "", demands.requirements, by_name)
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
        tasks=tuple(joined.tasks),
        lacks_tasks=None if joined.tasks else _lack_of_tasks(layout, lists),
        checklists=tuple(
            checklist
            for outline in lists
            for checklist in _open_checklists(outline, listings.get(outline, ()))
        ),
        task_links=tuple(joined.mentioned),
        waves=tuple(joined.waves),
    )


def _listings(lists: Sequence[Outline]) -> Listings:
    """Beside the main list, a file that gives nothing a status only talks about the tasks."""
    found = {outline: entries_in(outline) for outline in lists}
    return {
        outline: entries for outline, entries in found.items() if outline is lists[0] or _tracked(entries)
    }


def _sections_with_tasks(tool: Tool, outlines: Sequence[Outline]) -> Listings:
    """The numbered steps of a tool's design must not stand in for its task list."""
    found = _by_section(outlines)
    if (tracked := _only_tracked(found)) or tool != "markdown":
        return tracked
    return next(({sections: entries} for sections, entries in found.items() if entries), {})


def _by_section(outlines: Sequence[Outline]) -> Listings:
    return {sections: entries_in(sections) for sections in map(_task_sections, outlines)}


def _only_tracked(listings: Listings) -> Listings:
    return {outline: entries for outline, entries in listings.items() if _tracked(entries)}


def _tracked(entries: Sequence[Entry]) -> bool:
    return any(entry.status != "unknown" for entry in entries)


def _lack_of_tasks(layout: Layout, lists: Sequence[Outline]) -> Lack | None:
    if lists:
        state = "lists no task" if any(line.strip() for line in lists[0].lines) else "is empty"
        return Lack(path=lists[0].path, cause=f"{posixpath.basename(lists[0].path)} {state}")
    if layout.tool == "markdown":
        return None
    return Lack(path=layout.specs[0], cause="The folder has no tasks.md")


def _open_checklists(outline: Outline, entries: Sequence[Entry]) -> Iterator[Checklist]:
    for section, group in groupby(open_boxes_beside(entries, outline), lambda box: box.section):
        boxes = list(group)
        yield Checklist(
            heading=section.text if section else "",
            unticked=tuple(" ".join(box.text.split()) for box in boxes),
            path=outline.path,
            line=boxes[0].line,
            quote=outline.quote(boxes[0].line),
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


def _without_tasks(spec: Outline, listings: Listings) -> Outline:
    """In a spec that lists its own tasks, `- [ ] 1.1 text` would pass for a numbered requirement."""
    lines = {entry.blocks[0].line for each in listings if each.path == spec.path for entry in listings[each]}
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
