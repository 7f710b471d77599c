"""Verdicts as JUnit XML: a suite for each, with a case for the verdict, each seat and each finding."""

from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from harnessctl.records.errors import ExitCode
from harnessctl.records.text import inert, one_line
from harnessctl.records.verdicts import Verdict
from harnessctl.reports import wording
from harnessctl.reports.formats import Report

_COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


class _Case(NamedTuple):
    name: str
    # failure, error, skipped, or "" for a pass.
    result: str
    message: str
    details: list[str]
    file: str = ""


def render(report: Report) -> str:
    root = Element("testsuites", name="harnessctl")
    for verdict in report.verdicts:
        suite_name = _xml(one_line(wording.subject(verdict)))
        suite = SubElement(root, "testsuite", name=suite_name, timestamp=_xml(verdict.timestamp.rstrip("Z")))
        for case in _cases(verdict, report.strict):
            _add(suite, case, suite_name)
    for element in (root, *root):
        element.set("tests", str(len(element.findall(".//testcase"))))
        for count, tag in _COUNTS.items():
            element.set(count, str(len(element.findall(f".//{tag}"))))
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _cases(verdict: Verdict, strict: bool) -> Iterator[_Case]:
    """Something fails or errs exactly when the exit code is not 0."""
    passed = verdict.exit_code(strict) is ExitCode.PASSED
    outcome = wording.outcome(verdict)
    if outcome in ("incomplete", "escalated"):
        result = "error"
    elif not passed:
        result = "failure"
    else:
        result = "skipped" if outcome in ("overridden", "checks-only") else ""
    details = [*wording.account(verdict), *wording.file_lines(verdict)]
    yield _Case("verdict", result, wording.headline(verdict), details)
    for seat in verdict.reviewers:
        name, source = f"seat {seat.role}", wording.seat_source(seat, verdict.reviewers)
        if seat.problem:
            yield _Case(name, "skipped" if passed else "error", seat.problem.cause, [seat.problem.remedy])
        elif wording.objects(seat):
            yield _Case(name, "skipped" if passed else "failure", f"voted {seat.verdict}", [seat.summary])
        else:
            unproven = outcome in ("incomplete", "checks-only") or seat.engine == "rules"
            message = f"voted {seat.verdict}" + (f" ({source})" if source else "")
            yield _Case(name, "skipped" if unproven else "", message, [message, seat.summary])
    for finding, blocks in wording.standing_findings(verdict):
        label = "Overridden" if blocks and passed else wording.MUST_FIX if blocks else wording.WORTH_A_LOOK
        yield _Case(
            f"{finding.id} {finding.title}",
            "failure" if blocks and not passed else "skipped",
            f"{label}, {finding.severity}: {finding.title}",
            wording.finding_lines(finding),
            finding.path,
        )


def _add(suite: Element, case: _Case, suite_name: str) -> None:
    element = SubElement(suite, "testcase", classname=suite_name, name=_xml(one_line(case.name)))
    if case.file:
        element.set("file", _xml(one_line(case.file, 1000)))
    body = SubElement(element, case.result or "system-out")
    if case.result:
        body.set("message", _xml(one_line(case.message, 500)))
    body.text = _xml("\n".join(filter(None, case.details)))


def _xml(text: str) -> str:
    # XML has no way to write these two characters; GitLab and Jenkins publish the file that the tag names.
    legal = inert(text).replace("\ufffe", "\\ufffe").replace("\uffff", "\\uffff")
    return legal.replace("[[ATTACHMENT", "[ [ATTACHMENT")
