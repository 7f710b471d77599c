"""What people have allowed a change, and what they still have to."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import takewhile

from harnessctl.changes.change import Change
from harnessctl.ledger.entries import Judged, Waived
from harnessctl.records.councils import Council, highest_risk
from harnessctl.records.errors import HarnessError
from harnessctl.records.findings import Waiver
from harnessctl.records.verdicts import Loosening
from harnessctl.scope.approvers import is_approved, refusal
from harnessctl.scope.epic_runs import is_kept, was_released
from harnessctl.scope.failed_commands import dropped_commands
from harnessctl.scope.landed_edits import edited_since
from harnessctl.scope.loosenings import StandardEdits, risk_loosening, waiver_loosening
from harnessctl.scope.model import Scope
from harnessctl.scope.promises import dropped, promised_by
from harnessctl.scope.seats import stated_risk, trusted_state
from harnessctl.scope.unmet_work import put_off
from harnessctl.workspace.root import Workspace
from harnessctl.workspace.state import is_past, load_state, state_path
from harnessctl.workspace.waivers import WAIVERS_FILE, load_waivers


def record_waiver(scope: Scope, waiver: Waiver) -> None:
    finding = waiver.finding
    if waiver not in (entry.waiver for entry in scope.ledger.about(finding.id, Waived)):
        scope.ledger.add(Waived(topic=finding.id, waiver=waiver))
        scope.ledger.mark("waivers", [finding.path, *filter(None, [waiver.epic_id])], finding.id)


def home_of(scope: Scope, waiver: Waiver) -> Scope:
    """The project whose review has to see the waiver."""
    return scope if waiver.epic_id else scope.owning(waiver.finding.path)


class Approvals:
    def __init__(self, scope: Scope, council: Council, epic_id: str | None, runs: Sequence[Judged]) -> None:
        self._scope, self._council, self._epic_id, self._runs = scope, council, epic_id, runs

    def unapproved(self, required: Change | None) -> list[Loosening]:
        scope = self._scope
        found = [
            *self._in_the_epic(),
            *(put_off(scope, required) if required and (scope.guarded or self._epic_id) else ()),
        ]
        waiting = [
            *(self._edits.unapproved() if self._edits else ()),
            *(each for each in found if not is_approved(scope, each)),
            *(scope.landed_unapproved if scope.position.on_tag else ()),
        ]
        return scope.masker.mask_record(list({each.id: each for each in waiting}.values()))

    def notices(self) -> list[str]:
        return self._edits.notices() if self._edits else []

    def waivers(self, change: Change | None, blockers: Sequence[str]) -> list[Waiver]:
        """Those that are merged, those that the change adds with a person's approval, and the ledger's."""
        scope, ledger = self._scope, self._scope.ledger
        path = scope.content.path(WAIVERS_FILE)
        added = load_waivers(scope.content) if self._edits else []
        marks = ledger.marked("waivers", ["", *(change.edits() if change else ()), self._epic_id or ""])
        names = dict.fromkeys([*blockers, *(name for each in marks.values() for name in each)])
        waivers = [
            *self._merged,
            *(
                new
                for new in added
                if new not in self._merged and is_approved(self._scope, waiver_loosening(path, new))
            ),
            *filter(self._may_give, (entry.waiver for name in names for entry in ledger.about(name, Waived))),
        ]
        return [waiver for waiver in waivers if waiver.holds_in(self._council.type)]

    def _may_give(self, waiver: Waiver) -> bool:
        """It may have been given on a branch with another list of approvers."""
        return not refusal(home_of(self._scope, waiver), "waive", waiver.by)

    @property
    def merged_waivers(self) -> list[object]:
        """For the digest. One for another epic does not stale this one's verdicts."""
        return [
            (waiver.finding.id, waiver.finding.severity, waiver.finding.quote)
            for waiver in self._merged
            if waiver.holds_in(self._council.type) and self._epic_id in (None, waiver.epic_id)
        ]

    @cached_property
    def _merged(self) -> list[Waiver]:
        return load_waivers(self._scope.trusted)

    @cached_property
    def _edits(self) -> StandardEdits | None:
        """A laptop's standard is the person's own, and a tag's is the default branch's whatever it holds."""
        scope, position = self._scope, self._scope.position
        if not scope.guarded or position.on_tag:
            return None
        since = position.place.fork
        if position.place.is_landed and not since and self._council.judges_change:
            since = edited_since(scope)
        return StandardEdits(scope, since) if since and since != position.repository.empty_tree else None

    def _in_the_epic(self) -> Iterator[Loosening]:
        scope, epic_id = self._scope, self._epic_id
        if not epic_id:
            return
        risk = stated_risk(scope, epic_id)
        rounds = (run for run in reversed(self._runs) if run.is_round and run.council == self._council.type)
        failing = takewhile(lambda run: not run.passed, rounds)
        planned = (run for run in self._runs if run.council == "plan_council" and run.passed)
        if (earlier := highest_risk(risk, *(run.risk for run in (*failing, *planned)))) != risk:
            yield risk_loosening(state_path(scope.content, epic_id), earlier, risk)
        yield from self._dropped(epic_id)

    def _dropped(self, epic_id: str) -> Iterator[Loosening]:
        scope, runs = self._scope, self._runs
        merged_stage, state = trusted_state(scope, epic_id).current_stage, load_state(scope.content, epic_id)
        # Going back to PLAN does not undo that the work has begun.
        has_begun = state.base_commit or any(
            is_past(each, "PLAN") for each in (merged_stage, state.current_stage)
        )
        if not (self._council.judges_change or (self._council.type == "plan_council" and has_begun)):
            return
        sides: list[Workspace] = []
        is_done = scope.guarded and merged_stage == "DONE" and is_kept(runs) and not self._awaits_tag(epic_id)
        if scope.guarded and not (is_done or scope.position.on_tag):
            sides += [scope.trusted] * (is_past(merged_stage, "PLAN") or not has_begun)
        if scope.local.in_git and (scope.position.is_landed or not scope.guarded):
            # The tip may be a push that was refused for this very edit, and a laptop's files are no guide.
            since = scope.bases.range().required if scope.guarded else scope.bases.own_work()
            before = scope.trusted.viewing(scope.position.repository.tree(since))
            stage = _stage(before, epic_id)
            sides += [before] * (is_past(stage, "PLAN") and stage != "DONE")
        if not (sides or (not is_done and any(run.promised for run in runs))):
            return
        # Slow to import, and many runs have nothing to compare.
        from harnessctl.specs.formats import load_plan

        merged = []
        for side in sides:
            with suppress(HarnessError):  # The change adds the epic, or mends it.
                merged.append(promised_by(load_plan(side, epic_id)))
        plan = load_plan(scope.content, epic_id)
        yield from dropped(runs, merged, plan, is_done=is_done)
        # A plan is judged on branches that never held those receipts.
        if self._council.judges_change and not is_done:
            yield from dropped_commands(scope, runs, plan)

    def _awaits_tag(self, epic_id: str) -> bool:
        """Where tags are gated, the first that holds an epic judges its criteria again."""
        scope = self._scope
        if was_released(self._runs) or not (scope.position.on_tag or scope.bases.last_pass("tag")):
            return False
        released = scope.trusted.viewing(scope.position.repository.tree(scope.bases.last_release()))
        return _stage(released, epic_id) != "DONE"


def _stage(side: Workspace, epic_id: str) -> str:
    with suppress(HarnessError):
        return load_state(side, epic_id).current_stage
    return "IDEA"
