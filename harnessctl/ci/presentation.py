"""A job's outcome as a page of Markdown, inline comments, report files and outputs."""

from collections.abc import Iterator
from pathlib import Path

from harnessctl.changes.change import Change
from harnessctl.ci.commands import SAFE_PREFIX
from harnessctl.ci.outcome import Outcome
from harnessctl.ci.plan import REVIEW, Plan
from harnessctl.ci.suggestions import suggestion_for
from harnessctl.forges.interface import Event, Inline, Service
from harnessctl.records.disputes import is_disputable
from harnessctl.records.errors import ExitCode
from harnessctl.records.findings import rank, worst
from harnessctl.reports.epic_view import view_epic
from harnessctl.reports.formats import render
from harnessctl.reports.markdown import finding_comment, summary
from harnessctl.reports.markdown_text import text
from harnessctl.reports.wording import MUST_FIX, WORTH_A_LOOK
from harnessctl.workspace.writing import write_atomic

NOT_REVIEWED = "NOT_REVIEWED"
BOOKKEEPING = "The change touches only bookkeeping in .harness/, and no epic's stage calls for a council."
_FILES = {"sarif": "report.sarif", "junit": "junit.xml", "codequality": "codequality.json"}
_HOW_TO_ANSWER = "\nIf the repository shows that this is wrong, reply here and say where.\n"
_FIX, _PUT_RIGHT = "Push a fix.", "Put right what could not be judged, then re-run the check."
_STEPS = {
    ExitCode.ESCALATED: "A person must decide; a push will not be reviewed.",
    ExitCode.INCOMPLETE: _PUT_RIGHT,
    ExitCode.BAD_INPUT: _PUT_RIGHT,
}


def page(
    service: Service | None, event: Event | None, outcome: Outcome, limit: int | None, *, strict: bool
) -> str:
    head = (event and event.head) or next((verdict.head for verdict in outcome.verdicts if verdict.head), "")
    closing = "\n---\n\n" + f"Commit {head}.\n\n" * bool(head)
    closing += "".join(f"- {text(note, 400)}\n" for note in outcome.notices[:20])
    if step := next_step(service, event, outcome):
        closing += f"\n**Next:** {step}\n"
    if not outcome.verdicts:
        return f"## ⚪ Nothing was reviewed\n\n{text(BOOKKEEPING)}\n{closing}"
    room = limit and limit - len(closing)
    steps, url = not step, service.run_url() if service else None
    return summary(outcome.verdicts, limit=room, full_report=url, strict=strict, steps=steps) + closing


def next_step(service: Service | None, event: Event | None, outcome: Outcome) -> str:
    """Replaces each verdict's own step, which is for a laptop. Empty where that will do."""
    if not (outcome.exit_code and service and event):
        return ""
    if not outcome.enforced_code:
        return "Nothing, since this check is not enforcing. If it were, it would stop this change."
    if outcome.takes_commands:
        return f"{_by_comment(outcome, str(event.head)[:SAFE_PREFIX])} {service.after_command}".rstrip()
    if outcome.exit_code is ExitCode.ESCALATED or all(verdict.passed for verdict in outcome.verdicts):
        return ""
    return _STEPS.get(outcome.exit_code, _FIX)


def _by_comment(outcome: Outcome, head: str) -> str:
    if (
        all(verdict.passed or verdict.awaits_approval for verdict in outcome.verdicts)
        and outcome.exit_code is ExitCode.ESCALATED
    ):
        return (
            f"Undo the loosening, or someone with write access can comment `/harness approve {head} REASON`."
        )
    blockers = [finding for verdict in outcome.verdicts for finding in verdict.blocking_findings]
    is_escalated = any(verdict.escalated for verdict in outcome.verdicts)
    applies = {
        "dispute FINDING": any(map(is_disputable, blockers)) and not is_escalated,
        "waive FINDING": bool(blockers) and "waive" not in outcome.forbidden,
        "retry": is_escalated,
        f"override {head}": "override" not in outcome.forbidden,
    }
    commands = " or ".join(f"`/harness {command} REASON`" for command in applies if applies[command])
    step = _STEPS.get(outcome.exit_code, _FIX)
    return f"{step} With write access, you can comment {commands}." if commands else step


def inline_comments(outcome: Outcome, change: Change) -> Iterator[tuple[str, Inline]]:
    """One line outside the diff would fail the whole review, so such findings stay in the summary alone."""
    files = {file.path: file for file in change.files}
    findings = [(finding, MUST_FIX) for verdict in outcome.verdicts for finding in verdict.blocking_findings]
    findings += [
        (finding, WORTH_A_LOOK)
        for verdict in outcome.verdicts
        for finding in verdict.advisory_findings
        if finding.stands and rank(finding.severity) >= rank("medium")
    ]
    for finding, label in findings:
        if finding.side != "head" or not (file := files.get(finding.path)):
            continue
        added = {number for number, _ in file.added}
        shown = [line for line in finding.lines if any(first <= line <= last for first, last in file.hunks)]
        if line := min(shown, key=lambda line: line not in added, default=None):
            body, edit = f"**{label}** · {finding_comment(finding)}", suggestion_for(finding, file, change)
            body += _HOW_TO_ANSWER * (label == MUST_FIX and is_disputable(finding))
            yield finding.id, Inline(file.path, file.old_path or file.path, line, line in added, body, edit)


def write_reports(folder: Path, markdown: str, outcome: Outcome, plan: Plan | None, strict: bool) -> None:
    if not folder.exists():
        # Untracked, the reports would be unread work to a later `gate` or `attest`.
        write_atomic(folder / ".gitignore", "*\n")
    write_atomic(folder / "report.md", markdown)
    for format, name in _FILES.items():
        write_atomic(folder / name, render(format, outcome.verdicts, strict=strict))
    if plan is None:
        return
    for project, epic_id in dict.fromkeys((verdict.project, verdict.epic_id) for verdict in outcome.verdicts):
        own = [one for one in outcome.verdicts if (one.project, one.epic_id) == (project, epic_id)]
        epics = [view_epic(plan.scope_of(project), epic_id)] if epic_id else []
        name = f"{project.removeprefix(plan.scope.project)}{epic_id or REVIEW}.html"
        write_atomic(folder / name, render("html", own, epics, strict=strict))


def outputs(outcome: Outcome) -> dict[str, str]:
    """The word of a verdict that set the exit code. Among passes, an override shows first, then a release."""
    pairs = zip(outcome.verdicts, outcome.codes, strict=True)
    deciding = [verdict for verdict, code in pairs if code is outcome.exit_code]
    deciding.sort(
        key=lambda verdict: (verdict.override is not None, verdict.council_type == "release_council")
    )
    return {
        "verdict": deciding[-1].verdict if deciding else NOT_REVIEWED,
        "severity": worst(verdict.severity for verdict in outcome.verdicts),
        "exit-code": str(int(outcome.enforced_code)),
    }
