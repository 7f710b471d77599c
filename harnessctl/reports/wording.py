"""The sentences that every report format shares. They are plain text: each format escapes them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from harnessctl.records.base import fingerprint
from harnessctl.records.councils import STANCES, Stance
from harnessctl.records.errors import ExitCode
from harnessctl.records.findings import Finding, rank
from harnessctl.records.text import one_line, slugify
from harnessctl.records.usage import Usage
from harnessctl.records.verdicts import SeatResult, Verdict, exit_code_for
from harnessctl.records.votes import Problem
from harnessctl.reports.proofs import proof_line

NO_MODEL = "no model reviewed"
MUST_FIX, WORTH_A_LOOK, SET_ASIDE = "Must fix", "Worth a look", "Set aside"
DELETED = " (deleted; the line is in the base)"
# Where formats that demand a path put what is about no file.
NO_FILE = ".harness"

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

    def __str__(self) -> str:
        return f"{sentence(self.cause)} {self.remedy}".strip()


def outcome(verdict: Verdict) -> Outcome:
    """Only `passed` may be shown as green: the other ways to exit 0 are each less than a clean review."""
    if not verdict.passed:
        return _FAILURES[verdict.exit_code()]
    if verdict.override:
        return "overridden"
    if checks_only(verdict):
        return "checks-only"
    return "conditions" if STANCES[verdict.verdict] is Stance.CONDITIONS else "passed"


def subject(verdict: Verdict) -> str:
    name = f"{verdict.council_type} on {verdict.epic_id}" if verdict.epic_id else "review"
    return f"{name} in {verdict.project}" if verdict.project else name


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: -rank(finding.severity))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def sentence(text: str) -> str:
    text = text.strip()
    return text + ("" if text.endswith((".", "!", "?", "。")) else ".")


def headline(verdict: Verdict) -> str:
    said = "; ".join(remarks(verdict))
    return f"{verdict.verdict}: {subject(verdict)}" + (f" ({said})" if said else "")


def remarks(verdict: Verdict) -> list[str]:
    """Anything that changes how far to trust the verdict word."""
    found = ["report only, not enforcing"] * verdict.report_only
    if override := verdict.override:
        said = f"the council said {override.replaces}" if override.replaces else "the council had not judged"
        found += [f"an override by {override.by}", said]
    elif verdict.escalated:
        found.append("escalated: a person must act")
    elif verdict.awaits_approval:
        found.append("a person must approve")
    if checks_only(verdict):
        found.append(f"checks only, {NO_MODEL}")
    if verdict.replayed:
        found.append("replayed")
    return found


def reason(verdict: Verdict) -> str:
    """Why it does not pass, in one line. Empty for a pass."""
    if verdict.passed:
        return ""
    if blockers := worst_first(verdict.blocking_findings):
        more = f" (and {len(blockers) - 1:,} more)" if blockers[1:] else ""
        return f"{MUST_FIX}: {one_line(blockers[0].title, 120)}{more}"
    causes = [obstacle.cause for obstacle in obstacles(verdict.reviewers, verdict.problems)]
    return one_line(next(iter(causes or [seat.summary for seat in verdict.reviewers if objects(seat)]), ""))


def blockers_heading(verdict: Verdict) -> str:
    return "Overridden findings" if verdict.override else MUST_FIX


def advisory(findings: Iterable[Finding]) -> list[tuple[str, list[Finding]]]:
    """Those that are true, apart from those that were refuted or waived. Each group has a heading."""
    ordered = worst_first(findings)
    groups = {WORTH_A_LOOK: [f for f in ordered if f.stands], SET_ASIDE: [f for f in ordered if f.demoted]}
    return [(heading, group) for heading, group in groups.items() if group]


def why_not_blocking(finding: Finding) -> tuple[str, str]:
    """A label and a text, which is empty if there is nothing to say."""
    return ("Does not count", finding.demoted) if finding.demoted else ("Can wait", finding.follow_up or "")


def checks_only(verdict: Verdict) -> bool:
    """Also when policy names a model, but every changed file was excluded from what it would read."""
    nothing_to_read = {file.status for file in verdict.files} == {"excluded"} and verdict.engine != "external"
    return verdict.engine == "rules" or (
        nothing_to_read and not any(seat.model for seat in verdict.reviewers)
    )


def answered_line(seats: Sequence[SeatResult]) -> str:
    if not seats:
        return "No seat sat"
    did = "ran checks alone" if all(seat.engine == "rules" for seat in seats) else "answered"
    return f"{sum(seat.problem is None for seat in seats)} of {counted(len(seats), 'seat')} {did}"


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
    work = [file for file in verdict.files if file.rule != "harness-data"]
    files = Counter(file_status(verdict, file.status) for file in work)
    verb = "checked" if verdict.engine == "rules" else "reviewed"
    others = [f"{files[status]:,} {status}" for status in ("excluded", "unread") if files[status]]
    if records := len(verdict.files) - len(work):
        others.append(f"besides {records:,} of harnessctl's own")
    return ", ".join([f"{files[verb]:,} of {counted(len(work), 'file')} {verb}", *others])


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


def spent_line(verdict: Verdict) -> str:
    cost = cost_line(verdict.usage)
    return (
        f"Replayed at no cost. The first run took {cost}"
        if verdict.replayed and verdict.usage.requests
        else cost
    )


def seat_source(seat: SeatResult, seats: Sequence[SeatResult]) -> str:
    """If no seat had a model, the headline says so."""
    if seat.engine == "rules" and any(other.engine != "rules" for other in seats):
        return "checks only"
    return seat.model or ""


def seat_facts(seat: SeatResult) -> list[str]:
    found = f"{counted(seat.findings_count, 'finding')}, worst {seat.severity}"
    return ([f"no answer ({seat.problem.kind})"] if seat.problem else []) + [found] * bool(
        seat.findings_count
    )


def seat_remark(seat: SeatResult) -> str:
    """Its summary, if that is its only reason to object, or a program's account of what was left out."""
    return seat.summary if seat.engine == "program" or (objects(seat) and not seat.findings_count) else ""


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
        answered_line(verdict.reviewers),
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
    lines += [f"Could not be judged: {each}" for each in obstacles(verdict.reviewers, verdict.problems)]
    lines += [f"Condition: {condition}" for condition in verdict.conditions]
    lines += [f"Waived: {found.id} {found.title}" for found in verdict.advisory_findings if found.waived]
    lines += [f"Notice: {notice}" for notice in verdict.notices]
    for seat in verdict.reviewers:
        source = seat_source(seat, verdict.reviewers)
        lines.append(f"Seat {seat.role}: {seat.verdict}" + (f" ({source})" if source else ""))
    return [line for line in (*lines, spent_line(verdict)) if line]


