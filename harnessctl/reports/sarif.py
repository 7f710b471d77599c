"""Verdicts as SARIF 2.1.0: one run, with an invocation for each verdict."""

import re
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from harnessctl.records.base import fingerprint
from harnessctl.records.errors import ExitCode
from harnessctl.records.findings import Finding
from harnessctl.records.text import inert, inert_json
from harnessctl.records.verdicts import Verdict
from harnessctl.reports import wording
from harnessctl.reports.formats import Report
from harnessctl.reports.markdown import finding_comment

Json = dict[str, Any]

_RULES = {
    "verdict": ("The council's outcome is: {}", "The message gives the reason and the next step."),
    "check": ("A finding of the check {}", "A program found this. The message says how to put it right."),
    "review": ("A reviewer's finding of {} severity", "The message gives the evidence and a remedy."),
}


def render(report: Report) -> str:
    verdicts = sorted(report.verdicts, key=_judged_in_full)
    results = [result for verdict in verdicts for result in _results(verdict, report.strict)]
    rules = [_rule(name) for name in sorted({result["ruleId"] for result in results})]
    run = {
        "tool": {"driver": {"name": "harnessctl", "version": version("harnessctl"), "rules": rules}},
        "invocations": [_invocation(verdict, report.strict) for verdict in verdicts],
        "results": results,
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return inert_json({"$schema": schema, "version": "2.1.0", "runs": [run]}) + "\n"


def _rule(name: str) -> Json:
    kind, _, which = name.partition("/")
    title, advice = (text.format(which) for text in _RULES[kind])
    return {
        "id": name,
        "shortDescription": {"text": title},
        "fullDescription": {"text": f"{title}. {advice}"},
        "help": {"text": advice},
    }


def _fingerprints(identity: str) -> Json:
    """GitHub's code scanning follows a result by the second alone."""
    return {"harnessctl/v1": identity, "primaryLocationLineHash": identity}


def _judged_in_full(verdict: Verdict) -> bool:
    if wording.outcome(verdict) in ("incomplete", "escalated"):
        return False
    return verdict.passed or not any(seat.problem for seat in verdict.reviewers)


def _invocation(verdict: Verdict, strict: bool) -> Json:
    clean = wording.outcome(verdict) == "passed"
    level = "note" if clean else "warning" if _judged_in_full(verdict) else "error"
    return {
        "executionSuccessful": _judged_in_full(verdict),
        "exitCode": int(verdict.exit_code(strict)),
        "toolExecutionNotifications": [{"level": level, "message": _message(wording.account(verdict))}],
        "properties": {
            "verdict": inert(verdict.verdict),
            "outcome": wording.outcome(verdict),
            "head": verdict.head,
            "files": [inert(line) for line in wording.file_lines(verdict)],
        },
    }


def _results(verdict: Verdict, strict: bool) -> Iterator[Json]:
    # Most viewers show results alone, so anything short of a clean pass must be one.
    outcome = wording.outcome(verdict)
    if outcome != "passed":
        yield {
            "ruleId": f"verdict/{outcome}",
            "level": "warning" if verdict.exit_code(strict) is ExitCode.PASSED else "error",
            "message": _message(wording.account(verdict)),
            "locations": [_location(wording.NO_FILE, range(0))],
            "partialFingerprints": _fingerprints(fingerprint(wording.subject(verdict), outcome)),
        }
    for finding, blocks in wording.standing_findings(verdict):
        yield _result(verdict, finding, blocks)


def _result(verdict: Verdict, finding: Finding, blocks: bool) -> Json:
    if blocks and not verdict.override:
        level = "error"
    else:
        level = "note" if finding.severity in ("none", "low") else "warning"
    result = {
        "ruleId": wording.rule(finding),
        "level": level,
        "message": _message(wording.finding_lines(finding))
        | {"markdown": _literal(finding_comment(finding))},
        "locations": [
            _location(finding.path or wording.NO_FILE, finding.lines if finding.side == "head" else range(0))
        ],
        "partialFingerprints": _fingerprints(wording.identity(verdict, finding)),
        "properties": {"id": finding.id, "severity": finding.severity, "side": finding.side},
    }
    if blocks and verdict.override:
        justification = inert(wording.override_line(verdict))
        result["suppressions"] = [{"kind": "external", "status": "accepted", "justification": justification}]
    return result


def _location(path: str, lines: range) -> Json:
    """GitHub drops a result that has no line, so one about a whole file is put on its first."""
    region = {"startLine": lines[0], "endLine": lines[-1]} if lines and lines[0] > 0 else {"startLine": 1}
    uri = quote(path.lstrip("/"), errors="surrogateescape")
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}


def _message(lines: Iterable[str]) -> Json:
    """Even a plain message can hold `[links](...)`."""
    return {"text": _literal(re.sub(r"[\\\[\]]", r"\\\g<0>", inert("\n".join(lines))))}


def _literal(text: str) -> str:
    """Single braces are placeholders."""
    return text.replace("{", "{{").replace("}", "}}")
