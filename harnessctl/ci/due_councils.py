"""Which epics a change touches, and which councils are due on each."""

import posixpath
from collections.abc import Iterator
from dataclasses import replace

from harnessctl.changes.delta import paths_in
from harnessctl.ci.plan import Plan, PlannedRun
from harnessctl.councils.fingerprints import paths_and_texts
from harnessctl.documents.epic import plan_documents
from harnessctl.ledger.entries import Judged
from harnessctl.records.councils import COUNCILS, CouncilType, highest_risk
from harnessctl.records.errors import HarnessError
from harnessctl.scope.epic_runs import is_kept
from harnessctl.scope.projects import project_of
from harnessctl.scope.unmet_work import failed_work_in
from harnessctl.scope.virtual_epics import epic_for, epic_id_for, with_records
from harnessctl.specs.discovery import find_spec_folders
from harnessctl.specs.linked_sources import archived_folders
from harnessctl.workspace.epics import epic_ids, epic_path, load_epic, spec_path
from harnessctl.workspace.git.repository import TreeFiles
from harnessctl.workspace.own_files import is_harness_data
from harnessctl.workspace.root import Workspace
from harnessctl.workspace.state import COUNCILS_AT, gates_crossed, is_past, load_state
from harnessctl.workspace.tasks import TaskFiles


class EpicPlanner:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._trusted = plan, plan.scope.trusted
        self._base, self._head = plan.scope.local.viewing(plan.change.base_tree), plan.scope.content
        self._before, self._after = set(epic_ids(self._base)), set(epic_ids(self._head))
        self._paths = paths_in(plan.change.deltas)
        # Epics that are taken past acceptance, or are failing it. They are judged even if there is no code.
        self._accepting: set[str] = set()

    def add_epics(self) -> None:
        plan = self._plan
        for epic_id in touched_epics(self._base, self._paths):
            self._stage(self._base, epic_id)
        due = {
            epic_id: self._due(epic_id) for epic_id in touched_epics(self._head, self._paths)
        } | self._spec_folders()
        # Work that has failed acceptance goes back to it, although it leaves the epic's files alone.
        for work in failed_work_in(plan.scope, plan.change):
            if work.is_being_accepted and work.side.harness == self._head.harness:
                due.setdefault(work.epic_id, set()).add("acceptance_council")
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
        runs = self._plan.scope.ledger.about(self._plan.scope.subject(epic_id), Judged)
        if "acceptance_council" in crossed or (after == "DONE" != before) or not is_kept(runs):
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
        folders = {folder: folder for folder in found if folder in above} | self._archived_after_failing()
        linked = {_linked(self._head, epic_id) for epic_id in self._after} if folders else set()
        epics = dict(epic_for(self._head, *names) for names in folders.items() if linked.isdisjoint(names))
        if not epics:
            return {}
        records = {path: data for files in epics.values() for path, data in files.items()}
        then, now = (with_records(self._head, tree, records) for tree in (change.base_tree, change.tree))
        self._plan.scope = replace(self._plan.scope, content=now)
        # Ticking off tasks does not reopen the plan.
        changed = (epic_id for epic_id in epics if _plan_differs(epic_id, then, now))
        return {epic_id: set(COUNCILS_AT[load_state(now, epic_id).current_stage]) for epic_id in changed}

    def _archived_after_failing(self) -> dict[str, str]:
        """As `archived_folders`. One that is moved as it was merged has been judged already."""
        scope, before, after = self._plan.scope, self._plan.change.base_tree, self._plan.change.tree

        def has_failed(folder: str) -> bool:
            runs = scope.ledger.about(scope.subject(epic_id_for(folder)), Judged)
            return not all(run.passed for run in runs)

        return {
            folder: original
            for folder, original in archived_folders(self._paths).items()
            if after.under(folder) and not (before.under(folder) or after.under(original))
            if has_failed(original) and self._plan_in(before, original) != self._plan_in(after, folder)
        }

    def _plan_in(self, tree: TreeFiles, folder: str) -> list[str]:
        if not tree.under(folder):
            return []
        epic_id, records = epic_for(self._head.viewing(tree), folder)
        documents = _documents(with_records(self._head, tree, records), epic_id, "plan_council")
        return [text for _, text in documents or ()]


def touched_epics(side: Workspace, paths: list[str]) -> list[str]:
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
        return paths_and_texts(plan_documents(side, epic_id, COUNCILS[council]))
    except HarnessError:
        return None


def _plan_differs(epic_id: str, then: Workspace, now: Workspace) -> bool:
    return _documents(then, epic_id, "plan_council") != _documents(now, epic_id, "plan_council")