def file_lines(verdict: Verdict) -> list[str]:
    """Unread files first."""
    return [
        f"{file_status(verdict, file.status).capitalize()}: {file.path}"
        + (f" ({file.rule})" if file.rule else "")
        for file in sorted(verdict.files, key=lambda file: file.status != "unread")
    ]


def file_status(verdict: Verdict, status: str) -> str:
    """A verdict calls a file reviewed when it was put before the seats, whatever came of that."""
    if status != "reviewed":
        return status
    if verdict.reviewers and all(seat.problem for seat in verdict.reviewers):
        return "unjudged"
    return "checked" if verdict.engine == "rules" else status


def reasons(finding: Finding, most_claims: int | None = None) -> list[tuple[str, str]]:
    """What is wrong and how to fix it, each text with its label."""
    labelled = [
        why_not_blocking(finding),
        ("Why", finding.explanation),
        *(("Also", claim) for claim in finding.other_claims[:most_claims]),
        ("Fix", finding.recommendation),
    ]
    return [(label, text) for label, text in labelled if text.strip()]


def finding_lines(finding: Finding) -> list[str]:
    """A finding in full, for formats that have no layout of their own."""
    labelled = [
        ("At", place(finding)),
        ("Quote", finding.quote),
        *reasons(finding),
        ("Proof", proof_line(finding)),
        ("From", origin(finding)),
    ]
    details = [f"{label}: {text.strip()}" for label, text in labelled if text.strip()]
    return [f"{finding.id} {finding.severity}: {finding.title}".strip(), *details]


def standing_findings(verdict: Verdict) -> list[tuple[Finding, bool]]:
    """Blockers first, each with whether it is one. Refuted and waived findings are left out."""
    others = worst_first(finding for finding in verdict.advisory_findings if finding.stands)
    blocking = worst_first(verdict.blocking_findings)
    return [(finding, True) for finding in blocking] + [(finding, False) for finding in others]


def rule(finding: Finding) -> str:
    return f"check/{slugify(finding.check, 80)}" if finding.check else f"review/{finding.severity}"


def identity(verdict: Verdict, finding: Finding) -> str:
    """By which another tool can follow a finding from run to run."""
    return fingerprint(subject(verdict), finding.id or [finding.location, finding.title])
