"""The line that tells a person what to do about a verdict."""

import shlex
from dataclasses import dataclass
from typing import TYPE_CHECKING

from harnessctl.records.councils import COUNCILS, STANCES, Stance
from harnessctl.records.disputes import is_disputable
from harnessctl.records.errors import ExitCode
from harnessctl.records.steps import Step, step_for
from harnessctl.records.verdicts import Verdict
from harnessctl.workspace.state import NEXT_STAGES, gates_crossed, load_state

if TYPE_CHECKING:
    from harnessctl.scope.model import Scope


@dataclass(frozen=True)
class Situation:
    """What bears on the next step and is not in the verdict."""

    # The epic's; None for `review`.
    stage: str | None
    # Whether `gate` takes a verdict that no model had a part in.
    accepts_rules: bool
    aggregating: bool = False
    # Under `next`, which is then the command to run again.
    advancing: bool = False


def situation_of(scope: "Scope", epic_id: str | None, *, aggregating: bool = False) -> Situation:
    stage = load_state(scope.content, epic_id).current_stage if epic_id else None
    return Situation(stage, scope.accepts_rules, aggregating)


def step_after(verdict: Verdict, strict: bool = False, situation: Situation | None = None) -> Step:
    """`next_step`, for a program."""
    if verdict.report_only:
        return Step("none", next_step(verdict, strict, situation))
    step = step_for(verdict.exit_code(strict), next_step(verdict, strict, situation))
    counts = verdict.engine != "rules" or (situation and situation.accepts_rules)
    if step.action == "none" and verdict.epic_id and counts and verdict.council_type != "release_council":
        return step._replace(action="run", arguments=("next", verdict.epic_id))
    return step


def next_step(verdict: Verdict, strict: bool = False, situation: Situation | None = None) -> str:
    """What to do now, with commands in backticks."""
    advice = _advice(verdict, strict, situation)
    # Two projects can each have an epic of that name.
    is_elsewhere = verdict.project and verdict.epic_id and "`" in advice
    return f"{advice} Run that in {verdict.project}." if is_elsewhere else advice


def _advice(verdict: Verdict, strict: bool, situation: Situation | None) -> str:
    target = (verdict.council_type, verdict.epic_id or "")
    rerun = _command("council", *target) if verdict.epic_id else _command("review")
    if situation and situation.advancing:
        rerun = _command("next", target[1], *(("--", "TESTS") if COUNCILS[target[0]].judges_change else ()))
    code = verdict.exit_code(strict)
    if verdict.report_only and not verdict.override:
        would = "have stopped the work" if code else "have let the work pass"
        return f"This run is not enforcing, and satisfies no gate. If it were, it would {would}."
    if code is ExitCode.PASSED:
        return _after_passing(verdict, situation, rerun)
    if verdict.awaits_approval:
        return f"Undo the loosening, or a person must run {_command('approve', '--reason', 'TEXT')}."
    if code is ExitCode.ESCALATED:
        retry, override = (_command(name, *target, "--reason", "TEXT") for name in ("retry", "override"))
        return f"A person must decide: allow more rounds with {retry}, or pass it as it is with {override}."
    if code is ExitCode.INCOMPLETE:
        only = [word for seat in verdict.reviewers if seat.problem for word in ("--only", seat.role)]
        if only and situation and situation.aggregating:
            vote = _command("council", *target, *only)
            return f"This is not a pass. Make the missing votes with {vote}, then aggregate again."
        return f"This is not a pass. Put right what could not be judged, then run {rerun} again."
    if STANCES[verdict.verdict] is Stance.CONDITIONS:
        return f"Conditions do not pass under --strict. Meet them, then run {rerun} again."
    if not verdict.blocking_findings or verdict.engine == "external":
        return f"Address what the seats objected to, then run {rerun} again."
    blockers = verdict.blocking_findings
    fix = f"Fix the blocking finding{'s' * (len(blockers) > 1)}, then run {rerun} again."
    if not any(map(is_disputable, blockers)):
        return fix
    dispute = _command("dispute", "FINDING" if blockers[1:] else blockers[0].id, "--reason", "TEXT")
    return f"{fix} If the repository shows that {'one' if blockers[1:] else 'it'} is wrong, run {dispute}."


def _after_passing(verdict: Verdict, situation: Situation | None, rerun: str) -> str:
    if verdict.override:
        return "The override holds for this content only. Any change needs a new verdict."
    if verdict.engine == "rules" and not (situation and situation.accepts_rules):
        if not verdict.epic_id:
            return f"The checks found nothing that blocks. For a review, run {rerun} with a model."
        return (
            f'`harnessctl gate` refuses the checks alone unless policy says `engine = "rules"`. '
            f"For a review, run {rerun} with a model."
        )
    if verdict.council_type == "release_council":
        return "Meet the conditions, then release." if verdict.conditions else "Nothing blocks the release."
    if not verdict.epic_id:
        return "Nothing blocks this change."
    own_stage = COUNCILS[verdict.council_type].stage
    if not (stage := situation and situation.stage):
        where = _command("state", "get", verdict.epic_id)
        return f"This council does not hold the epic back. To see its stage, run {where}."
    for target in NEXT_STAGES[stage]:
        if verdict.council_type in gates_crossed(stage, target):
            return f"To move on from {stage}, run {_command('state', 'transition', verdict.epic_id, target)}."
    return (
        f"This council guards the move out of {own_stage}, and the epic is at {stage}. "
        f"For its next stage, run {_command('state', 'get', verdict.epic_id)}."
    )


def _command(*arguments: str) -> str:
    return f"`harnessctl {shlex.join(arguments)}`"
