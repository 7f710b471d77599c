"""Which tasks the text ties to each requirement."""

from collections import defaultdict
from collections.abc import Sequence

from harnessctl.specs.identifiers import id_key, unlabelled, whole_of
from harnessctl.specs.plan import Plan, PlanTask, Requirement


def covering_tasks(plan: Plan, requirements: Sequence[Requirement]) -> dict[str, list[PlanTask]]:
    """By `id_key`: the tasks that cite or copy a requirement, a part of it, or what it is a part of."""
    keys = {id_key(requirement.id) for requirement in requirements}
    wordings = {wording(requirement.text): id_key(requirement.id) for requirement in requirements}
    direct: dict[str, set[int]] = defaultdict(set)
    for index, task in enumerate(plan.tasks):
        for link in task.requirements:
            key = id_key(link.id)
            direct[key if key in keys else id_key(whole_of(link.id) or "")].add(index)
        for text in task.criteria or ():
            direct[wordings.get(wording(text), "")].add(index)
    tied = {key: set(direct[key]) for key in keys}
    for requirement in requirements:
        part, whole = id_key(requirement.id), id_key(requirement.parent or "")
        if whole in keys:
            tied[part] |= direct[whole]
            tied[whole] |= direct[part]
    return {key: [plan.tasks[index] for index in sorted(indexes)] for key, indexes in tied.items()}


def wording(text: str) -> str:
    return unlabelled(text).replace("`", "").casefold().rstrip(".。")
