"""Which councils an event calls for. `review` comes last, and reads whatever the others do not."""

import posixpath
from collections.abc import Callable, Collection, Generator, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from harnessctl.changes.change import Change
from harnessctl.councils.accept import Need
from harnessctl.councils.case import Case
from harnessctl.councils.opening import accepted_run, open_case
from harnessctl.councils.projects import has_share, labelled, left_alone, not_vouching, shares
from harnessctl.documents.epic import plan_documents
from harnessctl.ledger.entries import Judged
from harnessctl.records.councils import COUNCILS, Council, CouncilType, RiskLevel, highest_risk
from harnessctl.records.errors import HarnessError
from harnessctl.records.verdicts import Verdict
from harnessctl.scope.base import NoChange
from harnessctl.scope.projects import project_of
from harnessctl.scope.resolve import Scope
from harnessctl.scope.virtual_epics import epic_for, with_records
from harnessctl.specs.discovery import find_spec_folders
from harnessctl.workspace.epics import epic_ids, epic_path, load_epic, spec_path
from harnessctl.workspace.own_files import is_harness_data
from harnessctl.workspace.root import Workspace
from harnessctl.workspace.state import COUNCILS_AT, gates_crossed, is_past, load_state
from harnessctl.workspace.tasks import TaskFiles

REVIEW = "review"
_ACCEPTANCE, _RELEASE = COUNCILS["acceptance_council"], COUNCILS["release_council"]


class PlannedRun(NamedTuple):
    council: Council
    # None for `review`.
    epic_id: str | None
    project: str = ""

    @property
    def key(self) -> str:
        return f"{self.project}{self.epic_id or REVIEW}/{self.council.type}"


@dataclass
class Plan:
    # With the virtual epics.
    scope: Scope
    change: Change
    # The projects whose files `review` leaves alone. An epic's councils read all of its folder.
    left_to: frozenset[str | None] = frozenset()
    # Those of the changed projects below this one.
    inner: list["Plan"] = field(default_factory=list)
    runs: list[PlannedRun] = field(default_factory=list)
    # The highest of the epics that the change touches.
    risk: RiskLevel = "low"
    notices: list[str] = field(default_factory=list)

    def carry_out(
        self, act: Callable[[Case], Verdict | None]
    ) -> Iterator[tuple[PlannedRun, Verdict | HarnessError]]:
        """Each case is opened once those before it are on record."""
        inner_passed = True
        for plan in self.inner:
            inner_passed &= yield from plan._carry_out(act)
        yield from self._carry_out(act if inner_passed else lambda case: act(not_vouching(case)))

    def scope_of(self, project: str) -> Scope:
        return next((plan.scope for plan in self.inner if plan.scope.project == project), self.scope)

    def _carry_out(
        self, act: Callable[[Case], Verdict | None]
    ) -> Generator[tuple[PlannedRun, Verdict | HarnessError], None, bool]:
        covered: set[str] = set()
        all_passed = True
        for council, epic_id, _ in self.runs:
            run = PlannedRun(council, epic_id, self.scope.project)
            try:
                case = (
                    open_case(self.scope, council, epic_id) if epic_id else self._review(covered, all_passed)
                )
                verdict = case and act(case)
            except HarnessError as error:
                all_passed = False
                yield run, error
                continue
            covered |= self._covered_by(case) if case else set()
            all_passed &= bool(verdict and verdict.passed and not verdict.override)
            if verdict:
                yield run, labelled(verdict, self.scope)
        return all_passed

    def _review(self, covered: Collection[str], all_passed: bool) -> Case | None:
        risk = highest_risk(self.scope.risk_level or "medium", self.risk)
        scope = replace(self.scope, risk_level=risk, left_to=self.left_to)
        case = open_case(scope, _ACCEPTANCE, None, needs_change=False, read_elsewhere=covered)
        if all_passed or case.owed.range is None:
            return case
        owed = replace(case.owed, read_elsewhere=frozenset())
        return not_vouching(replace(case, owed=owed)) if has_reading(case) else None

    def _covered_by(self, case: Case) -> set[str]:
        """Acceptance is no cover for a riskier epic's code, nor for an edit that it sees as another."""
        owed = case.owed
        if not owed.council.judges_change:
            return set(case.history.texts.documents)
        is_enough = owed.council is _ACCEPTANCE and highest_risk(owed.risk, self.risk) == owed.risk
        return {path for path, _ in owed.edits.items() & self.change.edits().items()} if is_enough else set()


