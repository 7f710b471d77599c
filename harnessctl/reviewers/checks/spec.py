"""Checks on the spec's own text."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from harnessctl.dossier.model import Dossier
from harnessctl.records.findings import Finding, Severity
from harnessctl.reviewers.checks.reporting import finding, on_plan
from harnessctl.specs.identifiers import id_key
from harnessctl.specs.plan import Place, Plan, PlanTask, Requirement


@on_plan
def no_criteria(plan: Plan, dossier: Dossier) -> Iterator[Finding]:
    if plan.criteria:
        return
    remedy = "List what must be true when the work is done under a heading `Acceptance Criteria`."
    if plan.possible_criteria:
        yield finding(
            "low",
            "No acceptance criteria were recognised",
            plan.possible_criteria,
            "They may be in this section, but its heading is not one that harnessctl knows.",
            remedy,
        )
    else:
        yield finding(
            "high",
            "The spec has no acceptance criteria",
            Place(path=plan.spec_paths[0], line=1),
            "Without them nobody can tell whether the work is done.",
            remedy,
        )


@on_plan
def unresolved_markers(plan: Plan, dossier: Dossier) -> Iterator[Finding]:
    shown = {document.path for document in dossier.documents}
    for marker in plan.markers:
        if marker.path in shown:
            yield finding(
                "medium" if marker.certain else "low",
                f"Unresolved {marker.word} marker",
                marker,
                "The text says that this point is not decided yet.",
                "Decide it and remove the marker. If the word is meant literally, put it in backticks.",
            )


@on_plan
def duplicate_ids(plan: Plan, dossier: Dossier) -> Iterator[Finding]:
    # The other tools do not ask for unique numbers, and shipped plans repeat them.
    severity: Severity = "low" if plan.linked else "high"
    yield from _repeats("Requirement", plan.requirements, severity)
    if dossier.council.type != "light_council":
        # A plain number that starts again is only a position in another list.
        named = [task for task in plan.tasks if not (task.typed_id.isdigit() or "/" in task.id)]
        yield from _repeats("Task", [replace(task, id=task.typed_id) for task in named], severity)


def _repeats(noun: str, items: Sequence[Requirement | PlanTask], severity: Severity) -> Iterator[Finding]:
    firsts: dict[str, Place] = {}
    for item in items:
        first = firsts.setdefault(id_key(item.id), item)
        if first is not item:
            yield finding(
                severity,
                f"{noun} id {item.id} is used twice",
                item,
                f"{first.path} already gives this id to “{first.quote}”, so a reference to it is ambiguous.",
                "Give one of them a new id, and update what refers to it.",
            )
