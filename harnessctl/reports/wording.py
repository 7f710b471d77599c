"""The sentences that every report format shares. They are plain text: each format escapes them."""

import shlex
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from harnessctl.records.councils import COUNCILS, STANCES, Stance
from harnessctl.records.errors import ExitCode
from harnessctl.records.findings import Finding, rank
from harnessctl.records.usage import Usage
from harnessctl.records.verdicts import SeatResult, Verdict, exit_code_for
from harnessctl.records.votes import Problem

NO_MODEL = "no model reviewed"
DELETED = " (deleted; the line is in the base)"
_STAGE_AFTER = {"light_council": "PLAN", "plan_council": "EXECUTE", "acceptance_council": "DONE"}

Outcome = Literal[
    "passed", "conditions", "checks-only", "overridden", "revise", "blocked", "incomplete", "escalated"
]
_FAILURES: dict[ExitCode, Outcome] = {
    ExitCode.BLOCKED: "blocked",
    ExitCode.REVISE: "revise",
    ExitCode.INCOMPLETE: "incomplete",
    ExitCode.ESCALATED: "escalated",
}


class Obstacle(NamedTuple):
    """One reason why something was not judged, and the seats that it silenced."""

    cause: str
    remedy: str
    roles: list[str]


def outcome(verdict: Verdict) -> Outcome:
    """Only `passed` may be shown as green: the other ways to exit 0 are each less than a clean review."""
    if not verdict.passed:
        return _FAILURES[verdict.exit_code()]
    if verdict.override:
        return "overridden"
    if verdict.engine == "rules":
        return "checks-only"
    return "conditions" if STANCES[verdict.verdict] is Stance.CONDITIONS else "passed"


def subject(verdict: Verdict) -> str:
    return f"{verdict.council_type} on {verdict.epic_id}" if verdict.epic_id else "review"


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: -rank(finding.severity))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def headline(verdict: Verdict) -> str:
    """The verdict word, what it is about, and anything that changes how far to trust it."""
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
    return f"{verdict.verdict}: {subject(verdict)}" + (f" ({'; '.join(remarks)})" if remarks else "")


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
    verb = file_status(verdict, "reviewed")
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


def seat_source(seat: SeatResult) -> str:
    return "checks only" if seat.engine == "rules" else seat.model or ""


def objects(seat: SeatResult) -> bool:
    """A vote made elsewhere may object without a finding, and then its summary is its only reason."""
    return seat.problem is None and exit_code_for(seat.verdict) is not ExitCode.PASSED


def place(finding: Finding) -> str:
    """Empty for a finding about no file."""
    return finding.location + (DELETED if finding.side == "base" else "") if finding.path else ""


def origin(finding: Finding) -> str:
    return ", ".join([*finding.roles, *([f"check {finding.check}"] if finding.check else [])])


def override_line(verdict: Verdict) -> str:
    override = verdict.override
    return f"Overridden by {override.by} at {override.at}: {override.reason}" if override else ""


def obstacles(seats: Sequence[SeatResult], others: Sequence[Problem]) -> list[Obstacle]:
    affected: dict[tuple[str, str], list[str]] = {}
    for seat in seats:
        if seat.problem:
            affected.setdefault((seat.problem.cause, seat.problem.remedy), []).append(seat.role)
    for problem in others:
        affected.setdefault((problem.cause, problem.remedy), [])
    return [Obstacle(cause, remedy, roles) for (cause, remedy), roles in affected.items()]


def facts(verdict: Verdict) -> list[str]:
    """What every report states: who answered, what was read, and at which commit."""
    stated = [
        seats_line(verdict),
        files_line(verdict),
        f"{verdict.risk_level} risk" if verdict.digest else "",
        f"round {verdict.round}" if verdict.round else "",
        f"head {verdict.head[:12]}" if verdict.head else "no head commit recorded",
        f"base {verdict.base[:12]}" if verdict.base else "",
    ]
    return [fact for fact in stated if fact]


def account(verdict: Verdict) -> list[str]:
    """The verdict less its findings, as lines, for formats that have no layout of their own."""
    lines = [headline(verdict), ", ".join(facts(verdict)), override_line(verdict)]
    lines += [
        f"Could not be judged: {obstacle.cause.rstrip('.')}. {obstacle.remedy}".strip()
        for obstacle in obstacles(verdict.reviewers, verdict.problems)
    ]
    lines += [f"Condition: {condition}" for condition in verdict.conditions]
    lines += [f"Notice: {notice}" for notice in verdict.notices]
    for seat in verdict.reviewers:
        source = seat_source(seat)
        lines.append(f"Seat {seat.role}: {seat.verdict}" + (f" ({source})" if source else ""))
    return [line for line in (*lines, cost_line(verdict.usage)) if line]


def file_lines(verdict: Verdict) -> list[str]:
    """Unread files first."""
    return [
        f"{file_status(verdict, file.status).capitalize()}: {file.path}"
        + (f" ({file.rule})" if file.rule else "")
        for file in sorted(verdict.files, key=lambda file: file.status != "unread")
    ]


def file_status(verdict: Verdict, status: str) -> str:
    return "checked" if status == "reviewed" and verdict.engine == "rules" else status


def finding_lines(finding: Finding) -> list[str]:
    """A finding in full, for formats that have no layout of their own."""
    labelled = [
        ("At", place(finding)),
        ("Does not count", finding.demoted),
        ("Quote", finding.quote),
        ("Why", finding.explanation),
        *(("Also", claim) for claim in finding.other_claims),
        ("Fix", finding.recommendation),
        ("From", origin(finding)),
    ]
    details = [f"{label}: {text.strip()}" for label, text in labelled if text and text.strip()]
    return [f"{finding.id} {finding.severity}: {finding.title}".strip(), *details]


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
