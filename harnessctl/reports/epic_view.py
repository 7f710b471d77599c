"""What a report shows of an epic beyond one verdict, and whether each stored verdict still holds."""

from dataclasses import dataclass

from harnessctl.councils.gate import standing_verdict
from harnessctl.councils.ledger import Ledger
from harnessctl.councils.venue import Venue
from harnessctl.dossier.plan import PlanTask, load_plan
from harnessctl.records.councils import COUNCILS, Council
from harnessctl.records.errors import HarnessError
from harnessctl.records.findings import Waiver
from harnessctl.records.history import History
from harnessctl.records.verdicts import Verdict
from harnessctl.reports.unjudged import unjudged, withdrawn
from harnessctl.workspace.epics import load_epic
from harnessctl.workspace.state import State, load_state


@dataclass(frozen=True)
class CouncilView:
    council: Council
    # As it was stored; None if the council has not sat.
    verdict: Verdict | None
    # Why `gate` would not accept it, such as being stale.
    refusal: HarnessError | None
    history: History


@dataclass(frozen=True)
class EpicView:
    id: str
    title: str
    state: State
    councils: list[CouncilView]
    tasks: list[PlanTask]
    waivers: list[Waiver]
    # What could not be read for the page.
    notices: list[str]

    @property
    def verdicts(self) -> list[Verdict]:
        """Never empty, and a verdict that `gate` would not accept is INCOMPLETE here."""
        verdicts = [
            withdrawn(view.verdict, view.refusal) if view.refusal else view.verdict
            for view in self.councils
            if view.verdict
        ]
        absence = HarnessError("No council has sat", f"Run `harnessctl council light {self.id}`.")
        return verdicts or [unjudged(COUNCILS["light_council"], self.id, absence, self.state.risk_level)]


def view_epic(venue: Venue) -> EpicView:
    epic_id = venue.epic_id
    assert epic_id
    tasks: list[PlanTask] = []
    notices = []
    try:
        tasks = list(load_plan(venue.content, epic_id).tasks)
    except HarnessError as error:
        notices.append(f"The plan could not be read. {error}")
    return EpicView(
        epic_id,
        load_epic(venue.content, epic_id).title,
        load_state(venue.content, epic_id),
        [_view_council(venue.of(council)) for council in COUNCILS.values()],
        tasks,
        Ledger(venue.of(COUNCILS["release_council"])).waivers(),
        notices,
    )


def _view_council(venue: Venue) -> CouncilView:
    ledger = Ledger(venue)
    history = ledger.history()
    try:
        return CouncilView(venue.council, standing_verdict(venue), None, history)
    except HarnessError as refusal:
        stored = ledger.trusted_verdict() or ledger.verdict_in(venue.local.files)
        return CouncilView(venue.council, stored, refusal if stored else None, history)
