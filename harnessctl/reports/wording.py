"""The sentences that every report format shares. They are plain text: each format escapes them."""

import shlex
from collections import Counter
from collections.abc import Sequence

from harnessctl.records.councils import COUNCILS, STANCES, Stance
from harnessctl.records.errors import ExitCode
from harnessctl.records.usage import Usage
from harnessctl.records.verdicts import SeatResult, Verdict

NO_MODEL = "no model reviewed"
_STAGE_AFTER = {"light_council": "PLAN", "plan_council": "EXECUTE", "acceptance_council": "DONE"}


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def headline(verdict: Verdict) -> str:
    """The verdict word, what it is about, and anything that changes how far to trust it."""
    subject = f"{verdict.council_type} on {verdict.epic_id}" if verdict.epic_id else "review"
    remarks = []
    if override := verdict.override:
        said = f"the council said {override.replaces}" if override.replaces else "the council had not judged"
        remarks += [f"an override by {override.by}", said]
    elif verdict.escalated:
        remarks.append("escalated: a person must act")
    if verdict.engine == "rules":
        remarks.append(f"checks only, {NO_MODEL}")
    if verdict.replayed:
        remarks.append("replayed")
    return f"{verdict.verdict}: {subject}" + (f" ({'; '.join(remarks)})" if remarks else "")


def answered_line(seats: Sequence[SeatResult]) -> str:
    if not seats:
        return "No seat sat"
    return f"{sum(seat.problem is None for seat in seats)} of {counted(len(seats), 'seat')} answered"


def seats_line(verdict: Verdict) -> str:
    return answered_line(verdict.reviewers)


def changes_line(verdict: Verdict) -> str:
    """How the blocking findings moved since the last round; empty if there are none to speak of."""
    if not verdict.blocking_findings and not verdict.fixed_findings:
        return ""
    still_open = sum(finding.status == "open" for finding in verdict.blocking_findings)
    new = len(verdict.blocking_findings) - still_open
    return f"{len(verdict.fixed_findings)} fixed, {still_open} still open, {new} new"


def files_line(verdict: Verdict) -> str:
    """Empty for a council that judges no change."""
    if not verdict.files:
        return ""
    files = Counter(file.status for file in verdict.files)
    verb = "checked" if verdict.engine == "rules" else "reviewed"
    others = [f"{files[status]:,} {status}" for status in ("excluded", "unread") if files[status]]
    return ", ".join([f"{files['reviewed']:,} of {counted(len(verdict.files), 'file')} {verb}", *others])


def cost_line(usage: Usage) -> str:
    if not (usage.requests or usage.total_input or usage.output_tokens):
        return "No model requests"
    if usage.cost_usd is None:
        cost = "cost unknown"
    else:
        cost = "under $0.01" if 0 < usage.cost_usd < 0.01 else f"${usage.cost_usd:,.2f}"
    cached = f" ({usage.cache_read_tokens:,} from cache)" if usage.cache_read_tokens else ""
    tokens = f"{counted(usage.total_input, 'token')} in{cached}, {usage.output_tokens:,} out"
    return f"{counted(usage.requests, 'request')}, {tokens}, {cost}"


def next_step(verdict: Verdict, strict: bool = False) -> str:
    """What to do now, with commands in backticks."""
    target = (verdict.council_type, verdict.epic_id or "")
    rerun = _command("council", *target) if verdict.epic_id else _command("review")
    code = verdict.exit_code(strict)
    if code is ExitCode.PASSED:
        return _after_passing(verdict)
    if code is ExitCode.ESCALATED:
        retry, override = (_command(name, *target, "--reason", "TEXT") for name in ("retry", "override"))
        return f"A person must decide: allow more rounds with {retry}, or pass it as it is with {override}."
    if code is ExitCode.INCOMPLETE:
        return f"This is not a pass. Put right what could not be judged, then run {rerun} again."
    if STANCES[verdict.verdict] is Stance.CONDITIONS:
        return f"Conditions do not pass under --strict. Meet them, then run {rerun} again."
    if not verdict.blocking_findings:
        return f"Address what the seats objected to, then run {rerun} again."
    first, *others = verdict.blocking_findings
    waive = _command("waive", "FINDING" if others or not first.id else first.id, "--reason", "TEXT")
    return (
        f"Fix the blocking finding{'s' if others else ''}, then run {rerun} again. "
        f"To accept {'one' if others else 'it'} instead, run {waive}."
    )


def _after_passing(verdict: Verdict) -> str:
    if verdict.override:
        return "The override holds for this content only. Any change needs a new verdict."
    if verdict.council_type == "release_council":
        return "Meet the conditions, then release." if verdict.conditions else "Nothing blocks the release."
    if not verdict.epic_id:
        return "Nothing blocks this change."
    move = _command("state", "transition", verdict.epic_id, _STAGE_AFTER[verdict.council_type])
    return f"To move on from {COUNCILS[verdict.council_type].stage}, run {move}."


def _command(*arguments: str) -> str:
    return f"`harnessctl {shlex.join(arguments)}`"
