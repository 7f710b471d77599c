"""The reasons that a team has given for waivers and upheld disputes, so that it need not give them twice."""

from collections.abc import Iterator, Sequence

from harnessctl.changes.delta import paths_in
from harnessctl.dossier.model import Answered
from harnessctl.findings.texts import Texts, relocated
from harnessctl.ledger.entries import Disputed
from harnessctl.ledger.ledger import Ledger
from harnessctl.records.findings import Finding, Waiver

_NEWEST = 20


def record_dispute(ledger: Ledger, entry: Disputed) -> None:
    ledger.add(entry)
    if entry.dispute.upheld:
        ledger.mark("disputes", [entry.dispute.finding.path], entry.topic)


def answered(ledger: Ledger, texts: Texts, waivers: Sequence[Waiver]) -> tuple[Answered, ...]:
    """Those about text that the files under review still hold."""
    paths = {*texts.documents, *paths_in(texts.changed)}
    given = [*_waived(waivers, paths), *_upheld(ledger, paths)]
    newest = {finding.id: (finding, reason) for _, finding, reason in sorted(given, key=lambda each: each[0])}
    placed = (Answered(relocated(finding, texts), reason) for finding, reason in newest.values())
    return tuple(each for each in placed if each.finding.line)[-_NEWEST:]


def _waived(waivers: Sequence[Waiver], paths: set[str]) -> Iterator[tuple[str, Finding, str]]:
    for waiver in waivers:
        # No model is asked about what a check finds.
        if waiver.finding.path in paths and not waiver.finding.check:
            yield waiver.at, waiver.finding, f"A person waived it: {waiver.reason}"


def _upheld(ledger: Ledger, paths: set[str]) -> Iterator[tuple[str, Finding, str]]:
    for name in sorted({name for names in ledger.marked("disputes", paths).values() for name in names}):
        # A later dispute that failed shows that the reason no longer holds.
        for last in ledger.about(name, Disputed)[-1:]:
            if (dispute := last.dispute).upheld:
                reason = f"The author answered: {dispute.reason}\nAn examiner agreed: {dispute.answer}"
                yield last.at, dispute.finding, reason
