"""Checks that the plan answers the spec."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from harnessctl.dossier.model import Dossier
from harnessctl.dossier.plan import Plan
from harnessctl.dossier.specs.coverage import wording
from harnessctl.dossier.specs.identifiers import family, id_key, whole_of
from harnessctl.records.findings import Finding, Severity
from harnessctl.reviewers.checks.reporting import finding, on_plan


@on_plan
def unknown_requirements(plan: Plan, dossier: Dossier) -> Iterator[Finding]:
    defined = [*(requirement.id for requirement in plan.requirements), *plan.other_ids]
    known = {id_key(identifier) for identifier in (*defined, *(item.id for item in plan.criteria))}
    known |= {id_key(whole_of(identifier) or "") for identifier in defined if plan.linked}
    families = {family(identifier) for identifier in defined}
    undivided = _undivided(plan)
    for task in plan.tasks:
        for link in task.requirements:
            if id_key(link.id) not in known and id_key(whole_of(link.id) or "") not in undivided:
                yield finding(
                    # An id unlike any in the spec may belong to a tracker or to another document.
                    "high" if plan.linked or family(link.id) in families else "low",
                    f"Task {task.id} cites {link.id}, which is not in the spec",
                    link,
                    "The task is tied to a requirement that nobody can read.",
                    "Correct the id, or add the requirement to the spec.",
                )


@on_plan
def uncovered_requirements(plan: Plan, dossier: Dossier) -> Iterator[Finding]:
    """A missing link proves a gap only where linking is the plan's habit."""
    built = dossier.council.judges_change
    if built:
        plan = replace(plan, tasks=tuple(task for task in plan.tasks if task.status != "cancelled"))
    cited = _cited(plan)
    wordings = {wording(requirement.text): id_key(requirement.id) for requirement in plan.requirements}
    copies = [[wordings.get(wording(text)) for text in task.criteria or ()] for task in plan.tasks]
    copied = {key for keys in copies for key in keys if key}
    only_copies = all(keys and all(keys) for keys in copies)
    undivided = _undivided(plan)
    leaves = [requirement for requirement in plan.requirements if id_key(requirement.id) in undivided]
    total = Counter(family(leaf.id) for leaf in leaves)
    by_id = Counter(family(leaf.id) for leaf in leaves if id_key(leaf.id) in cited)
    by_text = Counter(family(leaf.id) for leaf in leaves if id_key(leaf.id) in copied)
    provable = _provable_gaps(plan, cited) if plan.linked else undivided
    for leaf in leaves:
        key, kind = id_key(leaf.id), family(leaf.id)
        copied_throughout = only_copies and by_text[kind] > 0
        habitual = by_id[kind] * 2 >= total[kind] or copied_throughout
        proven = habitual and key in provable
        suspected = not built and (habitual or (by_id[kind] and not plan.linked))
        if key not in cited and key not in copied and (proven or suspected):
            yield finding(
                # Acceptance has no revise word, so only high holds up what the plan council would.
                "low" if not proven else "high" if built else "medium",
                f"No task covers {leaf.id}",
                leaf,
                "The plan ties other requirements to tasks, but not this one.",
                f"Cite {leaf.id} in the task that meets it, or add such a task.",
            )


def _provable_gaps(plan: Plan, cited: set[str]) -> set[str]:
    """The other tools ask for links to stories and numbered requirements, and not to every part of one."""
    touched = {each.parent for each in plan.requirements if id_key(each.id) in cited}
    return {
        id_key(each.id)
        for each in plan.requirements
        if family(each.id) in ("us", "") and (each.parent is None or each.parent not in touched)
    }


def _undivided(plan: Plan) -> set[str]:
    """Requirements whose parts have no ids, so that FR-1.2 can only mean FR-1."""
    parents = {id_key(requirement.parent) for requirement in plan.requirements if requirement.parent}
    return {id_key(requirement.id) for requirement in plan.requirements} - parents


def _cited(plan: Plan) -> set[str]:
    """Citing a requirement cites its parts. A parent comes before its parts in the spec."""
    ids = [link.id for task in plan.tasks for link in task.requirements]
    cited = set(map(id_key, ids)) | ({id_key(whole_of(name) or "") for name in ids} & _undivided(plan))
    for requirement in plan.requirements:
        if requirement.parent and id_key(requirement.parent) in cited:
            cited.add(id_key(requirement.id))
    return cited


@on_plan
def unmapped_risks(plan: Plan, dossier: Dossier) -> Iterator[Finding]:
    for risk in plan.coverage:
        if risk.handling in ("none", "mitigated"):
            severity: Severity = (
                "low" if risk.handling == "mitigated" else "high" if risk.severe else "medium"
            )
            yield finding(
                severity,
                f"No task deals with risk {risk.id}",
                risk,
                risk.text or "The risk is open, and nothing in the plan would settle it.",
                "Map it to a task in the coverage matrix, give it a mitigation, or resolve it.",
            )


@on_plan
def tasks_without_criteria(plan: Plan, dossier: Dossier) -> Iterator[Finding]:
    parents = {task.parent for task in plan.tasks}
    for task in plan.tasks:
        if task.criteria == () and task.id not in parents:
            yield finding(
                "low" if task.requirements else "medium",
                f"Task {task.id} has no acceptance criteria",
                task,
                "Nothing says when this task is done.",
                "Add at least one checkable statement to its `acceptance_criteria`.",
            )
