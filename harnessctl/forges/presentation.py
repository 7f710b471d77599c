"""A job's outcome as a page of Markdown, inline comments, report files and outputs."""

from collections.abc import Iterator
from pathlib import Path

from harnessctl import api
from harnessctl.forges.docket import Docket
from harnessctl.forges.interface import Inline
from harnessctl.forges.judging import Outcome
from harnessctl.forges.memory import Memory
from harnessctl.forges.runner import run_url
from harnessctl.records.errors import ExitCode
from harnessctl.records.findings import rank, worst
from harnessctl.reports.epic_view import view_epic
from harnessctl.reports.formats import write_report
from harnessctl.reports.markdown import finding_comment, summary, text
from harnessctl.workspace.event import Event
from harnessctl.workspace.writing import write_atomic

NOT_REVIEWED = "NOT_REVIEWED"
BOOKKEEPING = "The change touches only bookkeeping in .harness/, and no epic's stage calls for a council."
_FILES = {"sarif": "report.sarif", "junit": "junit.xml", "codequality": "codequality.json"}
_COMMANDS_SHOWN = 10
_STEPS = {
    ExitCode.ESCALATED: "A person must decide; a push will not be reviewed.",
    ExitCode.INCOMPLETE: "Put right what could not be judged, then re-run the check.",
}


def page(event: Event, outcome: Outcome, memory: Memory, *, strict: bool, limit: int | None = None) -> str:
    notes = [*outcome.notices, *list(memory.commands.values())[-_COMMANDS_SHOWN:]]
    closing = f"\n---\n\nCommit {event.head}.\n\n" + "".join(f"- {text(note, 400)}\n" for note in notes[:20])
    # A waiver or override that is made on the command line and committed would not count here.
    takes_commands = bool(outcome.exit_code) and event.forge == "github" and event.kind == "pull"
    if takes_commands:
        closing += (
            f"\n**Next:** {_STEPS.get(outcome.exit_code, 'Push a fix.')} With write access, you can comment "
            f"`/harness override {event.head[:12]} REASON`, `/harness waive FINDING REASON` or "
            "`/harness retry REASON`.\n"
        )
    if not outcome.verdicts:
        return f"## ⚪ Nothing was reviewed\n\n{text(BOOKKEEPING)}\n{closing}"
    room = limit and limit - len(closing)
    steps = not takes_commands
    return summary(outcome.verdicts, limit=room, full_report=run_url(), strict=strict, steps=steps) + closing


def inline_comments(outcome: Outcome, docket: Docket) -> Iterator[tuple[str, Inline]]:
    """One line outside the diff would fail the whole review, so such findings stay in the summary alone."""
    files = {file.path: file for file in docket.change.files}
    findings = [finding for verdict in outcome.verdicts for finding in verdict.blocking_findings]
    findings += [
        finding
        for verdict in outcome.verdicts
        for finding in verdict.advisory_findings
        if finding.stands and rank(finding.severity) >= rank("medium")
    ]
    for finding in findings:
        hunks = files[finding.path].hunks if finding.path in files and finding.side == "head" else []
        shown = (line for line in finding.lines if any(first <= line <= last for first, last in hunks))
        if line := next(shown, None):
            yield finding.id, Inline(finding.path, line, finding_comment(finding))


def write_reports(folder: Path, markdown: str, outcome: Outcome, docket: Docket | None, strict: bool) -> None:
    write_atomic(folder / "report.md", markdown)
    for format, name in _FILES.items():
        write_report(format, folder / name, outcome.verdicts, strict=strict)
    for item in {item.subject: item for item in docket.items}.values() if docket else ():
        own = [verdict for verdict in outcome.verdicts if verdict.epic_id == item.epic_id]
        epics = [view_epic(api.venue(item.council.type, item.epic_id, item.options))] if item.epic_id else []
        write_report("html", folder / f"{item.subject}.html", own, epics, strict=strict)


def outputs(outcome: Outcome) -> dict[str, str]:
    """The word of a verdict that set the exit code. Among passes, an override shows first."""
    pairs = zip(outcome.verdicts, outcome.codes, strict=True)
    deciding = [verdict for verdict, code in pairs if code is outcome.exit_code]
    deciding.sort(key=lambda verdict: verdict.override is not None)
    return {
        "verdict": deciding[-1].verdict if deciding else NOT_REVIEWED,
        "severity": worst(verdict.severity for verdict in outcome.verdicts),
        "exit-code": str(int(outcome.exit_code)),
    }
