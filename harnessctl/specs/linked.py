"""Reads a spec-kit, OpenSpec or Kiro folder, a BMAD story or a plain Markdown spec, in place."""

import posixpath
from collections.abc import Callable, Sequence

from harnessctl.specs.criteria import possible_criteria
from harnessctl.specs.language import is_filled_in_later, is_template_guidance
from harnessctl.specs.linked_sources import MARKDOWN, Layout, Tool, layout_of
from harnessctl.specs.linked_tasks import joined_tasks
from harnessctl.specs.markdown import Block, Outline
from harnessctl.specs.markers import markers_in
from harnessctl.specs.plan import Lack, Plan
from harnessctl.specs.requirements import (
    Demands,
    criteria_beside,
    labelled_demands,
    named_demands,
    numbered_demands,
    story_demands,
    with_bare_requirements,
)
from harnessctl.specs.sources import source_text, spec_text
from harnessctl.specs.task_places import open_checklists, opens_tasks, tasks_in, without_tasks
from harnessctl.workspace.epics import Epic
from harnessctl.workspace.root import Workspace

Reader = Callable[[Sequence[Outline]], Demands]
# The first of a tool's readers to find a requirement is the one that fits.
_READERS: dict[Tool, Sequence[Reader]] = {
    "spec-kit": (labelled_demands, numbered_demands, named_demands),
    "openspec": (named_demands, labelled_demands),
    "kiro": (numbered_demands, labelled_demands, named_demands),
    "markdown": (story_demands, named_demands, labelled_demands, numbered_demands),
}


def read(workspace: Workspace, epic: Epic) -> Plan:
    files = workspace.files
    layout = layout_of(files, epic.linked or "")
    spec_text(files, layout.specs[0])
    more = [path for path in (*layout.design_notes, *layout.others) if path.lower().endswith(MARKDOWN)]
    specs, designs, notes = (
        [_authored(Outline(path, source_text(files, path))) for path in paths]
        for paths in (layout.specs, layout.designs, [path for path in more if not layout.is_copy(path)])
    )
    lists = [Outline(path, source_text(files, path)) for path in layout.task_lists]
    documents = [each for each in (*specs, *designs, *notes) if each.path not in layout.task_lists]
    listings = tasks_in(layout, lists, documents)
    stated = [without_tasks(spec, listings) for spec in specs]
    demands, reader = _demands(layout.tool, stated)
    criteria = with_bare_requirements(demands)
    if reader in (named_demands, numbered_demands):
        criteria += criteria_beside(demands, stated)
    joined = joined_tasks(listings, epic.linked or "", demands, reader is named_demands)
    return Plan(
        epic_id=epic.id,
        title=epic.title,
        format=layout.tool,
        linked=True,
        spec_paths=layout.specs,
        paths=frozenset(layout.paths),
        requirements=tuple(demands.requirements),
        other_ids=frozenset(demands.other_ids),
        criteria=tuple(criteria),
        possible_criteria=None if criteria else next(filter(None, map(possible_criteria, specs)), None),
        markers=tuple(
            marker
            for outline in (*specs, *designs)
            for marker in markers_in(outline.keeping(_is_meant_to_be_settled))
        ),
        tasks=tuple(joined.tasks),
        lacks_tasks=None if joined.tasks else _lack_of_tasks(layout, lists),
        checklists=tuple(each for outline in documents for each in open_checklists(outline, listings)),
        task_links=tuple(joined.mentioned),
        waves=tuple(joined.waves),
    )


def _lack_of_tasks(layout: Layout, lists: Sequence[Outline]) -> Lack | None:
    if lists:
        state = "lists no task" if any(line.strip() for line in lists[0].lines) else "is empty"
        return Lack(path=lists[0].path, cause=f"{posixpath.basename(lists[0].path)} {state}")
    if layout.tool == "markdown":
        return None
    return Lack(path=layout.specs[0], cause="The folder has no tasks.md")


def _demands(tool: Tool, specs: Sequence[Outline]) -> tuple[Demands, Reader]:
    for reader in _READERS[tool]:
        if (demands := reader(specs)).requirements or demands.is_excerpt:
            return demands, reader
    return labelled_demands(specs), labelled_demands


def _is_meant_to_be_settled(block: Block) -> bool:
    """A heading `TODO` opens a list of tasks."""
    is_about_markers = block.box and "[needs clarification]" in block.text.lower()
    is_for_later = any(is_filled_in_later(heading.text) for heading in block.headings())
    return not (opens_tasks(block) or is_about_markers or is_for_later)


def _authored(outline: Outline) -> Outline:
    """Without the instructions and review checklists that a tool's template leaves behind."""
    guidance = {each for each in outline.blocks if each.kind == "heading" and is_template_guidance(each.text)}
    return outline.keeping(lambda block: guidance.isdisjoint((block, *block.headings())))
