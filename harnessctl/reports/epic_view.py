"""What a report shows of an epic beyond one verdict, and whether each stored verdict still holds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from harnessctl.councils.gate import Stale, standing_verdict
from harnessctl.councils.ledger import Ledger
from harnessctl.councils.venue import Venue
from harnessctl.dossier.documents import plan_documents
from harnessctl.records.councils import COUNCILS, Council
from harnessctl.records.errors import HarnessError
from harnessctl.records.findings import Waiver
from harnessctl.records.history import History
from harnessctl.records.usage import Usage
from harnessctl.records.verdicts import Verdict
from harnessctl.records.votes import FileCoverage
from harnessctl.reports.next_step import Situation, situation_of
from harnessctl.reports.unjudged import unjudged, withdrawn
from harnessctl.workspace.epics import load_epic
from harnessctl.workspace.git import Repository
from harnessctl.workspace.state import State, load_state

if TYPE_CHECKING:
    from harnessctl.councils.tracing import Trace


@dataclass(frozen=True)
class CouncilView:
    council: Council
    # As it was stored; None if the council has not sat.
    verdict: Verdict | None
    # Why `gate` would not accept it.
    refusal: HarnessError | None
    history: History

    @property
    def shown(self) -> Verdict | None:
        return withdrawn(self.verdict, self.refusal) if self.verdict and self.refusal else self.verdict

    @property
    def stale(self) -> bool:
        return isinstance(self.refusal, Stale)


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


def view_epic(venue: Venue) -> EpicView:
    from harnessctl.councils.tracing import trace

    epic_id = venue.epic_id
    assert epic_id
    try:
        traced, notices = trace(venue), []
    except HarnessError as error:
        traced, notices = None, [f"The tasks and the trace are not shown. {error}"]
    return EpicView(
        epic_id,
        load_epic(venue.content, epic_id).title,
        load_state(venue.content, epic_id),
        situation_of(venue),
        [_view_council(venue.of(council)) for council in COUNCILS.values()],
        traced,
        Ledger(venue.of(COUNCILS["release_council"])).waivers(),
        notices,
    )


def with_sources(verdict: Verdict, venue: Venue) -> Verdict:
    """A verdict on a spec or plan records no commit and no files, and a report names both."""
    known: dict[str, object] = {}
    if verdict.head is None and venue.local.in_git:
        known["head"] = Repository(venue.local.root).commit(venue.options.head or "HEAD")
    if venue.epic_id and verdict.reviewers and not (verdict.files or venue.council.judges_change):
        documents = plan_documents(venue.content, venue.epic_id, venue.council)
        known["files"] = [FileCoverage(path=document.path, status="reviewed") for document in documents]
    return verdict.model_copy(update=known)


def _view_council(venue: Venue) -> CouncilView:
    ledger = Ledger(venue)
    try:
        history, stored = ledger.history(), ledger.trusted_verdict() or ledger.verdict_in(venue.local.files)
    except HarnessError as damage:
        return CouncilView(venue.council, unjudged(venue.council, venue.epic_id, damage), None, History())
    try:
        return CouncilView(venue.council, with_sources(standing_verdict(venue), venue), None, history)
    except HarnessError as refusal:
        if stored is None and history.rounds:
            return CouncilView(venue.council, unjudged(venue.council, venue.epic_id, refusal), None, history)
        return CouncilView(venue.council, stored, refusal if stored else None, history)
