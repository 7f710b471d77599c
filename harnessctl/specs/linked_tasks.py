"""One list of tasks from all the files of a linked spec that hold some."""

import posixpath
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from harnessctl.specs.citations import cited_by
from harnessctl.specs.identifiers import files_named, id_key
from harnessctl.specs.markdown import Outline
from harnessctl.specs.ordering import Ordering
from harnessctl.specs.plan import Link, PlanTask
from harnessctl.specs.requirements import Demands
from harnessctl.specs.task_list import Entry

Listings = Mapping[Outline, Sequence[Entry]]


@dataclass
class JoinedTasks:
    tasks: list[PlanTask] = field(default_factory=list)
    mentioned: list[Link] = field(default_factory=list)
    waves: list[tuple[Link, ...]] = field(default_factory=list)


def joined_tasks(listings: Listings, folder: str, demands: Demands, by_name: bool) -> JoinedTasks:
    """An id that an earlier file has used becomes `tasks-2:T001`. In its own file, T001 still means it."""
    firsts: dict[str, tuple[Outline, Entry]] = {}
    for outline, entries in listings.items():
        for entry in entries:
            firsts.setdefault(id_key(entry.id), (outline, entry))
    joined = JoinedTasks()
    needs: dict[str, list[Link]] = defaultdict(list)
    for outline, entries in listings.items():
        stem = posixpath.splitext(outline.path.removeprefix(f"{folder}/"))[0]
        own = {entry.id: id_key(entry.id) for entry in entries}
        names = {name: f"{stem}:{name}" for name, key in own.items() if firsts[key][0] is not outline}
        keys = set(own.values())
        # In the order of the files, since a range such as T001-T005 goes by position.
        visible = [
            entry
            for other, listed in listings.items()
            for entry in listed
            if other is outline or (id_key(entry.id) not in keys and firsts[id_key(entry.id)][1] is entry)
        ]
        ordering = Ordering(outline, visible)
        for name, links in ordering.needs.items():
            needs[names.get(name, name)] += _renamed(links, names)
        joined.mentioned += _renamed(ordering.mentioned, names)
        if joined.waves and ordering.waves:
            # An empty wave, so that one file's first does not wait for another's last.
            joined.waves.append(())
        joined.waves += [_renamed(wave, names) for wave in ordering.waves]
        cited = cited_by(entries, outline, demands, by_name)
        joined.tasks += [_task(entry, outline, names, cited[entry]) for entry in entries]
    joined.tasks = [replace(task, dependencies=tuple(needs[task.id])) for task in joined.tasks]
    return joined


def _renamed(links: Sequence[Link], names: Mapping[str, str]) -> tuple[Link, ...]:
    return tuple(replace(link, id=names[link.id]) if link.id in names else link for link in links)


def _task(entry: Entry, outline: Outline, names: Mapping[str, str], cited: list[Link]) -> PlanTask:
    return PlanTask(
        id=names.get(entry.id, entry.id),
        title=" ".join(entry.title.split()),
        status=entry.status,
        requirements=tuple(cited),
        parent=names.get(entry.parent.id, entry.parent.id) if entry.parent else None,
        optional=entry.optional,
        files=files_named(block.text for block in entry.blocks if block.kind != "code"),
        **outline.at(entry.blocks[0].line),
    )
