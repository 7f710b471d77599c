"""Which councils an event calls for. `review` comes last, and reads whatever the others do not."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from harnessctl.ci.due_councils import EpicPlanner, touched_epics
from harnessctl.ci.plan import Plan, PlannedRun
from harnessctl.councils.accept import Need
from harnessctl.councils.opening import is_accepted, is_plan_failing
from harnessctl.councils.projects import has_share, left_alone, shares
from harnessctl.ledger.entries import Judged
from harnessctl.records.councils import ACCEPTANCE, COUNCILS, RELEASE
from harnessctl.scope.base import NoChange
from harnessctl.scope.epic_runs import rounds_on_code
from harnessctl.scope.failing_epics import failing_epics
from harnessctl.scope.model import Scope
from harnessctl.workspace.state import COUNCILS_AT, is_past, load_state


def plan_for(scope: Scope, releases: Collection[str] = ()) -> Plan:
    span = scope.bases.range()
    elsewhere = left_alone(scope, span.required)
    if not (scope.change(span.earliest).deltas or span.may_be_empty or releases or elsewhere):
        cause = f"There is no change to review since the base {scope.position.name_of(span.required)}"
        raise NoChange(cause, "Push a change, or name an earlier commit with `--base REF`.")
    *inner, own = shares(scope, scope.bases.last_release() if scope.position.on_tag else None)
    plan = _plan_share(own, releases, with_review=not inner or has_share(own))
    plan.inner = [_plan_share(share, (), with_review=True) for share in inner]
    plan.notices += [*elsewhere, *(notice for each in plan.inner for notice in each.notices)]
    return plan


def _plan_share(share: Scope, releases: Collection[str], *, with_review: bool) -> Plan:
    scope = replace(share, left_to=frozenset())
    plan = Plan(scope, scope.change(scope.bases.range().earliest), share.left_to)
    if scope.position.on_tag:
        plan.runs = list(due_on_a_tag(scope, releases))
    else:
        EpicPlanner(plan).add_epics()
    if with_review:
        plan.runs.append(PlannedRun(ACCEPTANCE, None))
    return plan


def due_on_a_tag(scope: Scope, named: Collection[str]) -> Iterator[PlannedRun]:
    """The named epics, and the accepted ones that have changed since the last release or are failing.

    One that is still being accepted holds the tag until it passes acceptance.
    """
    since = scope.bases.last_release()
    paths = [delta.path for delta in scope.change(since).deltas]
    stages = {
        name: load_state(scope.content, name).current_stage
        for name in (*touched_epics(scope.content, paths), *failing_epics(scope, since))
    }
    accepted = (name for name, stage in stages.items() if is_past(stage, "VERIFY"))
    released = dict.fromkeys([*map(scope.epic, named), *accepted])
    being_accepted = (name for name, stage in stages.items() if ACCEPTANCE.type in COUNCILS_AT[stage])
    for epic_id in (name for name, stage in stages.items() if is_past(stage, "EXECUTE")):
        if is_plan_failing(scope, epic_id):
            yield PlannedRun(COUNCILS["plan_council"], epic_id)
    for epic_id in (name for name in being_accepted if name not in released):
        rounds = rounds_on_code(scope.ledger.about(scope.subject(epic_id), Judged))
        # The pass that followed a failure may be of a fix that the tag lacks.
        need = Need.BUT_FOR_EDITS if all(run.passed for run in rounds) else Need.STILL_GOOD
        if not is_accepted(scope, epic_id, need):
            yield PlannedRun(ACCEPTANCE, epic_id)
    for epic_id in released:
        if not is_accepted(scope, epic_id, Need.EARLIER):
            yield PlannedRun(ACCEPTANCE, epic_id)
        yield PlannedRun(RELEASE, epic_id)
