"""Verdicts as a GitLab Code Quality report: an entry for each verdict and each standing finding."""

from collections.abc import Iterator

from harnessctl.records.base import fingerprint
from harnessctl.records.errors import ExitCode
from harnessctl.records.text import inert_json, one_line
from harnessctl.records.verdicts import Verdict
from harnessctl.reports import wording
from harnessctl.reports.formats import Report

_ADVISORY = {"none": "info", "low": "info", "medium": "minor", "high": "major", "critical": "major"}
_NAMED_FILES = 20


def render(report: Report) -> str:
    entries = [entry for verdict in report.verdicts for entry in _entries(verdict, report.strict)]
    return inert_json(entries) + "\n"


def _entries(verdict: Verdict, strict: bool) -> Iterator[dict[str, object]]:
    outcome = wording.outcome(verdict)
    if verdict.exit_code(strict) is not ExitCode.PASSED:
        severity = "blocker"
    else:
        severity = "info" if outcome == "passed" else "minor"
    lines = [*wording.account(verdict), *wording.file_lines(verdict)[:_NAMED_FILES]]
    # GitLab hides an entry that the target branch has too, so this one is tied to what was judged.
    key = fingerprint(wording.subject(verdict), outcome, verdict.digest, verdict.head)
    yield _entry(" ".join(map(wording.sentence, lines)), f"verdict/{outcome}", key, severity, "", None)
    for finding, blocks in wording.standing_findings(verdict):
        if blocks and not verdict.override:
            severity = "blocker" if finding.severity == "critical" else "critical"
        else:
            severity = _ADVISORY[finding.severity]
        sentences = [
            "Overridden" if blocks and verdict.override else "",
            f"{finding.title} ({finding.id})",
            wording.place(finding) if finding.side == "base" else "",
            finding.explanation,
            finding.recommendation,
        ]
        yield _entry(
            " ".join(map(wording.sentence, filter(None, sentences))),
            wording.rule(finding),
            wording.identity(verdict, finding),
            severity,
            finding.path,
            finding.line if finding.side == "head" else None,
        )


def _entry(
    description: str, check: str, key: str, severity: str, path: str, line: int | None
) -> dict[str, object]:
    return {
        "description": one_line(description, 4000),
        "check_name": check,
        "fingerprint": key,
        "severity": severity,
        "location": {
            "path": path.removeprefix("./") or wording.NO_FILE,
            "lines": {"begin": max(line or 1, 1)},
        },
    }
