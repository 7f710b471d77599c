"""What the release council is told of the councils before it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from harnessctl.changes.change import Change
from harnessctl.councils.owed import Owed
from harnessctl.ledger.entries import Judged
from harnessctl.records.documents import Document
from harnessctl.records.findings import CriterionResult, cited_files, rank
from harnessctl.records.text import one_line
from harnessctl.records.verdicts import Verdict
from harnessctl.scope.epic_runs import was_released
from harnessctl.scope.model import Scope


@dataclass(frozen=True)
class Earlier:
    # Those that still count.
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    account: str = ""
    documents: Sequence[Document] = ()
    # The acceptance's, unless they have to be judged again.
    criteria: Sequence[CriterionResult] = ()
    # What is not as the acceptance had it.
    changed: Sequence[str] = ()
    # The changed files that showed a criterion to be met.
    edited_evidence: frozenset[str] = frozenset()
    was_released: bool = False

    @property
    def notices(self) -> list[str]:
        return [f"Changed since acceptance: {one_line(', '.join(self.changed), 1000)}."] * bool(self.changed)

    @classmethod
    def of(
        cls,
        scope: Scope,
        epic_id: str,
        said: Mapping[str, Verdict | str],
        change: Change | None,
        runs: Sequence[Judged],
        acceptance: Owed | None,
    ) -> "Earlier":
        """`said` has each council's verdict, or why it does not count. `acceptance` is what that owes now."""
        verdicts = {name: verdict for name, verdict in said.items() if isinstance(verdict, Verdict)}
        lines = [line for name, verdict in said.items() for line in _account(name, verdict)]
        criteria: Sequence[CriterionResult] = ()
        changed: list[str] = []
        evidence: set[str] = set()
        passed = change.read_before if change else frozenset()
        if acceptance and (accepted := verdicts.get("acceptance_council")) and accepted.passed:
            run = next((run for run in reversed(acceptance.loop.runs) if run.passed and run.is_round), None)
            if run and not any(each.digest == acceptance.digest for each in acceptance.loop.runs):
                changed = sorted(acceptance.edited_since(run)) + ["the spec or tasks"] * (
                    run.spec != acceptance.spec
                )
            evidence = cited_files(accepted.criteria).intersection(changed)
            criteria = accepted.criteria if passed.issuperset(changed) and not evidence else ()
            lines.append(f"Changed since acceptance: {', '.join(changed) or 'nothing'}")
        account = "\n".join(lines or ["No earlier verdicts."])
        return cls(
            verdicts,
            account,
            [Document(scope.local.path("features", epic_id, "councils"), "history", account)],
            criteria,
            changed,
            frozenset(evidence),
            was_released(runs),
        )


def _account(name: str, verdict: Verdict | str) -> Iterator[str]:
    if isinstance(verdict, str):
        yield f"{name}: no verdict that counts ({verdict})"
        return
    yield f"{name}: {verdict.verdict}" + " (no model reviewed)" * (verdict.engine == "rules")
    if verdict.override:
        yield f"- Overridden by {verdict.override.by}: {verdict.override.reason}"
    for finding in (*verdict.blocking_findings, *verdict.advisory_findings):
        if finding.waived:
            yield f"- {finding.title}. {finding.demoted}"
        elif finding.stands and rank(finding.severity) >= rank("medium"):
            what = f"Unresolved {finding.severity} finding" if finding.counts else "Follow-up"
            yield f"- {what} in {finding.path}: {finding.title}"
