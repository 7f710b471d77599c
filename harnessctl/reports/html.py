"""The HTML report: what its templates need worked out."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from harnessctl.councils.next_step import next_step
from harnessctl.ledger.rounds import Round
from harnessctl.records.councils import STANCES, Stance
from harnessctl.records.findings import SEVERITIES, Finding, Severity
from harnessctl.records.verdicts import SeatResult, Verdict
from harnessctl.reports import wording
from harnessctl.reports.formats import Report
from harnessctl.reports.pages import render_page
from harnessctl.reports.proofs import proof_line, proof_texts
from harnessctl.reports.task_graph import task_graph
from harnessctl.workspace.state import State

_TONES = {
    "green": ("passed", "met", "done"),
    "amber": ("conditions", "overridden", "revise", "medium", "unverifiable", "unanswered"),
    "red": ("blocked", "escalated", "high", "unmet", "failed"),
    "crimson": ("critical",),
    "purple": ("incomplete",),
    "blue": ("checks-only", "in_progress"),
    "teal": ("low",),
}
_STAGES = ("CLARIFY", "SPEC", "PLAN", "EXECUTE", "VERIFY", "FIX", "BUILD", "DEPLOY", "E2E", "DONE")
_OPTIONAL_STAGES = ("FIX", "BUILD", "DEPLOY", "E2E")
_MOST_ROWS = 300
_MOST_BARS = 12
_BAR_HEIGHT = 104
_EXCERPT_ROWS = 40


class _Bar(NamedTuple):
    round: Round
    total: int
    # Severity, count and height, worst first.
    segments: list[tuple[Severity, int, int]]


def render(report: Report) -> str:
    epics = [epic.showing(report.verdicts) for epic in report.epics]
    viewed = {epic.id for epic in epics}
    loose = [verdict for verdict in report.verdicts if verdict.epic_id not in viewed]
    titles = [epic.title for epic in epics] + [wording.headline(verdict) for verdict in loose]
    return render_page(
        "report.html",
        title=", ".join(titles) or "No verdict",
        epics=epics,
        loose=loose,
        strict=report.strict,
        most_rows=_MOST_ROWS,
        next_step=next_step,
        proof_line=proof_line,
        proof_texts=proof_texts,
        tone=_tone,
        seat_outcome=_seat_outcome,
        stages=_stages,
        bars=_bars,
        excerpt=_excerpt,
        task_graph=task_graph,
    )


def _tone(meaning: str) -> str:
    return next((tone for tone, meanings in _TONES.items() if meaning in meanings), "grey")


def _seat_outcome(verdict: Verdict, seat: SeatResult) -> str:
    stance = STANCES.get(seat.verdict)
    if stance is None:
        return "incomplete"
    if stance is not Stance.PASS:
        return "blocked" if stance is Stance.BLOCK else "revise"
    if wording.outcome(verdict) == "incomplete":
        return "none"
    return "checks-only" if seat.engine == "rules" or wording.checks_only(verdict) else "passed"


def _stages(state: State) -> Iterator[tuple[str, str]]:
    visited = [move.get("to") for move in state.stage_history]
    for stage in dict.fromkeys(
        _STAGES if state.current_stage in _STAGES else (state.current_stage, *_STAGES)
    ):
        if stage == state.current_stage:
            yield stage, "current"
        elif stage in visited:
            yield stage, "visited"
        elif stage not in _OPTIONAL_STAGES:
            yield stage, "ahead"


def _bars(rounds: Sequence[Round]) -> list[_Bar]:
    latest = rounds[-_MOST_BARS:]
    scale = _BAR_HEIGHT / max(1, *(sum(past.run.findings.values()) for past in latest))
    return [
        _Bar(
            past,
            sum(past.run.findings.values()),
            [
                (severity, count, round(count * scale))
                for severity in reversed(SEVERITIES)
                if (count := past.run.findings.get(severity))
            ],
        )
        for past in latest
    ]


def _excerpt(finding: Finding) -> Iterator[tuple[int | None, str, bool]]:
    """Each row's number, its text, and whether it is quoted."""
    in_context = bool(finding.excerpt and finding.excerpt_line)
    text, first = (
        (finding.excerpt, finding.excerpt_line) if in_context else (finding.quote.strip("\n"), finding.line)
    )
    for offset, row in enumerate(text.removesuffix("\n").split("\n")[:_EXCERPT_ROWS]):
        number = first + offset if first else None
        yield number, row if len(row) <= 400 else f"{row[:400]}…", not in_context or number in finding.lines
