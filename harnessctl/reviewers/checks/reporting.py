"""What the checks share: making a finding, and running only when there is something to check."""

from collections.abc import Callable, Iterable

from harnessctl.dossier.model import Dossier
from harnessctl.records.findings import Finding, Severity
from harnessctl.specs.plan import Place, Plan


def finding(severity: Severity, title: str, at: Place, explanation: str, recommendation: str) -> Finding:
    return Finding(
        severity=severity,
        title=title,
        path=at.path,
        line=at.line,
        quote=at.quote,
        explanation=explanation,
        recommendation=recommendation,
    )


def on_plan(check: Callable[[Plan, Dossier], Iterable[Finding]]) -> Callable[[Dossier], Iterable[Finding]]:
    """`review` has no plan."""
    return lambda dossier: check(dossier.plan, dossier) if dossier.plan else ()
