"""An epic's verdict from one council, and whether it still holds."""

from contextlib import suppress
from dataclasses import dataclass

from harnessctl.councils.accept import NoVerdict, Stale
from harnessctl.councils.opening import accepted_run
from harnessctl.councils.outputs import verdict_path
from harnessctl.councils.upgrade import import_stored
from harnessctl.documents.epic import plan_documents
from harnessctl.ledger.entries import Entry
from harnessctl.ledger.rounds import Loop, loop_of
from harnessctl.records.base import Record
from harnessctl.records.councils import COUNCILS, Council
from harnessctl.records.errors import HarnessError
from harnessctl.records.verdicts import Verdict
from harnessctl.records.votes import FileCoverage
from harnessctl.reports.unjudged import unjudged, withdrawn
from harnessctl.scope.model import Scope
from harnessctl.workspace.files import read_record


@dataclass(frozen=True)
class CouncilView:
    council: Council
    # As it was stored; None if the council has not sat.
    verdict: Verdict | None
    # Why `gate` would not accept it.
    refusal: HarnessError | None
    loop: Loop

    @property
    def shown(self) -> Verdict | None:
        return withdrawn(self.verdict, self.refusal) if self.verdict and self.refusal else self.verdict

    @property
    def stale(self) -> bool:
        return isinstance(self.refusal, Stale | NoVerdict)


def with_sources(verdict: Verdict, scope: Scope) -> Verdict:
    """A verdict on a spec or plan records no commit and no files, and a report names both."""
    known: dict[str, object] = {"head": verdict.head or scope.position.head}
    council = COUNCILS[verdict.council_type]
    if verdict.epic_id and verdict.reviewers and not (verdict.files or council.judges_change):
        documents = plan_documents(scope.content, verdict.epic_id, council)
        known["files"] = [FileCoverage(path=document.path, status="reviewed") for document in documents]
    return verdict.model_copy(update=known)


def view_council(scope: Scope, council: Council, epic_id: str) -> CouncilView:
    verdict, refusal, loop = _on_file(scope, council, epic_id), None, Loop(can_escalate=True)
    try:
        import_stored(scope, epic_id)
        loop = loop_of(scope.ledger.about(scope.subject(epic_id), Entry), council.type, can_escalate=True)
        if loop.runs or verdict:
            verdict = with_sources(accepted_run(scope, council, epic_id)[1], scope)
    except HarnessError as error:
        verdict, refusal = (verdict, error) if verdict else (unjudged(council, epic_id, error), None)
    return CouncilView(council, verdict, refusal, loop)


def _on_file(scope: Scope, council: Council, epic_id: str) -> Verdict | None:
    """It is shown only as a verdict that no longer counts. Another tool's says nothing of what it judged."""
    with suppress(HarnessError):
        path = verdict_path(scope.local, council, epic_id)
        if hasattr(read_record(scope.local.files, path, Record), "digest"):
            return read_record(scope.local.files, path, Verdict)
    return None
