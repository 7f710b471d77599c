"""Each reader, given a damaged document, reads it or refuses it. It never crashes."""

import json
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from harnessctl.forges.github import event_of, new_comment
from harnessctl.forges.payload import COMMIT_ID
from harnessctl.junit.reading import read_reports
from harnessctl.records.councils import COUNCILS, STANCES
from harnessctl.records.errors import HarnessError
from harnessctl.records.findings import SEVERITIES, Finding
from harnessctl.records.votes import Vote
from harnessctl.reviewers.command.sarif import read_sarif
from harnessctl.reviewers.vote_files import read_vote
from harnessctl.secrets.masking import Masker
from harnessctl.workspace.policy.loading import load_policy
from tests.faults.damage import damaged_text, damaged_value

seeded = settings(
    max_examples=60,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
HEAD = "a" * 40
SPEC = """\
---¦
title: Totals¦
---
¦# ¦Totals¦

¦## ¦Acceptance Criteria¦

¦- [ ] ¦FR-01¦: ¦Lines are summed in `shop.py`.¦
¦  - ¦Given two lines¦
¦- [x] ¦FR-02¦: ¦No lines cost 0.¦

¦## ¦Out of scope¦

¦| Id | Text |¦
|---|---|¦
| ¦FR-03¦ | Tax ¦|
"""
MARKDOWN = [
    "\r",
    "\r\n",
    "\ufeff",
    "\u2028",
    "\x0c",
    "\0",
    "```\n",
    "<!--",
    "> ",
    "TBD",
    "<<<<<<< a\n",
    "验收标准",
]
POLICY = """\
¦engine¦ = ¦"openai"¦
¦exclude¦ = ¦["vendor/**"]¦
[¦limits¦]
¦max_cost_usd¦ = ¦5.0¦
[[¦risk¦]]
¦lines¦ = ¦500¦
[¦seats¦.¦style¦]
¦brief¦ = ¦"briefs/style.md"¦
[¦councils¦.¦plan¦]
¦add¦ = ¦["style"]¦
[¦prices¦.¦local¦]
¦input¦ = ¦1¦
output = 2
"""
TOML = [
    "nan",
    "inf",
    "-1",
    "9" * 5000,
    "true",
    "1979-05-27",
    "[]",
    "[[1]]",
    "{}",
    "{a = 1}",
    '""',
    '"\\u0000"',
]
TOML += ['"[key]"', '"../x"', "examiner", "a.b"]
JUNIT = """\
<?xml version="1.0" encoding="¦utf-8¦"?>¦
¦<testsuite name="¦shop¦" failures="¦1¦" file="¦README.md¦">¦
¦<testcase classname="¦tests.test_shop¦" name="¦sums¦" status="¦run¦"/>¦
¦<testcase name="¦empty¦">¦<failure message="¦250 is not 350¦"/>¦</testcase>¦
¦</testsuite>"""
XML = [
    "utf-16",
    "shift_jis",
    "idna",
    "&#10;",
    "&#x2028;",
    "&a;",
    "<!DOCTYPE a>",
    "<skipped/>",
    "..",
    "/",
    "²",
]
XML += ["a." * 300]
SARIF = {
    "runs": [
        {
            "tool": {"driver": {"rules": [{"id": "R1", "properties": {"security-severity": "7.5"}}]}},
            "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": [{"level": "note"}]}],
            "originalUriBaseIds": {"ROOT": {"uri": "file:///shop/"}},
            "results": [
                {
                    "ruleIndex": 0,
                    "level": "error",
                    "message": {"text": "The first line is left out"},
                    "suppressions": [{"status": "rejected"}],
                    "locations": [
                        {
                            "physicalLocation": {
                                "artifactLocation": {"uri": "shop.py", "uriBaseId": "ROOT"},
                                "region": {"startLine": 3, "endLine": 4},
                            }
                        }
                    ],
                }
            ],
        }
    ]
}
FINDING = {"severity": "high", "title": "The first line is left out", "path": "shop.py", "line": 3}
VOTES = [
    {
        "role": "challenger",
        "verdict": "BLOCK",
        "findings": [FINDING],
        "conditions": ["Test it"],
        "model": "m",
    },
    Vote(role="challenger", verdict="BLOCK", findings=[Finding(**FINDING)]).model_dump(mode="json"),
]
END = {"sha": HEAD, "ref": "main", "repo": {"full_name": "shop/shop"}}
EVENTS = {
    "pull_request": {"pull_request": {"number": 7, "user": {"login": "x"}, "head": END, "base": END}},
    "merge_group": {"merge_group": {"head_ref": "queue/pr-7-ab", "head_sha": HEAD, "base_sha": HEAD}},
    "push": {"ref": "refs/heads/main", "before": HEAD, "repository": {"default_branch": "main"}},
}
COMMENT = {
    "action": "created",
    "issue": {"number": 7, "pull_request": {}},
    "comment": {"id": 1, "body": "/harness review", "created_at": "2026-01-01", "user": {"login": "x"}},
}


@pytest.fixture
def epic(project):
    return project.sound_epic()


@settings(seeded, max_examples=15)
@given(damaged_text(SPEC, MARKDOWN))
def test_a_spec(project, epic, text):
    project.write(f".harness/specs/{epic}.md", text)
    result = project.run("council", "plan", epic, "--engine", "rules")
    assert result.code in (0, 1, 2, 3), result.err


@seeded
@given(damaged_text(POLICY, TOML))
@example('"[key]" = 1')
@example(f"model = {'9' * 5000}")
def test_a_policy(project, text):
    project.write(".harness/policy.toml", text)
    try:
        assert load_policy(project.workspace).choice().engine
    except HarnessError as error:
        assert error.path == ".harness/policy.toml"


@pytest.fixture
def masker(project):
    return Masker(project.workspace.state_dir)


@seeded
@given(damaged_text(JUNIT, XML))
def test_a_junit_report(project, masker, text):
    with suppress(HarnessError):
        results, *_ = read_reports([project.write("junit.xml", text)], project.workspace, masker)
        assert results
        assert "<failure" not in text or "failed" in {result.status for result in results}


@seeded
@given(damaged_value(SARIF))
def test_a_sarif_log(log):
    with suppress(ValueError):
        assert all(reported.finding.severity in SEVERITIES for reported in read_sarif(log))


@seeded
@given(st.sampled_from(VOTES).flatmap(damaged_value))
def test_a_vote(fields):
    vote = read_vote(json.dumps(fields).encode(), COUNCILS["plan_council"], name="seat", source="seat.json")
    assert vote.problem or STANCES[vote.verdict] is STANCES["BLOCK"]


@seeded
@given(st.sampled_from(list(EVENTS)), st.data())
def test_an_event(monkeypatch, name, data):
    monkeypatch.setenv("GITHUB_SHA", HEAD)
    with suppress(HarnessError):
        event = event_of(name, data.draw(damaged_value(EVENTS[name])))
        assert COMMIT_ID.fullmatch(event.head)
        assert event.before in (HEAD, None)


@seeded
@given(damaged_value(COMMENT))
def test_a_comment_event(payload):
    with suppress(HarnessError):
        found = new_comment("issue_comment", payload)
        assert found is None or (type(found[0]), type(found[1].body)) == (int, str)
