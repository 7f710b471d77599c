"""What CI would say of a whole work tree or commit, by CI's own plan."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from harnessctl import api
from harnessctl.ci.judging import judge
from harnessctl.ci.plan import Plan, PlannedRun
from harnessctl.ci.planning import plan_for
from harnessctl.councils.case import Case
from harnessctl.councils.decide import decide
from harnessctl.councils.reuse import reusable
from harnessctl.councils.run import run_lock
from harnessctl.records.councils import ACCEPTANCE
from harnessctl.records.errors import ExitCode, HarnessError
from harnessctl.records.verdicts import Verdict
from harnessctl.scope.approvers import is_approved
from harnessctl.scope.base import NoBase, NoChange
from harnessctl.scope.landed_edits import is_in_shadow
from harnessctl.scope.loosenings import StandardEdits
from harnessctl.scope.model import Scope
from harnessctl.scope.position import Position
from harnessctl.scope.projects import nearest, project_of, projects_in
from harnessctl.scope.unmet_work import put_off
from harnessctl.workspace.epics import epic_ids
from harnessctl.workspace.root import HARNESS_FOLDER, find_workspace, workspace_at
from harnessctl.workspace.snapshot import snapshot
from harnessctl.workspace.state import is_past, load_state, state_path


class Unapproved(HarnessError):
    exit_code = ExitCode.ESCALATED


def in_each_project(options: api.Options) -> list[api.Options]:
    """For the outermost projects, whose plans hold the others. A top with no policy is not given one."""
    top = workspace_at(find_workspace(Path(options.directory), required=False).root)
    position = Position(top, options, None, in_ci=False)
    loose = (project_of(path) for path in position.untracked if f"/{HARNESS_FOLDER}/" in f"/{path}")
    found = {*projects_in(position.tree), *loose, *[""] * (top.root / HARNESS_FOLDER).is_dir()} or {""}
    outermost = (name for name in sorted(found) if nearest(found - {name}, name) is None)
    return [replace(options, directory=top.root / name) for name in outermost]


def failing(scope: Scope) -> list[Verdict]:
    _require_approvals(scope)
    plan = _plan(scope)
    verdicts = []
    with ExitStack() as locks:
        for share in (*plan.inner, plan):
            _add_uncommitted_epics(share)
            for run in share.runs:
                locks.enter_context(run_lock(share.scope, run.council, run.epic_id))
        for run, result in plan.carry_out(partial(judge, votes=None)):
            if plan.scope_of(run.project).report_only:
                continue
            if isinstance(result, HarnessError):
                raise result
            if not result.passed:
                verdicts.append(result)
    return verdicts


def has_passed(scope: Scope, *, may_run: bool) -> bool:
    """By the ledger. Tests and linters judge the whole tree, so no pass of each file stands in for them."""
    covered: list[bool] = []
    programs: list[bool] = []

    def replayed(case: Case) -> Verdict | None:
        programs.append(may_run and case.runs_programs)
        if case.owed.epic_id:
            return decide(case.owed, reusable(case))
        covered.append(bool(case.owed.override) or case.is_covered())
        return None

    try:
        _require_approvals(scope)
        results = [result for _, result in _plan(scope).carry_out(replayed)]
        is_read = all(covered) and all(isinstance(each, Verdict) and each.passed for each in results)
        return is_read and not (any(programs) and failing(scope))
    except HarnessError:
        return False


def _plan(scope: Scope) -> Plan:
    try:
        return plan_for(scope)
    except NoBase:
        raise
    except NoChange:
        change = scope.change(scope.bases.range().required)
        # Commits that undo each other still publish what they held, and a forced push can drop a fix.
        is_due = scope.position.is_commit or change.head not in (None, change.base)
        return Plan(scope, change, runs=[PlannedRun(ACCEPTANCE, None)] * is_due)


def _require_approvals(scope: Scope) -> None:
    """A laptop goes by the policy on disk, which the agent may have written."""
    if not scope.position.head:
        return
    since = scope.bases.own_work()
    left_behind = (each for each in put_off(scope, scope.change(since)) if not is_approved(scope, each))
    edits = StandardEdits(scope, since).unapproved()
    if scope.position.is_commit and (checked_out := scope.local.repository.head):
        # Those files may be another branch's.
        left = scope.position.repository.merge_base(scope.position.target or checked_out, checked_out)
        edits += StandardEdits(scope, left or checked_out, snapshot(scope.local).id).unapproved()
    for edit in (*edits, *left_behind):
        with suppress(HarnessError):
            if is_in_shadow(scope.trusting(scope.local.viewing(scope.position.repository.tree(since))), edit):
                continue
        cause = f"The work here loosens its own gate in {edit.path}. {scope.masker.mask(edit.summary)}"
        raise Unapproved(cause, "Undo that, or have a person approve it.")


def _add_uncommitted_epics(plan: Plan) -> None:
    runs = (PlannedRun(ACCEPTANCE, epic_id) for epic_id in _uncommitted_epics(plan.scope))
    plan.runs[:0] = [run for run in runs if run not in plan.runs]


def _uncommitted_epics(scope: Scope) -> Iterator[str]:
    """CI's plan cannot see these. One that is DONE answers only for the content that it passed with."""
    loose = set(scope.position.untracked)
    for epic_id in (name for name in epic_ids(scope.local) if state_path(scope.local, name) in loose):
        stage = load_state(scope.local, epic_id).current_stage
        with suppress(HarnessError):
            if is_past(stage, "EXECUTE") and (
                stage != "DONE" or api.gate("acceptance", epic_id, scope).passed
            ):
                yield epic_id
