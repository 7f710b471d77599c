"""Checks that the plan answers the spec."""

from collections.abc import Iterator

from harnessctl.dossier.model import Dossier
from harnessctl.records.findings import Finding, Severity
from harnessctl.reviewers.checks.reporting import finding, on_plan
from harnessctl.specs.coverage import covering_tasks
from harnessctl.specs.identifiers import family, id_key, whole_of
from harnessctl.specs.plan import Plan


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
    """A task may deliver what it does not cite, so only the loss of every task that did is a defect."""
    covering = covering_tasks(plan, plan.requirements)
    cited = {family(each.id) for each in plan.requirements if covering[id_key(each.id)]}
    undivided = _undivided(plan)
    for requirement in plan.requirements:
        tasks, kind = covering[id_key(requirement.id)], family(requirement.id)
        # The other tools ask for links to stories and numbered requirements, and to nothing smaller.
        expects_link = not plan.linked or kind in ("us", "", "ac")
        if not dossier.council.judges_change:
            if not tasks and kind in cited and expects_link and id_key(requirement.id) in undivided:
                yield finding(
                    "low",
                    f"No task cites {requirement.id}",
                    requirement,
                    "The plan ties other requirements to tasks, but not this one.",
                    f"Cite {requirement.id} in the task that meets it, or add such a task.",
                )
        elif expects_link and not requirement.parent and {task.status for task in tasks} == {"cancelled"}:
            yield finding(
                "high",
                f"Every task for {requirement.id} is cancelled",
                requirement,
                "The spec still asks for it, and the plan says that it was not built.",
                f"Restore the task, or cite {requirement.id} in the one that took its place.",
            )


def _undivided(plan: Plan) -> set[str]:
    """Requirements whose parts have no ids, so that FR-1.2 can only mean FR-1."""
    parents = {id_key(requirement.parent) for requirement in plan.requirements if requirement.parent}
    return {id_key(requirement.id) for requirement in plan.requirements} - parents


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
