"""One seat goes through the spec item by item: for the task that delivers each, and later for the code."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from harnessctl.dossier.fencing import fence
from harnessctl.dossier.model import Dossier
from harnessctl.records.findings import CriterionResult, Finding
from harnessctl.records.text import one_line
from harnessctl.records.votes import Vote
from harnessctl.reviewers.prompting import Reply, ReportedCriterion, prompt

if TYPE_CHECKING:
    from harnessctl.reviewers.context import ReviewContext
    from harnessctl.specs.plan import Criterion, Requirement


def criteria_task(dossier: Dossier) -> str:
    blocks = []
    if items := _items(dossier):
        kind = "criteria" if dossier.council.judges_change else "requirements"
        listing = "\n".join(f"{item.id}: {' '.join(item.text.split())}" for item in items)
        blocks += [prompt(kind), fence(kind, dossier.masker.mask(listing))]
    if dossier.follow_ups:
        listing = "\n".join(
            f"- {one.title}: {' '.join(one.explanation.split())}" for one in dossier.follow_ups
        )
        blocks += [prompt("follow-ups"), fence("follow-ups", listing)]
    return "".join(f"\n\n{block}" for block in blocks)


def with_criteria(vote: Vote, context: "ReviewContext", replies: Sequence[Reply]) -> Vote:
    """The vote with a finding for each item that is unmet and, for a change, each criterion's result."""
    reports = defaultdict(list)
    for reply in replies:
        for report in reply.criteria:
            reports[report.id.strip().casefold()].append(report)
    said = [(item, reports[item.id.casefold()]) for item in _items(context.dossier)]
    unmet = (next((one for one in own if one.status == "unmet"), None) for _, own in said)
    findings = [
        _unmet(context, item, report) for (item, _), report in zip(said, unmet, strict=True) if report
    ]
    vote = vote.model_copy(update={"findings": [*vote.findings, *findings]})
    if context.dossier.council.judges_change:
        vote.criteria = [_result(context, item, own) for item, own in said]
    elif vote.answered and (skipped := [item.id for item, own in said if not own]):
        notice = f"{vote.role} did not say which task delivers {one_line(', '.join(skipped), 300)}."
        vote.notices = [*vote.notices, notice]
    return vote


def _items(dossier: Dossier) -> Sequence["Criterion | Requirement"]:
    if not (plan := dossier.plan):
        return ()
    if dossier.council.judges_change:
        return plan.criteria
    if not plan.tasks:
        return ()
    headings = {requirement.parent for requirement in plan.requirements}
    requirements = {one.id: one for one in plan.requirements if one.id not in headings}
    return list(requirements.values()) or plan.criteria


def _result(
    context: "ReviewContext", criterion: "Criterion | Requirement", reports: list[ReportedCriterion]
) -> CriterionResult:
    from harnessctl.changes.path_kinds import is_test

    result = CriterionResult(id=criterion.id, text=criterion.text, status="unanswered")
    if any(report.status == "unverifiable" for report in reports):
        result.status = "unverifiable"
    plan_paths = context.dossier.plan.paths if context.dossier.plan else frozenset()
    for report in reports:
        anchor = context.quotes.find(report.path, report.quote) if report.status == "met" else None
        # The spec saying so is no evidence that the code does so.
        if anchor and anchor.side == "head" and anchor.path not in plan_paths:
            (result.tests if is_test(anchor.path) else result.code).append(f"{anchor.path}:{anchor.line}")
            result.status = "met"
    if any(report.status == "unmet" for report in reports):
        result.status = "unmet"
    return result


def _unmet(context: "ReviewContext", item: "Criterion | Requirement", report: ReportedCriterion) -> Finding:
    """A gap in a plan is weighed like any other, since the criterion is still owed at acceptance."""
    anchor = context.quotes.find(report.path, report.quote)
    at_fault = f"See {anchor.path}: {anchor.quote.strip()}" if anchor and anchor.path != item.path else ""
    is_built = context.dossier.council.judges_change
    return Finding(
        severity="high",
        title=f"Acceptance criterion {item.id} is not met" if is_built else f"No task delivers {item.id}",
        path=item.path,
        quote=item.quote or item.text,
        explanation="\n".join(filter(None, [report.explanation, f"The spec asks: {item.text}", at_fault])),
        recommendation="Implement and test it." if is_built else "Add a task that delivers it.",
        criterion=item.id if is_built else None,
    )
