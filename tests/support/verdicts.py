"""Verdicts of every outcome, and one with hostile text in every field, for the report formats."""

from harnessctl.records.findings import CriterionResult, Finding
from harnessctl.records.verdicts import Override, SeatResult, Verdict
from harnessctl.records.votes import FileCoverage, Problem

HEAD = "0123456789abcdef0123456789abcdef01234567"
NO_KEY = Problem(kind="credentials", cause="There is no API key", remedy="Set ANTHROPIC_API_KEY.")
OVERRIDE = Override(by="maintainer", reason="Outage", at="2027-01-01T09:00:00Z", digest="d", replaces="FAIL")
HOSTILE = [
    "<script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\">",
    '"><svg onload=alert(1)></title></style></pre>]]></failure>',
    "[link](https://example.invalid) ![image](https://example.invalid/a.png) <https://example.invalid>",
    "@everyone #12 www.example.invalid a@example.invalid :white_check_mark: GH-7",
    "\n::error::forged\n  ::stop-commands::x ##[error]forged",
    "\x1b[2J\x00\x07\u202e\ufffe\udcff\r",
    "\n/close\n/harness override because\n```\n# PASS\n~~~\n> quote\n- item\n1. item\n===",
    "/merge <!-- harnessctl:summary --> `<!-- harnessctl -->` [[ATTACHMENT|secret]] {0}",
    "a | b \\| `c|d` `` ` **bold** _it_ ~~gone~~ &lt;b&gt; \\`<b>`\\",
    "1. item",
    "- item",
]


def verdict(word="FAIL", **fields):
    basics = {"council_type": "acceptance_council", "epic_id": "sh-1-refunds", "engine": "anthropic"}
    return Verdict(verdict=word, stage="VERIFY", risk_level="medium", digest="d", **basics | fields)


def seat(role, word="PASS", **fields):
    return SeatResult(role=role, verdict=word, **{"severity": "none", "findings_count": 0} | fields)


def finding(**fields):
    return Finding(**{"id": "F-00000001", "severity": "high", "title": "A refund can be paid twice"} | fields)


def judged(word, *, voted=None, problem=None, **fields):
    seats = [seat("logic-reviewer", voted or word, model="large", problem=problem)]
    files = [FileCoverage(path="pay.py", status="reviewed")]
    return verdict(word, **{"head": HEAD, "reviewers": seats, "files": files} | fields)


BLOCKER = finding(path="pay.py", line=12, quote="if paid:\n    refund()", roles=["logic-reviewer"])
OUTCOMES = {
    "passed": judged("PASS"),
    "conditions": judged(
        "RELEASE_WITH_CONDITIONS", council_type="release_council", conditions=["Add alerts"]
    ),
    "checks-only": judged("PASS", engine="rules"),
    "overridden": judged("OVERRIDDEN", voted="FAIL", override=OVERRIDE, blocking_findings=[BLOCKER]),
    "revise": judged("REVISE", council_type="plan_council"),
    "blocked": judged("FAIL", blocking_findings=[BLOCKER]),
    "incomplete": judged("INCOMPLETE", problem=NO_KEY),
    "escalated": judged("FAIL", escalated=True),
}
PLACELESS = judged(
    "FAIL",
    blocking_findings=[
        finding(id="F-1"),
        finding(id="F-2", path="my dir/naïve#1.py"),
        finding(id="F-3", path="gone.py", line=40, side="base", quote="check()"),
    ],
    advisory_findings=[finding(id="F-4", title="Refuted", demoted="refuted")],
)


def saying(text):
    """A verdict with `text` wherever a user, a file or a model has a say."""
    prose = dict.fromkeys(("title", "path", "quote", "explanation", "recommendation", "check"), text)
    found = finding(**prose, id=text, line=3, roles=[text], other_claims=[text])
    problem = Problem(kind=text, cause=text, remedy=text)
    return verdict(
        "OVERRIDDEN",
        epic_id=text,
        head=text,
        override=Override(by=text, reason=text, at=text, digest="d", replaces=text),
        reviewers=[
            seat(text, "FAIL", summary=text, model=text, record=text),
            seat(text, text, problem=problem),
        ],
        blocking_findings=[found, found.model_copy(update={"excerpt": text, "excerpt_line": 1})],
        advisory_findings=[found, found.model_copy(update={"demoted": text, "waived": True})],
        fixed_findings=[found],
        conditions=[text],
        notices=[text],
        problems=[problem],
        criteria=[CriterionResult(id=text, status="unmet", text=text, code=[text], tests=[text])],
        files=[FileCoverage(path=text, status=status, rule=text) for status in ("reviewed", "unread")],
    )
