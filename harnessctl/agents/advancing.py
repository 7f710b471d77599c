"""Taking an epic as far as its gates allow. It decides nothing: every move is `api.transition`."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from harnessctl import api
from harnessctl.agents.running_tests import run_tests
from harnessctl.councils.accept import Need
from harnessctl.councils.failed_tests import record_failed_tests
from harnessctl.councils.opening import is_accepted, is_plan_failing, open_case
from harnessctl.records.councils import ACCEPTANCE, CouncilType
from harnessctl.records.errors import ExitCode, HarnessError
from harnessctl.records.text import first_few, one_line
from harnessctl.records.verdicts import Verdict
from harnessctl.scope.model import Scope
from harnessctl.scope.noted_commands import failed_test_command, note_test_command
from harnessctl.scope.resolve import resolve
from harnessctl.specs.formats import load_plan
from harnessctl.workspace.state import COUNCILS_AT, NEXT_STAGES, is_past, load_state
from harnessctl.workspace.tasks import load_tasks, set_status


class WorkToDo(HarnessError):
    """The stage needs work from the author before a council has anything to judge."""

    exit_code = ExitCode.REVISE


class TestsFailed(HarnessError):
    exit_code = ExitCode.BLOCKED


@dataclass
class Advance:
    """One run of `next`, and how far it has come."""

    epic_id: str
    options: api.Options
    run_council: Callable[[CouncilType, Scope], Verdict]
    # The author's word that the tasks are finished, with the command that tests them.
    tests: Sequence[str] = ()
    keep_stdout: bool = False
    stage: str = ""
    moves: list[dict[str, Any]] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)

    def run(self) -> None:
        """Ends at a verdict that does not pass, or at the release verdict. Raises at anything else."""
        while True:
            # A move rewrites the epic's files, so each stage looks at the tree afresh.
            scope = resolve(self.options)
            self.stage = load_state(scope.local, self.epic_id).current_stage
            if self.tests and is_past(self.stage, "PLAN"):
                self._finish_tasks(scope)
                continue
            self._require_work(scope)
            for council in self._councils():
                self.verdicts.append(self.run_council(council, scope))
                if not self.verdicts[-1].passed:
                    return
            if not NEXT_STAGES[self.stage]:
                # No move follows to refuse a pass that does not count.
                api.gate("release", self.epic_id, self.options)
                return
            target = "DONE" if "DONE" in NEXT_STAGES[self.stage] else NEXT_STAGES[self.stage][0]
            self.moves.append(api.transition(self.epic_id, target, self.options))

    def _councils(self) -> Iterator[CouncilType]:
        if is_past(self.stage, "PLAN") and is_plan_failing(resolve(self.options), self.epic_id):
            yield "plan_council"
        if self.stage != "DONE":
            yield from COUNCILS_AT[self.stage] if self.stage != "FIX" else ()
            return
        # The release council reads later edits itself, so acceptance sits again only if it has not passed.
        has_sat = any(verdict.council_type == "acceptance_council" for verdict in self.verdicts)
        if not has_sat and not is_accepted(resolve(self.options), self.epic_id, Need.EARLIER):
            yield "acceptance_council"
        yield "release_council"

    def _require_work(self, scope: Scope) -> None:
        """Spares a round, and its cost, on work that has not been started."""
        plan, again = load_plan(scope.local, self.epic_id), f"`harnessctl next {self.epic_id}`"
        if self.stage in ("CLARIFY", "SPEC") and not (plan.criteria or plan.possible_criteria):
            remedy = f"In {plan.spec_paths[0]}, list them under `Acceptance Criteria`. Then run {again}."
            raise WorkToDo("The spec has no acceptance criteria", remedy)
        if self.stage == "PLAN" and plan.lacks_tasks:
            create = f'`harnessctl task create {self.epic_id} TITLE --criterion "ID: what a test will show"`'
            how = (
                "Write the task list, with a `- [ ]` line for each"
                if plan.linked
                else f"Add each task with {create}"
            )
            raise WorkToDo(plan.lacks_tasks.cause, f"{how}. Then run {again}.")
        if self.stage == "EXECUTE" and (tasks := list(plan.unfinished_tasks())):
            left = first_few([f"{task.id} ({one_line(task.title, 60)})" for task in tasks])
            how = (
                f"Build them, tick them in {tasks[0].path}, then run {again}."
                if plan.linked
                else f"Build them, then run `harnessctl next {self.epic_id} -- YOUR TEST COMMAND`."
            )
            raise WorkToDo(f"These tasks are not done: {left}", how)
        if not is_past(self.stage, "PLAN"):
            return
        require_tracked(scope)
        if failed := failed_test_command(scope, self.epic_id):
            raise TestsFailed(failed.cause, failed.remedy)

    def _finish_tasks(self, scope: Scope) -> None:
        # A receipt covers tracked files alone, so adding them later would outdate it.
        require_tracked(scope)
        workspace, command, self.tests = scope.local, self.tests, ()
        tasks = [task for _, task in load_tasks(workspace, self.epic_id) if task.status != "cancelled"]
        code, _ = run_tests(workspace, tasks, command, keep_stdout=self.keep_stdout)
        note_test_command(scope, self.epic_id, scope.masker.mask_command(command), code)
        if code:
            self._record_report()
            raise TestsFailed(f"The tests failed with exit code {code}", "Fix them, then run this again.")
        for task in tasks:
            set_status(workspace, task.id, "done")

    def _record_report(self) -> None:
        """Or skipping the test that failed would get the command through."""
        if self.options.junit:
            with suppress(HarnessError):  # The command may have failed before it wrote one.
                record_failed_tests(
                    open_case(resolve(self.options), ACCEPTANCE, self.epic_id, needs_change=False)
                )


def untracked_work(scope: Scope) -> list[str]:
    """Files that no reviewer would be sent, and that would leave a verdict incomplete."""
    return list(scope.change(scope.position.head or scope.position.repository.empty_tree).untracked)


def require_tracked(scope: Scope) -> None:
    if scope.local.in_git and (paths := untracked_work(scope.naming(scope.junit))):
        cause = f"Git does not track {some_paths(paths)}, so no reviewer can read it"
        remedy = "`git add` what belongs to the work, and list generated files in .gitignore."
        raise WorkToDo(cause, remedy)


def some_paths(paths: Sequence[str]) -> str:
    return first_few([one_line(shlex.quote(path)) for path in paths])