def has_reading(case: Case) -> bool:
    return bool(case.dossier.change and case.dossier.change.readable) or bool(case.owed.unreadable)


def plan_for(scope: Scope, releases: Collection[str] = ()) -> Plan:
    span = scope.bases.range()
    elsewhere = left_alone(scope, span.required)
    if not (scope.change(span.required).deltas or span.from_a_pass or releases or elsewhere):
        cause = f"There is no change to review since the base {scope.position.name_of(span.required)}"
        raise NoChange(cause, "Push a change, or name an earlier commit with `--base REF`.")
    *inner, own = shares(scope, _last_release(scope) if scope.position.on_tag else None)
    plan = _plan_share(own, releases, with_review=not inner or has_share(own))
    plan.inner = [_plan_share(share, (), with_review=True) for share in inner]
    plan.notices += [*elsewhere, *(notice for each in plan.inner for notice in each.notices)]
    return plan


def _plan_share(share: Scope, releases: Collection[str], *, with_review: bool) -> Plan:
    scope = replace(share, left_to=frozenset())
    plan = Plan(scope, scope.change(scope.bases.range().required), share.left_to)
    if scope.position.on_tag:
        plan.runs = list(_on_a_tag(scope, releases))
    else:
        _Planner(plan).add_epics()
    # On a tag the release council reads all that has landed and not passed.
    if with_review and not (scope.position.on_tag and any(run.council is _RELEASE for run in plan.runs)):
        plan.runs.append(PlannedRun(_ACCEPTANCE, None))
    return plan


def _last_release(scope: Scope) -> str:
    return scope.bases.last_pass("tag") or scope.bases.start() or scope.bases.range().required


def _on_a_tag(scope: Scope, named: Collection[str]) -> Iterator[PlannedRun]:
    """The named epics, and the accepted ones that have changed since the last release.

    One that is still being accepted holds the tag if its acceptance has failed.
    """
    touched = _touched(scope.content, [delta.path for delta in scope.change(_last_release(scope)).deltas])
    accepted = [name for name in touched if is_past(load_state(scope.content, name).current_stage, "VERIFY")]
    released = dict.fromkeys([*map(scope.epic, named), *accepted])
    for epic_id in (name for name in touched if name not in released):
        runs = scope.ledger.about(scope.subject(epic_id), Judged)
        passes = [run.passed for run in runs if run.council == _ACCEPTANCE.type and run.is_round]
        is_due = _ACCEPTANCE.type in COUNCILS_AT[load_state(scope.content, epic_id).current_stage]
        if is_due and not all(passes[-1:]):
            yield PlannedRun(_ACCEPTANCE, epic_id)
    for epic_id in released:
        try:
            is_accepted = accepted_run(scope, _ACCEPTANCE, epic_id, Need.EARLIER)[1].passed
        except HarnessError:
            is_accepted = False
        yield from (PlannedRun(council, epic_id) for council in (_ACCEPTANCE, _RELEASE)[is_accepted:])


