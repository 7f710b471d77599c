"""What a report shows of an epic beyond one verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from harnessctl.councils.next_step import Situation, situation_of
from harnessctl.records.councils import COUNCILS
from harnessctl.records.errors import HarnessError
from harnessctl.records.findings import Waiver
from harnessctl.records.usage import Usage
from harnessctl.records.verdicts import Verdict
from harnessctl.reports.council_view import CouncilView, view_council
from harnessctl.reports.unjudged import unjudged
from harnessctl.scope.model import Scope
from harnessctl.workspace.epics import load_epic
from harnessctl.workspace.state import State, load_state
from harnessctl.workspace.waivers import load_waivers

if TYPE_CHECKING:
    from harnessctl.reports.trace import Trace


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
    # Slow to import, and only a page needs it.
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
