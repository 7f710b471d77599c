"""Whether the change meets each acceptance criterion."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from harnessctl.dossier.fencing import fence
from harnessctl.dossier.model import Dossier
from harnessctl.records.findings import CriterionResult, Finding
from harnessctl.records.text import one_line
from harnessctl.reviewers.prompting import Reply, ReportedCriterion, prompt

if TYPE_CHECKING:
    from harnessctl.dossier.plan import Criterion
    from harnessctl.reviewers.hearing import Hearing


def criteria_task(dossier: Dossier) -> str:
    if not (dossier.plan and dossier.plan.criteria):
        return ""
    listing = "\n".join(
        f"{criterion.id}: {one_line(criterion.text, 300)}" for criterion in dossier.plan.criteria
    )
    return f"\n\n{prompt('criteria')}\n\n{fence('criteria', dossier.masker.mask(listing))}"


def judge_criteria(
    hearing: "Hearing", replies: Sequence[Reply]
) -> tuple[list[CriterionResult], list[Finding]]:
    """Each criterion's result, and a finding for each one that is unmet."""
    reports = defaultdict(list)
    for reply in replies:
        for report in reply.criteria:
            reports[report.id.strip().casefold()].append(report)
    results, findings = [], []
    for criterion in hearing.dossier.plan.criteria if hearing.dossier.plan else ():
        said = reports[criterion.id.casefold()]
        results.append(_result(hearing, criterion, said))
        if unmet := [report for report in said if report.status == "unmet"]:
            findings.append(_unmet(hearing, criterion, unmet[0]))
    return results, findings


def _result(hearing: "Hearing", criterion: "Criterion", reports: list[ReportedCriterion]) -> CriterionResult:
    from harnessctl.dossier.path_kinds import is_test

    result = CriterionResult(id=criterion.id, text=criterion.text, status="unanswered")
    if any(report.status == "unverifiable" for report in reports):
        result.status = "unverifiable"
    plan_paths = hearing.dossier.plan.paths if hearing.dossier.plan else frozenset()
    for report in reports:
        anchor = hearing.quotes.find(report.path, report.quote) if report.status == "met" else None
        # The spec saying so is no evidence that the code does so.
        if anchor and anchor.side == "head" and anchor.path not in plan_paths:
            (result.tests if is_test(anchor.path) else result.code).append(f"{anchor.path}:{anchor.line}")
            result.status = "met"
    if any(report.status == "unmet" for report in reports):
        result.status = "unmet"
    return result


def _unmet(hearing: "Hearing", criterion: "Criterion", report: ReportedCriterion) -> Finding:
    anchor = hearing.quotes.find(report.path, report.quote)
    at_fault = anchor and anchor.path != criterion.path and f"See {anchor.path}: {anchor.quote.strip()}"
    return Finding(
        severity="high",
        title=f"Acceptance criterion {criterion.id} is not met",
        path=criterion.path,
        quote=criterion.quote or criterion.text,
        explanation=f"The change does not deliver: {criterion.text}\n{at_fault or ''}".strip(),
        recommendation="Implement and test it.",
        criterion=criterion.id,
    )
