"""Which test results a case rests on: those given with `--junit`, else those on record."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from harnessctl.councils.ledger import Ledger
from harnessctl.councils.venue import Venue
from harnessctl.dossier.change import Change
from harnessctl.records.councils import COUNCILS
from harnessctl.records.errors import HarnessError
from harnessctl.records.evidence import EvidenceOrigin, TestResult
from harnessctl.records.verdicts import Verdict
from harnessctl.records.votes import Vote
from harnessctl.secrets.masking import Masker


@dataclass(frozen=True)
class Evidence:
    tests: list[TestResult] = field(default_factory=list)
    # The reports in the repository, which may be untracked.
    files: list[str] = field(default_factory=list)
    # Set when it comes from the council's last verdict, which may be about other content.
    remembered_from: Verdict | None = None

    def bearing_on(self, content: str, change: Change | None) -> list[TestResult]:
        """A pass holds only for the content that was tested. A failure holds until the next report."""
        last = self.remembered_from
        if last is None or (last.evidence_origin and last.evidence_origin.content == content):
            return self.tests
        # One branch can carry unrelated changes in turn, and `review` holds each to its own tests.
        if last.epic_id is None and change and change.base != last.base:
            return []
        return [test.model_copy(update={"outdated": True}) for test in self.tests if test.status == "failed"]

    def origin(self, content: str) -> EvidenceOrigin | None:
        return EvidenceOrigin(files=self.files, content=content) if self.tests or self.files else None


def gather_evidence(venue: Venue, masker: Masker, recorded: Verdict | Vote | None) -> Evidence:
    if not venue.council.judges_change:
        return Evidence()
    evidence = _own_evidence(venue, masker, recorded)
    if venue.council.type == "release_council" and not recorded:
        # The reports given to acceptance are still lying there, and are no unreviewed work.
        accepted = _last_verdict(venue.of(COUNCILS["acceptance_council"]))
        if accepted and accepted.evidence_origin:
            return replace(evidence, files=sorted({*evidence.files, *accepted.evidence_origin.files}))
    return evidence


def _own_evidence(venue: Venue, masker: Masker, recorded: Verdict | Vote | None) -> Evidence:
    if venue.options.junit:
        from harnessctl.dossier.junit import read_reports

        tests, files, *_ = read_reports(list(map(Path, venue.options.junit)), venue.content, masker)
        return Evidence(tests, in_repository(files, venue.local.root))
    last = None if recorded else _last_verdict(venue)
    source = recorded or last
    if source is None or source.evidence_origin is None:
        return Evidence()
    return Evidence(source.evidence, source.evidence_origin.files, last)


def in_repository(paths: Iterable[Path], root: Path) -> list[str]:
    resolved = (Path(path).resolve() for path in paths)
    return [path.relative_to(root).as_posix() for path in resolved if root in path.parents]


def _last_verdict(venue: Venue) -> Verdict | None:
    """The newer of this machine's and the one that came with the repository."""
    ledger = Ledger(venue)
    verdicts = [run.verdict] if (run := ledger.last_run()) else []
    # A damaged verdict file must not stop the run that replaces it.
    with suppress(HarnessError):
        if venue.epic_id and (stored := ledger.trusted_verdict()):
            verdicts.append(stored)
    return max(verdicts, key=lambda verdict: verdict.timestamp, default=None)
