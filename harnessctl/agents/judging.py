"""The work behind the hooks, which is loaded only once something has changed."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from harnessctl import api
from harnessctl.agents.advancing import some_paths, untracked_work
from harnessctl.agents.briefing import briefing
from harnessctl.agents.hook_state import HookState
from harnessctl.agents.protocols import Answer
from harnessctl.ci.planning import plan_for
from harnessctl.ledger.rounds import REVISIONS
from harnessctl.records.errors import ExitCode, HarnessError
from harnessctl.records.text import one_line
from harnessctl.records.verdicts import Verdict
from harnessctl.reports.wording import counted
from harnessctl.scope.base import NoChange
from harnessctl.scope.model import Scope
from harnessctl.scope.resolve import resolve
from harnessctl.workspace.epics import epic_ids
from harnessctl.workspace.state import is_past, load_state, state_path


def failing(scope: Scope) -> list[Verdict]:
    """Acceptance for the epics that CI would hold this change to, or else `review`."""
    try:
        epics = dict.fromkeys([*_due_in_ci(scope), *_uncommitted_epics(scope)])
        verdicts = [api.run_council("acceptance", epic_id, scope) for epic_id in epics]
        return [
            verdict
            for verdict in verdicts or [api.review(scope)]
            if not (verdict.passed or verdict.report_only)
        ]
    except NoChange:
        return []


def _due_in_ci(scope: Scope) -> list[str]:
    with suppress(NoChange):
        runs = plan_for(scope).runs
        return [run.epic_id for run in runs if run.epic_id and run.council.type == "acceptance_council"]
    return []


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


def on_stop(options: api.Options, memory: HookState, *, is_unchanged: bool) -> Answer | None:
    """`is_unchanged`: the agent was sent back and has edited nothing. A dispute may still have cleared it."""
    scope = resolve(options)
    # With no remote and no run yet, the default branch is measured from HEAD, past the agent's commits.
    is_unmeasured = not (scope.position.place.fork or scope.passes.start)
    if is_unmeasured and memory.began and scope.bases.has(memory.began):
        scope = resolve(replace(options, base=memory.began))
    loose = untracked_work(scope)
    is_new, memory.asked_about = not set(loose) <= set(memory.asked_about), loose
    if is_new:
        return Answer(
            "agent",
            f"harnessctl cannot review files that git does not track: {some_paths(loose)}. `git add` those "
            "that you wrote, and list generated ones in .gitignore. Leave any others alone. Then finish.",
        )
    verdicts = failing(scope)
    if not verdicts:
        return hand_over(f"could not read {some_paths(loose)}, which git does not track") if loose else None
    epic_id = verdicts[0].epic_id
    if why := needs_a_person(verdicts):
        return hand_over(why, epic_id)
    blockers = [finding for verdict in verdicts for finding in verdict.blocking_findings]
    if memory.revisions >= REVISIONS or (is_unchanged and memory.revisions):
        after = "and the agent changed nothing" if is_unchanged else f"after {REVISIONS} revisions"
        titles = "; ".join(one_line(finding.title, 80) for finding in blockers[:3])
        return hand_over(f"still finds {counted(len(blockers), 'blocker')} {after}: {titles}", epic_id)
    memory.revisions += 1
    then = f"run `harnessctl next {epic_id} -- YOUR TEST COMMAND`" if epic_id else "run the tests"
    return Answer(
        "agent",
        f"{briefing(verdicts)}\n\nFix the cause of each in the code, with a test that shows it, then {then}. "
        "If a finding is false, name the lines that show so: `harnessctl dispute FINDING --reason TEXT`. "
        f"This is revision {memory.revisions} of {REVISIONS}.",
    )


def needs_a_person(verdicts: list[Verdict]) -> str | None:
    """Why no edit to the code would help. Causes alone, since a remedy may be to override."""
    for verdict in verdicts:
        if verdict.escalated:
            return f"still finds blockers after {REVISIONS} revisions, and a person must decide"
        if verdict.awaits_approval:
            return f"found that this change loosens its own gate, in {verdict.unapproved[0].path}"
    if any(verdict.blocking_findings for verdict in verdicts):
        return None
    causes = [problem.cause for verdict in verdicts for problem in verdict.problems]
    causes += [seat.problem.cause for verdict in verdicts for seat in verdict.reviewers if seat.problem]
    return f"could not judge this change: {one_line(next(iter(causes), verdicts[0].verdict), 300)}"


def hand_over(why: str, epic_id: str | None = None) -> Answer:
    command = f"council acceptance {epic_id}" if epic_id else "review"
    return Answer(
        "person", f"harnessctl {why.rstrip('.')}. The work has not passed; see `harnessctl {command}`."
    )


def on_push(commit: str) -> tuple[ExitCode, str]:
    verdicts = failing(resolve(api.Options(head=commit)))
    if not verdicts:
        return ExitCode.PASSED, ""
    if why := needs_a_person(verdicts):
        return verdicts[0].exit_code(), hand_over(why, verdicts[0].epic_id).text
    return (
        ExitCode.BLOCKED,
        f"{briefing(verdicts)}\n\nFix the cause of each in the code, commit, and push again.",
    )
