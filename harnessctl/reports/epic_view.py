"""What a report shows of an epic beyond one verdict, and whether each stored verdict still holds."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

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
from harnessctl.records.findings import Waiver
from harnessctl.records.usage import Usage
from harnessctl.records.verdicts import Verdict
from harnessctl.records.votes import FileCoverage
from harnessctl.reports.next_step import Situation, situation_of
from harnessctl.reports.unjudged import unjudged, withdrawn
from harnessctl.scope.resolve import Scope
from harnessctl.workspace.epics import load_epic
from harnessctl.workspace.files import read_record
from harnessctl.workspace.state import State, load_state
from harnessctl.workspace.waivers import load_waivers

if TYPE_CHECKING:
    from harnessctl.reports.trace import Trace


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


@dataclass(frozen=True)
class EpicView:
    id: str
    title: str
    state: State
    situation: Situation
    councils: list[CouncilView]
    trace: "Trace | None"
    waivers: list[Waiver]
    # What could not be read for the page.
    notices: list[str]

    @property
    def verdicts(self) -> list[Verdict]:
        """Never empty, and a verdict that `gate` would not accept is INCOMPLETE here."""
        if verdicts := [shown for view in self.councils if (shown := view.shown)]:
            return verdicts
        due = next(
            (council for council in COUNCILS.values() if council.stage == self.state.current_stage),
            COUNCILS["light_council"],
        )
        return [unjudged(due, self.id, HarnessError("No council has sat on this epic"))]

    @property
    def usage(self) -> Usage:
        return sum((view.verdict.usage for view in self.councils if view.verdict), Usage())

    def showing(self, verdicts: Sequence[Verdict]) -> "EpicView":
        """With a run's own verdicts in place of stored ones, unless it only refused the stored one."""
        own = {verdict.council_type: verdict for verdict in verdicts if verdict.epic_id == self.id}
        councils = []
        for view in self.councils:
            verdict = own.get(view.council.type)
            keep = verdict is None or verdict == view.shown or (view.refusal and not verdict.digest)
            councils.append(view if keep else replace(view, verdict=verdict, refusal=None))
        return replace(self, councils=councils)


def view_epic(scope: Scope, epic_id: str) -> EpicView:
    from harnessctl.reports.trace import trace

    try:
        traced, notices = trace(scope, epic_id), []
    except HarnessError as error:
        traced, notices = None, [f"The tasks and the trace are not shown. {error}"]
    return EpicView(
        epic_id,
        load_epic(scope.content, epic_id).title,
        load_state(scope.content, epic_id),
        situation_of(scope, epic_id),
        [view_council(scope, council, epic_id) for council in COUNCILS.values()],
        traced,
        [
            each
            for each in load_waivers(scope.trusted)
            if each.epic_id == epic_id and each.holds_in("release_council")
        ],
        notices,
    )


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
