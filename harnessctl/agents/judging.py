"""The work behind the hooks, which is loaded only once something has changed."""

import shlex
from pathlib import Path

from harnessctl import api
from harnessctl.agents.advancing import some_paths, untracked_work
from harnessctl.agents.briefing import briefing
from harnessctl.agents.hook_state import HookState
from harnessctl.agents.own_work import let_through, measured
from harnessctl.agents.protocols import Answer
from harnessctl.agents.verdicts import failing, in_each_project
from harnessctl.ledger.rounds import REVISIONS
from harnessctl.records.councils import COUNCILS
from harnessctl.records.disputes import is_disputable
from harnessctl.records.errors import ExitCode
from harnessctl.records.evidence import FAILING_TEST
from harnessctl.records.text import one_line
from harnessctl.records.verdicts import Verdict
from harnessctl.reports.wording import counted
from harnessctl.workspace.root import HARNESS_FOLDER, find_workspace


def on_stop(options: api.Options, memory: HookState, *, is_unchanged: bool) -> Answer | None:
    """`is_unchanged`: the agent was sent back and has edited nothing. A dispute may still have cleared it."""
    memory.began = memory.began or _yesterday(options)
    scopes = [measured(each, memory.began) for each in in_each_project(options)]
    loose = sorted({path for scope in scopes for path in untracked_work(scope)})
    is_new, memory.asked_about = not set(loose) <= set(memory.asked_about), loose
    if is_new:
        return Answer(
            "agent",
            f"harnessctl cannot review files that git does not track: {some_paths(loose)}. `git add` those "
            "that you wrote, and list generated ones in .gitignore. Leave any others alone. Then finish.",
        )
    verdicts = [verdict for scope in scopes for verdict in failing(scope)]
    if not verdicts:
        memory.began = let_through(scopes[0], memory.began)
        return hand_over(f"could not read {some_paths(loose)}, which git does not track") if loose else None
    here, position = Path(options.directory), scopes[0].position
    # `review` would leave out what has been pushed.
    since = f" --base {fork}" if (fork := position.place.fork) and fork != position.starting_point else ""
    if why := needs_a_person(verdicts):
        return hand_over(why, _command(verdicts[0], here, since))
    verdicts = _with_blockers_in_code(verdicts)
    first = verdicts[0]
    blockers = [finding for verdict in verdicts for finding in verdict.blocking_findings]
    if memory.revisions >= REVISIONS or (is_unchanged and memory.revisions):
        after = "and the agent changed nothing" if is_unchanged else f"after {REVISIONS} revisions"
        titles = "; ".join(one_line(finding.title, 80) for finding in blockers[:3])
        return hand_over(
            f"still finds {counted(len(blockers), 'blocker')} {after}: {titles}", _command(first, here, since)
        )
    memory.revisions += 1
    # Only a report can show that a test which failed in one passes.
    report = " --junit REPORT" * any(
        each.check == FAILING_TEST for each in blockers if not scopes[0].policy.proof
    )
    then = "run the tests" + f" and `{_program(first, here)} review{since}{report}`" * bool(report)
    if first.epic_id:
        then = f"run `{_program(first, here)} next {first.epic_id}{report} -- YOUR TEST COMMAND`"
    dispute = (
        "If a finding is false, name the lines that show so: `harnessctl dispute FINDING --reason TEXT`. "
    )
    return Answer(
        "agent",
        f"{briefing(verdicts)}\n\nFix the cause of each in the code, with a test that shows it, then {then}. "
        f"{dispute * any(map(is_disputable, blockers))}This is revision {memory.revisions} of {REVISIONS}.",
    )


def _yesterday(options: api.Options) -> str | None:
    """A hook that came with the clone has no start on record, and its first turn may already be pushed."""
    repository = find_workspace(Path(options.directory), required=False).repository
    return (
        repository.run("rev-parse", "--verify", "--quiet", "HEAD@{1.day.ago}", ok=(0, 1, 128))
        .decode()
        .strip()
        or None
    )


def needs_a_person(verdicts: list[Verdict]) -> str | None:
    """Why no edit to the code would help. Causes alone, since a remedy may be to override."""
    for verdict in verdicts:
        if verdict.escalated:
            return f"still finds blockers after {REVISIONS} revisions, and a person must decide"
        if verdict.awaits_approval:
            return f"found that this change loosens its own gate, in {verdict.unapproved[0].path}"
    if _with_blockers_in_code(verdicts):
        return None
    if blocked := next((verdict for verdict in verdicts if _has_blockers(verdict)), None):
        return f"found blockers in the documents of {blocked.epic_id}"
    causes = [problem.cause for verdict in verdicts for problem in verdict.problems]
    causes += [seat.problem.cause for verdict in verdicts for seat in verdict.reviewers if seat.problem]
    return f"could not judge this change: {one_line(next(iter(causes), verdicts[0].verdict), 300)}"


def _with_blockers_in_code(verdicts: list[Verdict]) -> list[Verdict]:
    """An agent is never sent to edit what it is judged by."""
    return [each for each in verdicts if _has_blockers(each) and COUNCILS[each.council_type].judges_change]


def _has_blockers(verdict: Verdict) -> bool:
    """With a seat unanswered, a model's earlier blocker may be fixed for all that anyone knows."""
    is_outage = any(seat.problem for seat in verdict.reviewers)
    return any(each.check or each.status != "open" or not is_outage for each in verdict.blocking_findings)


def hand_over(why: str, command: str = "harnessctl review") -> Answer:
    return Answer("person", f"harnessctl {why.rstrip('.')}. The work has not passed; see `{command}`.")


def _command(verdict: Verdict, here: Path, since: str = "") -> str:
    council = f"council {verdict.council_type.removesuffix('_council')} {verdict.epic_id}"
    return f"{_program(verdict, here)} {council if verdict.epic_id else 'review' + since}"


def _program(verdict: Verdict, here: Path) -> str:
    """As typed in `here`, to reach the verdict's project."""
    workspace = find_workspace(here, required=False)
    if workspace.harness == verdict.project + HARNESS_FOLDER:
        return "harnessctl"
    return shlex.join(["harnessctl", "-C", str(workspace.root / verdict.project)])


def on_push(commit: str, branch: str, replaced: str | None, began: str | None) -> tuple[ExitCode, str]:
    scopes = [measured(each, began or replaced) for each in in_each_project(api.Options(head=commit))]
    position = scopes[0].position
    is_new = not replaced and branch != position.target_branch
    if is_new and position.default_is_remote and position.place.fork == commit:
        return ExitCode.PASSED, ""  # A new name for what the remote has already.
    verdicts = [verdict for scope in scopes for verdict in failing(scope)]
    if not verdicts:
        return ExitCode.PASSED, ""
    if why := needs_a_person(verdicts):
        return verdicts[0].exit_code(), hand_over(why, _command(verdicts[0], Path.cwd())).text
    return (
        ExitCode.BLOCKED,
        f"{briefing(_with_blockers_in_code(verdicts))}\n\n"
        "Fix the cause of each in the code, commit, and push again.",
    )
