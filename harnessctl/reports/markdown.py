"""Verdicts as Markdown: a report file, a step summary or a pull request comment."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from urllib.parse import quote

from harnessctl.councils.next_step import Situation, next_step
from harnessctl.records.findings import Finding
from harnessctl.records.verdicts import SeatResult, Verdict
from harnessctl.reports import wording
from harnessctl.reports.formats import Report
from harnessctl.reports.markdown_text import code, code_block, text
from harnessctl.reports.proofs import proof_line, proof_texts

_MARKS: dict[wording.Outcome, str] = {
    "passed": "✅",
    "conditions": "⚠️",
    "checks-only": "⚪",
    "overridden": "⚠️",
    "revise": "🟠",
    "blocked": "❌",
    "incomplete": "❓",
    "escalated": "🚨",
}
_IN_FULL_WHEN_CUT = 10
_PROOF_ROWS = 60
_CLAIMS = 5
# The order in which sections are given room.
_HEADLINE, _OUTCOME, _BLOCKERS, _REST = range(4)


@dataclass
class _Section:
    priority: int
    heading: str
    items: list[str]
    # A share of the room is kept for these, so that a flood of blockers cannot push them all out.
    always: int = 0
    shown: list[str] = field(default_factory=list)


def render(report: Report) -> str:
    return summary(report.verdicts, strict=report.strict, situation=report.situation)


def summary(
    verdicts: Sequence[Verdict],
    *,
    limit: int | None = None,
    full_report: str | None = None,
    strict: bool = False,
    situation: Situation | None = None,
    steps: bool = True,
) -> str:
    """At most `limit` characters. `full_report` is the address or name of the uncut report."""
    if not verdicts:
        return "## No verdict\n\nNothing was reviewed.\n"[:limit]
    ordered = sorted(verdicts, key=lambda verdict: verdict.passed)

    def laid_out(in_full: int | None) -> list[_Section]:
        return [
            section
            for verdict in ordered
            for section in _sections(verdict, next_step(verdict, strict, situation) if steps else "", in_full)
        ]

    whole = "".join(section.heading + "".join(section.items) for section in laid_out(None)).lstrip()
    if limit is None or len(whole) <= limit:
        return whole
    sections = laid_out(_IN_FULL_WHEN_CUT)
    everything = sum(len(section.items) for section in sections)
    _fill(sections, limit - len(_cut_note(everything, full_report)))
    if not sections[0].shown:
        return whole[:limit]
    kept = "".join(section.heading + "".join(section.shown) for section in sections if section.shown)
    left_out = everything - sum(len(section.shown) for section in sections)
    return (kept + _cut_note(left_out, full_report)).lstrip()


def finding_comment(finding: Finding) -> str:
    """An inline comment, which sits beside the code and so does not quote it."""
    return "\n\n".join([_title(finding), *_reasons(finding)]) + "\n"


def _fill(sections: Sequence[_Section], room: int) -> None:
    by_priority = sorted(sections, key=lambda section: section.priority)
    first = [(section, section.always) for section in by_priority]
    for section, most in first + [(section, len(section.items)) for section in by_priority]:
        for item in section.items[len(section.shown) : most]:
            size = len(item) + (0 if section.shown else len(section.heading))
            if size > room:
                break
            room -= size
            section.shown.append(item)


def _cut_note(left_out: int, full_report: str | None) -> str:
    if full_report and full_report.startswith(("https://", "http://")):
        where = f"See the [full report]({quote(full_report, safe=':/?#&=%')})."
    else:
        where = f"The full report is {code(full_report)}." if full_report else "See the full report."
    count = f" Items left out: {left_out:,}." if left_out else ""
    return f"\n---\n\n**Shortened to fit.**{count} {where}\n"


def _sections(verdict: Verdict, step: str, in_full: int | None) -> list[_Section]:
    headline = f"\n## {_MARKS[wording.outcome(verdict)]} {text(wording.headline(verdict), 500)}\n"
    changes = wording.changes_line(verdict)
    opening = [
        " · ".join(wording.facts(verdict)),
        wording.override_line(verdict),
        changes and f"Findings: {changes}",
    ]
    obstacles = [
        f"{obstacle} Seats: {', '.join(obstacle.roles)}." if obstacle.roles else str(obstacle)
        for obstacle in wording.obstacles(verdict.reviewers, verdict.problems)
    ]
    blockers = [
        _in_full(finding) if in_full is None or index < in_full else _in_brief(finding)
        for index, finding in enumerate(wording.worst_first(verdict.blocking_findings))
    ]
    fixed = [f"- {text(finding.title, 300)} {code(finding.id)}\n" for finding in verdict.fixed_findings]
    criteria = [
        _row(text(result.id), result.status, text(result.text, 300), _codes(result.code + result.tests))
        for result in verdict.criteria
    ]
    closing = [step and f"**Next:** {text(step)}", wording.spent_line(verdict)]
    seats = [_seat(seat, verdict.reviewers) for seat in verdict.reviewers]
    sections = [
        _Section(_HEADLINE, "", [headline], always=1),
        _Section(_OUTCOME, "", [f"\n{text(line)}\n" for line in opening if line], always=3),
        _Section(_BLOCKERS, _heading(wording.blockers_heading(verdict), blockers), blockers, always=1),
        _listed("Could not be judged", obstacles),
        _files(verdict, "unread", always=10),
        _listed("Conditions", verdict.conditions),
        *(
            _Section(_REST, _heading(heading, findings), list(map(_in_brief, findings)))
            for heading, findings in wording.advisory(verdict.advisory_findings)
        ),
        _listed("Notices", verdict.notices),
        _Section(_REST, _table("Seats", "Seat", "Vote", "Findings", "Answered by"), seats, always=10),
        _Section(_REST, _heading("Fixed", fixed), fixed),
        _Section(_REST, _table("Acceptance criteria", "Id", "Status", "Criterion", "Evidence"), criteria),
        _files(verdict, "reviewed"),
        _files(verdict, "excluded"),
        _Section(_REST, "", [f"\n{line}\n" for line in closing if line], always=2),
    ]
    return [section for section in sections if section.items]


def _heading(title: str, items: Sequence[object]) -> str:
    return f"\n### {title} ({len(items):,})\n\n"


def _listed(title: str, lines: Sequence[str]) -> _Section:
    return _Section(_REST, _heading(title, lines), [f"- {text(line)}\n" for line in lines], always=5)


def _files(verdict: Verdict, status: str, always: int = 0) -> _Section:
    items = [
        f"- {code(file.path)}{f': {text(file.rule, 300)}' if file.rule else ''}\n"
        for file in verdict.files
        if file.status == status
    ]
    title = f"{wording.file_status(verdict, status).capitalize()} files"
    return _Section(_REST, _heading(title, items), items, always)


def _table(title: str, *columns: str) -> str:
    return f"\n### {title}\n\n{_row(*columns)}{_row(*('---' for _ in columns))}"


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |\n"


def _codes(places: Sequence[str]) -> str:
    return ", ".join(map(code, places))


def _seat(seat: SeatResult, seats: Sequence[SeatResult]) -> str:
    found = f"{seat.findings_count}, worst {seat.severity}" if seat.findings_count else "none"
    if remark := text(wording.seat_remark(seat), 300):
        found = f"{found}. {remark}" if seat.findings_count else remark
    source = f"no answer ({seat.problem.kind})" if seat.problem else wording.seat_source(seat, seats)
    return _row(text(seat.role, 100), text(seat.verdict, 50), found, text(source, 100))


def _title(finding: Finding) -> str:
    still_open = " (still open)" if finding.status == "open" else ""
    return f"**{finding.severity.capitalize()}:** {text(finding.title, 300)}{still_open}"


def _place(finding: Finding) -> str:
    return code(finding.location) + (wording.DELETED if finding.side == "base" else "")


def _reasons(finding: Finding) -> list[str]:
    source = " · ".join(filter(None, [code(finding.id), text(wording.origin(finding), 300)]))
    return [
        *(
            f"**{label}:** {text(words, in_table=False)}"
            for label, words in wording.reasons(finding, _CLAIMS)
        ),
        *_proof(finding),
        source,
    ]


def _proof(finding: Finding) -> list[str]:
    if not finding.proof:
        return []
    folded = [
        f"{heading}\n\n{code_block(body, None, _PROOF_ROWS)}" if body.strip() else heading
        for heading, body in proof_texts(finding.proof)
    ]
    again = f"Run it yourself with {code(f'harnessctl reproduce {finding.id}')}."
    return [f"<details><summary>Proof, {proof_line(finding)}</summary>", *folded, again, "</details>"]


def _in_full(finding: Finding) -> str:
    quoted = code_block(textwrap.dedent(finding.quote), finding.line) if finding.quote.strip() else ""
    paragraphs = [f"#### {_title(finding)}", finding.path and _place(finding), quoted, *_reasons(finding)]
    return "\n\n".join(filter(None, paragraphs)) + "\n\n"


def _in_brief(finding: Finding) -> str:
    label, why = wording.why_not_blocking(finding)
    pieces = [
        _title(finding),
        finding.path and _place(finding),
        code(finding.id),
        text(finding.recommendation, 200, in_table=False) if finding.stands else "",
        why and f"{label}: {text(why, 300, in_table=False)}",
        proof_line(finding),
    ]
    return f"- {' · '.join(filter(None, pieces))}\n"
