"""The layout of a verdict, or of single votes, in a terminal or a log."""

import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from harnessctl.councils.next_step import Situation, next_step
from harnessctl.records.errors import ExitCode
from harnessctl.records.findings import CriterionResult, Finding
from harnessctl.records.text import first_few, one_line
from harnessctl.records.usage import Usage
from harnessctl.records.verdicts import SeatResult, Verdict, exit_code_for
from harnessctl.records.votes import FileCoverage, Problem, Vote
from harnessctl.reports import wording
from harnessctl.reports.lines import Line, Span, line, print_lines
from harnessctl.reports.proofs import proof_line

_OUTCOME_COLOURS = {
    ExitCode.PASSED: "green",
    ExitCode.BLOCKED: "red",
    ExitCode.REVISE: "yellow",
    ExitCode.INCOMPLETE: "magenta",
    ExitCode.ESCALATED: "red",
}
_QUALIFIED_PASSES = {"overridden": "yellow", "conditions": "yellow", "checks-only": "blue"}
_SEVERITY_STYLES = {"critical": "bold reverse red", "high": "bold red", "medium": "yellow"}
_CRITERION_STYLES = {"met": "green", "unmet": "bold red", "unverifiable": "yellow", "unanswered": "yellow"}
_QUOTED_ROWS = 8
_LISTED_PATHS = 10
_SCREENFUL = 40


def print_verdict(
    verdict: Verdict,
    *,
    path: str | None = None,
    strict: bool = False,
    situation: Situation | None = None,
    steps: bool = True,
) -> None:
    colour = _QUALIFIED_PASSES.get(wording.outcome(verdict), _OUTCOME_COLOURS[verdict.exit_code(strict)])
    headline = one_line(wording.headline(verdict), limit=500)
    word, rest = headline[: len(verdict.verdict)], headline[len(verdict.verdict) :]
    banner = line((word, f"bold reverse {colour}"), (rest, "bold"))
    lines = [banner, *_summary(verdict), *_body(verdict), line()]
    if len(lines) > _SCREENFUL:
        # The first screen has scrolled away.
        lines += [banner, *[line(wording.reason(verdict))] * (not verdict.passed)]
    lines.append(line((wording.spent_line(verdict), "dim")))
    if path:
        lines.append(line((f"Verdict file: {one_line(path, limit=1000)}", "dim"), wrap=False))
    if steps:
        lines.append(_next(next_step(verdict, strict, situation)))
    print_lines(lines)


def print_votes(votes: Sequence[Vote], paths: Sequence[str]) -> None:
    seats = [_as_seat(vote) for vote in votes]
    findings = [finding for vote in votes for finding in vote.findings]
    rules_only = f" ({wording.NO_MODEL})" if all(v.engine == "rules" for v in votes) else ""
    print_lines(
        [
            line((f"Votes only, no verdict: {wording.answered_line(seats)}{rules_only}", "bold")),
            *_section("Seats", _seats(seats)),
            *_section("Could not be judged", _problems(seats, [v.unexamined for v in votes if v.unexamined])),
            *_section("Findings", _in_full(finding for finding in findings if finding.stands)),
            *_section(wording.SET_ASIDE, _in_brief(f for f in findings if f.demoted and f.status != "fixed")),
            *_section("Fixed", _fixed(finding for finding in findings if finding.status == "fixed")),
            *_section("Criteria", _criteria([result for vote in votes for result in vote.criteria])),
            *_section("Conditions", _bullets(text for vote in votes for text in vote.conditions)),
            *_files(list({file.path: file for vote in votes for file in vote.files}.values())),
            *_section("Vote files", (line(path, indent=2, wrap=False) for path in paths)),
            line(),
            line((wording.cost_line(sum((vote.usage for vote in votes), Usage())), "dim")),
            _next("Once every seat has voted, run `harnessctl aggregate TYPE EPIC --votes DIR`."),
        ]
    )


def _as_seat(vote: Vote) -> SeatResult:
    shared = {name: value for name, value in vote if name in SeatResult.model_fields}
    return SeatResult(**{**shared, "findings_count": sum(finding.stands for finding in vote.findings)})


def _summary(verdict: Verdict) -> Iterator[Line]:
    facts = [wording.answered_line(verdict.reviewers), f"{verdict.risk_level} risk"]
    if verdict.round:
        facts.append(f"round {verdict.round}")
    if verdict.base:
        facts.append(f"base {one_line(verdict.base)[:10]}")
    yield line(", ".join(facts))
    if files := wording.files_line(verdict):
        yield line(files)
    if changes := wording.changes_line(verdict):
        yield line(f"Findings: {changes}")
    if override := verdict.override:
        yield from _section("Override", _bullets([f"{override.by}, {override.at}: {override.reason}"]))


def _body(verdict: Verdict) -> Iterator[Line]:
    yield from _section(wording.blockers_heading(verdict), _in_full(verdict.blocking_findings))
    yield from _section("Could not be judged", _problems(verdict.reviewers, verdict.problems))
    yield from _section("Conditions", _bullets(verdict.conditions))
    for heading, findings in wording.advisory(verdict.advisory_findings):
        yield from _section(heading, _in_brief(findings))
    yield from _section("Fixed", _fixed(verdict.fixed_findings))
    yield from _section("Criteria", _criteria(verdict.criteria))
    yield from _section("Seats", _seats(verdict.reviewers))
    yield from _files(verdict.files)
    yield from _section("Notices", _bullets(verdict.notices))


