import json
import os
import re
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest

from harnessctl.records.votes import FileCoverage
from harnessctl.reports import wording
from harnessctl.reports.formats import FORMATS, render
from tests.support.verdicts import HEAD, HOSTILE, NO_KEY, OUTCOMES, PLACELESS, judged, saying, seat


def junit(verdict, **options):
    return ElementTree.fromstring(render("junit", [verdict], **options).encode())


def sarif(*verdicts):
    return json.loads(render("sarif", verdicts))["runs"][0]


def codequality(verdict):
    return json.loads(render("codequality", [verdict]))


@pytest.mark.parametrize("format", FORMATS)
def test_every_report_names_outcome_commit_seats_and_files(format):
    for name, verdict in OUTCOMES.items():
        report = render(format, [verdict]).replace("\\", "")
        assert wording.outcome(verdict) == name
        for fact in (verdict.verdict, HEAD[:12], "logic-reviewer", "model request"):
            assert fact in report, name
        assert "pay.py" in report, name
        assert ("no model reviewed" in report) == (name == "checks-only")
        assert ("Overridden by maintainer" in report) == (name == "overridden")


@pytest.mark.parametrize(
    ("outcome", "case", "successful", "level", "severity"),
    [
        ("passed", "system-out", True, None, "info"),
        ("conditions", "system-out", True, "warning", "minor"),
        ("checks-only", "skipped", True, "warning", "minor"),
        ("overridden", "skipped", True, "warning", "minor"),
        ("revise", "failure", True, "error", "blocker"),
        ("blocked", "failure", True, "error", "blocker"),
        ("incomplete", "error", False, "error", "blocker"),
        ("escalated", "error", False, "error", "blocker"),
    ],
)
def test_only_a_clean_pass_looks_like_one(outcome, case, successful, level, severity):
    verdict = OUTCOMES[outcome]
    suites, run = junit(verdict), sarif(verdict)
    assert suites.find(".//testcase[@name='verdict']")[0].tag == case
    assert (suites.get("failures") == suites.get("errors") == "0") == verdict.passed
    assert run["invocations"][0]["executionSuccessful"] is successful
    assert [result["level"] for result in run["results"][:1]] == ([level] if level else [])
    assert codequality(verdict)[0]["severity"] == severity
    assert ("✅" in render("markdown", [verdict])) == (outcome == "passed")
    assert ('verdict green"' in render("html", [verdict])) == (outcome == "passed")


def test_conditions_fail_under_strict():
    assert junit(OUTCOMES["conditions"], strict=True).find(".//testcase[@name='verdict']/failure") is not None


def test_a_change_of_excluded_files_is_not_shown_as_reviewed():
    files = [FileCoverage(path="uv.lock", status="excluded", rule="lock")]
    assert wording.outcome(judged("PASS", files=files, reviewers=[seat("code-reviewer")])) == "checks-only"


def test_files_are_not_called_reviewed_when_no_seat_answered():
    assert wording.files_line(OUTCOMES["incomplete"]) == "0 of 1 file reviewed"
    (file,) = OUTCOMES["incomplete"].files
    record = file.model_copy(update={"status": "excluded", "rule": "harness-data"})
    with_records = OUTCOMES["incomplete"].model_copy(update={"files": [file, record, record]})
    assert wording.files_line(with_records) == "0 of 1 file reviewed, besides 2 of harnessctl's own"


def test_the_first_invocation_is_one_that_fell_short():
    run = sarif(OUTCOMES["passed"], judged("FAIL", problem=NO_KEY))
    assert [invocation["executionSuccessful"] for invocation in run["invocations"]] == [False, True]


def test_findings_without_a_present_line_are_kept_and_point_at_no_wrong_line():
    places = [result["locations"][0]["physicalLocation"] for result in sarif(PLACELESS)["results"][1:]]
    uris = [place["artifactLocation"]["uri"] for place in places]
    assert uris == [".harness", "my%20dir/na%C3%AFve%231.py", "gone.py"]
    assert [place["region"] for place in places] == [{"startLine": 1}] * 3
    entries = codequality(PLACELESS)
    assert [entry["location"]["lines"]["begin"] for entry in entries] == [1] * 4
    assert len({entry["fingerprint"] for entry in entries}) == 4
    for format in FORMATS:
        report = render(format, [PLACELESS])
        assert all(text in report for text in ("F-1", "F-2", "F-3", "the line is in the base")), format
        assert ("Refuted" in report) == (format in ("markdown", "html"))


def test_a_finding_is_on_its_lines():
    region = sarif(OUTCOMES["blocked"])["results"][1]["locations"][0]["physicalLocation"]["region"]
    assert region == {"startLine": 12, "endLine": 13}
    assert codequality(OUTCOMES["blocked"])[1]["location"] == {"path": "pay.py", "lines": {"begin": 12}}


@pytest.mark.parametrize("format", FORMATS)
def test_no_report_can_drive_a_terminal_or_a_runner(format):
    for text in HOSTILE:
        report = render(format, [saying(text)])
        report.encode()
        assert not re.search(r"(?m)^\s*::|##\[|[\x00-\x08\x0b-\x1f\u202e]", report), text


def test_hostile_text_adds_no_xml():
    expected = [element.tag for element in junit(saying("plain")).iter()]
    for text in HOSTILE:
        suites = junit(saying(text))
        assert [element.tag for element in suites.iter()] == expected
        assert "[[ATTACHMENT" not in "".join(suites.itertext())


def test_sarif_has_what_code_scanning_reads():
    run = sarif(*OUTCOMES.values())
    described = {
        rule["id"] for rule in run["tool"]["driver"]["rules"] if rule["shortDescription"] and rule["help"]
    }
    assert described == {result["ruleId"] for result in run["results"]}
    assert all(result["partialFingerprints"]["primaryLocationLineHash"] for result in run["results"])


def test_hostile_text_adds_no_sarif_link_or_placeholder():
    for result in sarif(*map(saying, HOSTILE))["results"]:
        assert not re.search(r"[\[\]{}]", re.sub(r"\\.|\{\{|\}\}", "", result["message"]["text"]))


@pytest.mark.skipif("SARIF_SCHEMA" not in os.environ, reason="SARIF_SCHEMA does not name the schema file")
def test_sarif_follows_its_schema():
    schema = json.loads(Path(os.environ["SARIF_SCHEMA"]).read_bytes())
    validator = jsonschema.validators.validator_for(schema)(schema)
    for verdicts in [[], [PLACELESS], list(OUTCOMES.values()), list(map(saying, HOSTILE))]:
        validator.validate(json.loads(render("sarif", verdicts)))