class _Planner:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._trusted = plan, plan.scope.trusted
        self._base, self._head = plan.scope.local.viewing(plan.change.base_tree), plan.scope.content
        self._before, self._after = set(epic_ids(self._base)), set(epic_ids(self._head))
        self._paths = [half.path for delta in plan.change.deltas for half in delta.halves()]
        # Epics that the change takes past acceptance, which must be judged even if it has no code.
        self._accepting: set[str] = set()

    def add_epics(self) -> None:
        plan = self._plan
        for epic_id in _touched(self._base, self._paths):
            self._stage(self._base, epic_id)
        due = {
            epic_id: self._due(epic_id) for epic_id in _touched(self._head, self._paths)
        } | self._spec_folders()
        runs = [
            PlannedRun(council, name)
            for name in due
            for council in COUNCILS.values()
            if council.type in due[name]
        ]
        read = {
            path
            for run in runs
            if not run.council.judges_change
            for path, _ in _documents(plan.scope.content, str(run.epic_id), run.council.type) or ()
        }
        has_code = any(not is_harness_data(path) and path not in read for path in self._paths)
        plan.runs = [
            run for run in runs if has_code or not run.council.judges_change or run.epic_id in self._accepting
        ]
        self._note_other_projects()

    def _note_other_projects(self) -> None:
        """The specs and stages of a project that is not merged yet look like bookkeeping from here."""
        own, scope = self._head.harness, self._plan.scope
        found = {project_of(path) for path in self._paths if is_harness_data(path)}
        if not (new := found - scope.projects - {scope.project}):
            return
        cause = f"This job does not judge the epics of the new project in {min(new) or 'the top folder'}"
        remedy = "Run a job in that folder, with the action's `directory` or with `-C`."
        if not (self._head.files.under(own) or self._base.files.under(own) or self._plan.change.edits()):
            raise HarnessError(cause, remedy)
        self._plan.notices.append(f"{cause}. {remedy}")

    def _due(self, epic_id: str) -> set[CouncilType]:
        after = self._stage(self._head, epic_id)
        if epic_id in self._before:
            before = self._stage(self._base, epic_id)
        else:
            # `epic link` starts an epic at PLAN.
            before = "PLAN" if load_epic(self._head, epic_id).linked and is_past(after, "SPEC") else "IDEA"
        crossed = gates_crossed(before, after)
        if "acceptance_council" in crossed or (after == "DONE" != before):
            self._accepting.add(epic_id)
        due = {*crossed, *COUNCILS_AT[after]}
        merged = self._stage(self._trusted, epic_id) if epic_id in epic_ids(self._trusted) else after
        if before == after and is_past(merged, after):
            # The epic has moved on since the branch left, and that is the stage these edits will land in.
            due, after = due.union(COUNCILS_AT[merged]), merged
            self._plan.notices.append(f"{epic_id} is at {merged} on the base branch. Update this branch.")
        # Later work on an epic that is done is ordinary work.
        if before == "DONE" == after:
            due = set()
        # A plan that is rewritten after its gate goes back through it.
        if is_past(after, "PLAN") and _plan_differs(epic_id, self._base, self._head):
            due.add("plan_council")
        return due

    def _stage(self, side: Workspace, epic_id: str) -> str:
        """Also notes the epic's risk on that side."""
        state = load_state(side, epic_id)
        self._plan.risk = highest_risk(self._plan.risk, state.risk_level)
        return state.current_stage

    def _spec_folders(self) -> dict[str, set[CouncilType]]:
        above, change = _with_parents(self._paths), self._plan.change
        found = find_spec_folders(self._head.files, posixpath.dirname(self._head.harness))
        folders = [folder for folder in found if folder in above]
        linked = {_linked(self._head, epic_id) for epic_id in self._after} if folders else set()
        epics = dict(epic_for(self._head, name) for name in folders if name not in linked)
        if not epics:
            return {}
        records = {path: data for files in epics.values() for path, data in files.items()}
        then, now = (with_records(self._head, tree, records) for tree in (change.base_tree, change.tree))
        self._plan.scope = replace(self._plan.scope, content=now)
        # Ticking off tasks does not reopen the plan.
        changed = (epic_id for epic_id in epics if _plan_differs(epic_id, then, now))
        return {epic_id: set(COUNCILS_AT[load_state(now, epic_id).current_stage]) for epic_id in changed}


def _touched(side: Workspace, paths: list[str]) -> list[str]:
    changed, tasks = _with_parents(paths), TaskFiles(side)

    def own_paths(epic_id: str) -> Iterator[str | None]:
        yield from (epic_path(side, epic_id), spec_path(side, epic_id), side.path("features", epic_id))
        yield from tasks.of(epic_id)
        yield _linked(side, epic_id)

    return [epic_id for epic_id in epic_ids(side) if not changed.isdisjoint(own_paths(epic_id))]


def _with_parents(paths: list[str]) -> set[str]:
    return {path.rsplit("/", depth)[0] for path in paths for depth in range(path.count("/") + 1)}


def _linked(side: Workspace, epic_id: str) -> str | None:
    """One broken epic must not stop the changes that leave it alone."""
    try:
        return load_epic(side, epic_id).linked
    except HarnessError:
        return None


def _documents(side: Workspace, epic_id: str, council: CouncilType) -> list[tuple[str, str]] | None:
    """None if they cannot be read; the council will say why."""
    try:
        return [(shown.path, shown.text) for shown in plan_documents(side, epic_id, COUNCILS[council])]
    except HarnessError:
        return None


def _plan_differs(epic_id: str, then: Workspace, now: Workspace) -> bool:
    return _documents(then, epic_id, "plan_council") != _documents(now, epic_id, "plan_council")
