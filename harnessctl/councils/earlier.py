"""What the release council is told of the councils before it."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from harnessctl.councils.ledger import Ledger
from harnessctl.councils.seating import stated_risk
from harnessctl.councils.venue import Venue
from harnessctl.dossier.model import Document
from harnessctl.records.councils import COUNCILS, highest_risk
from harnessctl.records.findings import Waiver, rank
from harnessctl.records.verdicts import Verdict
from harnessctl.workspace.own_files import is_harness_data

if TYPE_CHECKING:
    from harnessctl.dossier.change import Change


def earlier_verdicts(venue: Venue, engine: str, waivers: Sequence[Waiver]) -> dict[str, Verdict]:
    """Without those that are rules-only against policy, rest on a lapsed waiver or accept a lower risk."""
    risk = stated_risk(venue)
    in_force = {waiver.note for waiver in waivers}
    accepts_rules = "rules" in (venue.policy.engine, engine)
    found = (Ledger(venue.of(council)).trusted_verdict() for council in list(COUNCILS.values())[:-1])
    return {
        verdict.council_type: verdict
        for verdict in found
        if verdict
        and verdict.epic_id == venue.epic_id
        and (verdict.engine != "rules" or accepts_rules or verdict.override)
        and (verdict.override or in_force >= {f.demoted for f in verdict.advisory_findings if f.waived})
        and (
            verdict.council_type != "acceptance_council"
            or highest_risk(risk, verdict.risk_level) == verdict.risk_level
        )
    }


def history_document(
    venue: Venue,
    verdicts: dict[str, Verdict],
    waivers: Sequence[Waiver],
    change: "Change | None",
    documents: Sequence[Document],
) -> Document:
    lines = [line for verdict in verdicts.values() for line in _account(verdict)] or ["No earlier verdicts."]
    lines += [f"Waived by {waiver.by}: {waiver.finding.title} ({waiver.reason})" for waiver in waivers]
    if change and (acceptance := verdicts.get("acceptance_council")):
        changed = changed_since(acceptance, change, documents)
        lines.append(f"Changed since acceptance: {', '.join(changed) or 'nothing'}")
    return Document(venue.path(""), "history", "\n".join(lines))


def changed_since(acceptance: Verdict, change: "Change", documents: Sequence[Document]) -> list[str]:
    """Code and the spec, but not bookkeeping."""
    specs = {document.path for document in documents if document.kind == "spec"}
    accepted = {(file.path, file.blob) for file in acceptance.files}
    present = {(file.path, file.new_blob) for file in change.files}
    judged = {file.path for file in acceptance.files if file.rule != "named-in-flag"} | {
        p for p, _ in present
    }
    changed = {path for path, _ in accepted ^ present} & judged
    return sorted(path for path in changed if path in specs or not is_harness_data(path))


def _account(verdict: Verdict) -> Iterator[str]:
    yield f"{verdict.council_type}: {verdict.verdict}" + (
        " (no model reviewed)" * (verdict.engine == "rules")
    )
    if verdict.override:
        yield f"- Overridden by {verdict.override.by}: {verdict.override.reason}"
    yield from (f"- Condition: {condition}" for condition in verdict.conditions)
    for finding in (*verdict.blocking_findings, *verdict.advisory_findings):
        if finding.stands and rank(finding.severity) >= rank("medium"):
            yield f"- Unresolved {finding.severity} finding in {finding.path}: {finding.title}"