def _section(title: str, content: Iterable[Line]) -> list[Line]:
    lines = list(content)
    return [line(), line((title, "bold underline")), *lines] if lines else []


def _bullets(texts: Iterable[str]) -> Iterator[Line]:
    return (line("- ", text, indent=2) for text in texts)


def _next(step: str) -> Line:
    # Left for the terminal to wrap, so that a command can be copied whole.
    pieces = one_line(step, limit=2000).split("`")
    spans = ((f"`{piece}`", "cyan") if index % 2 else piece for index, piece in enumerate(pieces))
    return line(("Next: ", "bold"), *spans, wrap=False)


def _seats(seats: Sequence[SeatResult]) -> Iterator[Line]:
    role_width = max((len(one_line(seat.role)) for seat in seats), default=0)
    word_width = max((len(one_line(seat.verdict)) for seat in seats), default=0)
    for seat in seats:
        source = wording.seat_source(seat, seats)
        yield line(
            f"{one_line(seat.role):{role_width}}  ",
            (f"{one_line(seat.verdict):{word_width}}", _OUTCOME_COLOURS[exit_code_for(seat.verdict)]),
            *(f"  {one_line(fact)}" for fact in wording.seat_facts(seat)),
            *((f"  {one_line(fact)}", "dim") for fact in (source, seat.record) if fact),
            indent=2,
        )
        if remark := wording.seat_remark(seat):
            yield line(one_line(remark, limit=500), indent=4)


def _problems(seats: Sequence[SeatResult], others: Sequence[Problem]) -> Iterator[Line]:
    for cause, remedy, roles in wording.obstacles(seats, others):
        yield line((cause, "magenta"), indent=2)
        yield from _labelled("Seats", ", ".join(roles))
        yield from _labelled("Remedy", remedy)


def _labelled(label: str, text: str) -> list[Line]:
    return [line((f"{label}: ", "dim"), text.strip(), indent=4)] if text.strip() else []


def _heading(finding: Finding) -> Line:
    identity: list[Span] = [(one_line(finding.id), "dim"), "  "] if finding.id else []
    return line(
        *identity,
        (finding.severity, _SEVERITY_STYLES.get(finding.severity, "")),
        "  ",
        (one_line(finding.title, limit=300), "bold"),
        (" (still open)" if finding.status == "open" else "", "yellow"),
        indent=2,
    )


def _place(finding: Finding) -> list[Line]:
    deleted = wording.DELETED if finding.side == "base" else ""
    place = line((finding.location, "cyan"), (deleted, "dim"), indent=4, wrap=False)
    return [place] if finding.path else []


def _quote(quote: str) -> Iterator[Line]:
    rows = textwrap.dedent(quote).strip("\n").splitlines()
    for row in rows[:_QUOTED_ROWS]:
        yield line(("| ", "dim"), row if len(row) <= 400 else f"{row[:400]}...", indent=4)
    if len(rows) > _QUOTED_ROWS:
        yield line((f"| ... and {wording.counted(len(rows) - _QUOTED_ROWS, 'more line')}", "dim"), indent=4)


def _in_full(findings: Iterable[Finding]) -> Iterator[Line]:
    for index, finding in enumerate(wording.worst_first(findings)):
        if index:
            yield line()
        yield _heading(finding)
        yield from _place(finding)
        yield from _quote(finding.quote)
        for label, text in wording.reasons(finding):
            yield from _labelled(label, text)
        if finding.proof:
            yield from _labelled("Proof", f"{proof_line(finding)} (harnessctl reproduce {finding.id})")
            yield from _quote("\n".join(finding.proof.head.output.splitlines()[-_QUOTED_ROWS:]))
        yield from _labelled("From", wording.origin(finding))


def _in_brief(findings: Iterable[Finding]) -> Iterator[Line]:
    for finding in wording.worst_first(findings):
        yield _heading(finding)
        yield from _place(finding)
        if finding.stands:
            yield from _quote(finding.quote.strip().partition("\n")[0])
            yield from _labelled("Why", one_line(finding.explanation, limit=500))
            yield from _labelled("Fix", one_line(finding.recommendation, limit=500))
            yield from _labelled("Proof", proof_line(finding))
        label, why = wording.why_not_blocking(finding)
        yield from _labelled(label, one_line(why, limit=500))


def _fixed(findings: Iterable[Finding]) -> Iterator[Line]:
    for finding in findings:
        yield line((one_line(finding.id), "dim"), "  ", (one_line(finding.title), "green"), indent=2)
        yield from _labelled(
            "Proof", proof_line(finding) if finding.proof and finding.proof.after_fix else ""
        )


def _criteria(criteria: Sequence[CriterionResult]) -> Iterator[Line]:
    width = max((len(criterion.status) for criterion in criteria), default=0)
    for criterion in criteria:
        status = (f"{criterion.status:{width}}", _CRITERION_STYLES[criterion.status])
        text = f"{criterion.id} {criterion.text}"
        yield line(status, "  ", one_line(text, len(text)), indent=2)
        yield from _labelled("Code", ", ".join(criterion.code))
        yield from _labelled("Tests", ", ".join(criterion.tests))


def _files(files: Sequence[FileCoverage]) -> Iterator[Line]:
    for status in ("unread", "excluded"):
        by_rule = defaultdict(list)
        for file in files:
            if file.status == status:
                by_rule[file.rule or "no reason given"].append(one_line(file.path))
        listed = (f"{rule}: {first_few(paths, count=_LISTED_PATHS)}" for rule, paths in by_rule.items())
        yield from _section(f"{status.capitalize()} files", _bullets(listed))
