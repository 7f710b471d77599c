"""The deterministic checks. Only a provable defect is above low. See docs/reference/checks.md."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from harnessctl.dossier.anchoring import Quotes
from harnessctl.dossier.model import Dossier
from harnessctl.records.councils import CouncilType
from harnessctl.records.findings import Finding, rank
from harnessctl.reviewers.checks import (
    conflicts,
    coverage,
    dependencies,
    failing_tests,
    progress,
    scope,
    secrets,
    spec,
    syntax,
    weakened_tests,
)
from harnessctl.reviewers.excerpts import Excerpts
from harnessctl.specs.boxes import unticked


@dataclass(frozen=True)
class Check:
    id: str
    # In order of preference.
    seats: tuple[str, ...]
    councils: tuple[CouncilType, ...]
    function: Callable[[Dossier], Iterable[Finding]]


LIGHT: tuple[CouncilType, ...] = ("light_council",)
PLAN: tuple[CouncilType, ...] = ("plan_council",)
ACCEPTANCE: tuple[CouncilType, ...] = ("acceptance_council",)
RELEASE: tuple[CouncilType, ...] = ("release_council",)
SPEC = LIGHT + PLAN
CHANGE = ACCEPTANCE + RELEASE

NEEDS_ACCEPTANCE = Check("release-needs-acceptance", ("runtime-auditor",), RELEASE, progress.not_accepted)
FAILING_TEST = Check(
    "failing-test", ("test-reviewer", "runtime-auditor"), CHANGE, failing_tests.failing_tests
)

CHECKS = (
    Check("no-acceptance-criteria", ("requirement-analyst", "test-reviewer"), SPEC, spec.no_criteria),
    Check("unresolved-marker", ("challenger", "logic-reviewer"), SPEC, spec.unresolved_markers),
    Check(
        "duplicate-id", ("code-reviewer", "logic-reviewer", "requirement-analyst"), SPEC, spec.duplicate_ids
    ),
    Check("understated-risk", ("impact-analyst",), LIGHT, scope.understated_risk),
    Check("no-tasks", ("plan-reviewer", "runtime-auditor"), PLAN + CHANGE, dependencies.no_tasks),
    Check("dependency-cycle", ("logic-reviewer",), PLAN, dependencies.cycles),
    Check("unknown-dependency", ("logic-reviewer",), PLAN, dependencies.unknown_dependencies),
    Check("unknown-task", ("plan-reviewer", "runtime-auditor"), PLAN + CHANGE, dependencies.unknown_tasks),
    Check("unknown-requirement", ("code-reviewer",), PLAN, coverage.unknown_requirements),
    Check(
        "uncovered-requirement",
        ("plan-reviewer", "test-reviewer"),
        PLAN + ACCEPTANCE,
        coverage.uncovered_requirements,
    ),
    Check("unmapped-risk", ("runtime-auditor", "plan-reviewer"), PLAN, coverage.unmapped_risks),
    Check("task-without-criteria", ("test-reviewer",), PLAN, coverage.tasks_without_criteria),
    Check("unfinished-task", ("plan-reviewer", "runtime-auditor"), CHANGE, progress.unfinished_tasks),
    Check("unconfirmed-work", ("plan-reviewer", "runtime-auditor"), ACCEPTANCE, progress.unconfirmed_work),
    Check("task-deleted", ("plan-reviewer", "runtime-auditor"), ACCEPTANCE, progress.deleted_tasks),
    Check("missing-receipt", ("runtime-auditor",), CHANGE, progress.missing_receipts),
    Check("failed-receipt", ("runtime-auditor",), CHANGE, progress.failed_receipts),
    Check("outdated-receipt", ("runtime-auditor",), CHANGE, progress.outdated_receipts),
    FAILING_TEST,
    NEEDS_ACCEPTANCE,
    Check("secret", ("security-reviewer", "challenger"), SPEC + CHANGE, secrets.secrets),
    Check("credential-file", ("security-reviewer",), CHANGE, secrets.credential_files),
    Check(
        "conflict-marker",
        ("code-reviewer", "logic-reviewer", "challenger"),
        SPEC + CHANGE,
        conflicts.conflict_markers,
    ),
    Check("syntax-error", ("logic-reviewer",), CHANGE, syntax.syntax_errors),
    Check("test-deleted", ("test-reviewer",), ACCEPTANCE, weakened_tests.deleted_tests),
    Check("test-skipped", ("test-reviewer",), ACCEPTANCE, weakened_tests.skipped_tests),
    Check("outside-scope", ("project-reviewer", "code-reviewer"), PLAN + ACCEPTANCE, scope.outside_scope),
)


def run_checks(
    dossier: Dossier, seats: Sequence[str], checks: Sequence[Check] = CHECKS
) -> dict[str, list[Finding]]:
    """Runs each of the council's checks once. Every seat is in the result, with or without findings."""
    found: dict[str, list[Finding]] = {seat: [] for seat in seats}
    for check in checks:
        if dossier.council.type in check.councils:
            seat = next((seat for seat in check.seats if seat in found), seats[0])
            found[seat] += [
                finding.model_copy(update={"check": check.id})
                for finding in _distinct(check.function(dossier))
            ]
    # Last, so that every secret that the checks found is masked in them.
    excerpts = Excerpts(Quotes(dossier))
    return {seat: [_in_context(finding, excerpts) for finding in own] for seat, own in found.items()}


def _in_context(finding: Finding, excerpts: Excerpts) -> Finding:
    """Only if the quote is still at its line. A secret's neighbours may be its other half."""
    if finding.line is None or finding.check == "secret":
        return finding
    row = "".join(excerpts.lines(finding.path)[finding.line - 1 : finding.line])
    quoted = finding.quote.partition("\n")[0].strip()
    is_there = row and (quoted in row or quoted in unticked(row))
    return excerpts.around(finding, finding.line) if is_there else finding


def _distinct(findings: Iterable[Finding]) -> list[Finding]:
    """A path and a quote make a finding's id, so the same words twice in a file are one finding."""
    kept: dict[tuple[str, str], Finding] = {}
    for finding in findings:
        key = (finding.path, finding.quote)
        if key not in kept or rank(finding.severity) > rank(kept[key].severity):
            kept[key] = finding
    return list(kept.values())
