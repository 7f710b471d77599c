"""Talking to GitHub's runner: annotations, the step summary and outputs. None of it needs a token."""

import os
import secrets
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from harnessctl.records.text import inert, one_line
from harnessctl.records.verdicts import Verdict
from harnessctl.reports.wording import headline

# The runner drops a summary of over 1 MiB, and a character takes up to four bytes.
SUMMARY_LIMIT = 250_000
_PER_LEVEL = 10
_MESSAGE_LIMIT = 4000
_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY = _DATA | str.maketrans({":": "%3A", ",": "%2C"})


def warn(message: str) -> None:
    line = _annotation("warning", message) if _on_runner() else f"Warning: {one_line(message, 2000)}"
    print(line, file=sys.stderr)


def annotate(verdicts: Sequence[Verdict], notices: Sequence[str]) -> None:
    """On stderr, which the runner reads too, so that `--json` stays JSON alone."""
    if not _on_runner():
        return
    for notice in notices:
        warn(notice)
    blocking = [f for verdict in verdicts if not verdict.passed for f in verdict.blocking_findings]
    advisory = [f for verdict in verdicts for f in verdict.advisory_findings if f.stands]
    for level, findings in (("error", blocking), ("warning", advisory)):
        for finding in findings[:_PER_LEVEL]:
            line = finding.line if finding.side == "head" else None
            message = "\n".join(filter(None, [finding.explanation, finding.recommendation, finding.id]))
            print(
                _annotation(level, message, file=finding.path, line=line, title=finding.title),
                file=sys.stderr,
            )
    for verdict in verdicts:
        if not (verdict.passed or verdict.blocking_findings):
            print(_annotation("error", headline(verdict)), file=sys.stderr)


def write_summary(markdown: str) -> None:
    _append("GITHUB_STEP_SUMMARY", markdown)


def set_outputs(values: Mapping[str, str]) -> None:
    end = secrets.token_hex(16)
    _append("GITHUB_OUTPUT", "".join(f"{name}<<{end}\n{value}\n{end}\n" for name, value in values.items()))


def _on_runner() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def _annotation(level: str, message: str, **properties: str | int | None) -> str:
    pairs = (
        f"{key}={one_line(str(value)).translate(_PROPERTY)}" for key, value in properties.items() if value
    )
    return f"::{level} {','.join(pairs)}".rstrip() + f"::{inert(message)[:_MESSAGE_LIMIT].translate(_DATA)}"


def _append(variable: str, text: str) -> None:
    if path := os.environ.get(variable):
        try:
            with Path(path).open("a", encoding="utf-8", errors="replace") as file:
                file.write(text)
        except OSError as error:
            warn(f"Could not write to {variable}: {error.strerror}.")
