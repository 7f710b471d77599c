import re
import subprocess
import sys

import pytest

from harnessctl.councils.next_step import next_step
from harnessctl.records.findings import CriterionResult
from harnessctl.records.usage import Usage
from harnessctl.records.votes import FileCoverage, Problem, Vote
from harnessctl.reports import wording
from harnessctl.reports.progress import LiveProgress
from harnessctl.reports.terminal import print_verdict, print_votes
from tests.support.verdicts import NO_KEY, OVERRIDE, finding, seat, verdict


def failing():
    blocker = finding(
        path="pay.py",
        line=12,
        quote="    if order.paid:\n        gateway.refund(order)",
        explanation="A retried request reaches the gateway again.",
        recommendation="Send an idempotency key.",
        roles=["logic-reviewer", "code-reviewer"],
        status="open",
    )
    return verdict(
        reviewers=[
            seat("logic-reviewer", "FAIL", severity="high", findings_count=1, model="large"),
            seat("test-reviewer", model="small"),
        ],
        blocking_findings=[blocker],
        advisory_findings=[finding(id="F-00000002", title="Race", path="pay.py", line=3, demoted="refuted")],
        fixed_findings=[finding(id="F-00000003", title="No limit", status="fixed")],
        criteria=[CriterionResult(id="AC-1", status="met", text="Refunds are logged", code=["pay.py:20"])],
        files=[
            FileCoverage(path="pay.py", status="reviewed"),
            FileCoverage(path="uv.lock", status="excluded", rule="lock"),
            FileCoverage(path="new.py", status="unread", rule="untracked"),
        ],
        notices=["The policy was read from the base."],
        round=2,
        base="0123456789abcdef",
        usage=Usage(requests=3, input_tokens=500, cache_read_tokens=9000, output_tokens=800, cost_usd=0.126),
    )


def as_terminal(monkeypatch, stream):
    monkeypatch.setattr(stream, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "60")
    for name in ("NO_COLOR", "TTY_COMPATIBLE", "TTY_INTERACTIVE"):
        monkeypatch.delenv(name, raising=False)


def without_colour(text):
    return re.sub(r"\x1b\[[\d;]*m", "", text)


EXPECTED = """\
FAIL: acceptance_council on sh-1-refunds
2 of 2 seats answered, medium risk, round 2, base 0123456789
1 of 3 files reviewed, 1 excluded, 1 unread
Findings: 1 fixed, 1 still open, 0 new

Must fix
  F-00000001  high  A refund can be paid twice (still open)
    pay.py:12
    | if order.paid:
    |     gateway.refund(order)
    Why: A retried request reaches the gateway again.
    Fix: Send an idempotency key.
    From: logic-reviewer, code-reviewer

Set aside
  F-00000002  high  Race
    pay.py:3
    Does not count: refuted

Fixed
  F-00000003  No limit

Criteria
  met  AC-1 Refunds are logged
    Code: pay.py:20

Seats
  logic-reviewer  FAIL  1 finding, worst high  large
  test-reviewer   PASS  small

Unread files
  - untracked: new.py

Excluded files
  - lock: uv.lock

Notices
  - The policy was read from the base.

3 requests, 9,500 tokens in (9,000 from cache), 800 out, $0.13
Verdict file: verdict.json
Next: Fix the blocking finding, then run `harnessctl council acceptance_council sh-1-refunds` again. \
If the repository shows that it is wrong, run `harnessctl dispute F-00000001 --reason TEXT`.
"""


def test_a_piped_verdict(capsys):
    print_verdict(failing(), path="verdict.json")
    assert capsys.readouterr().out == EXPECTED


def test_a_replay_says_that_it_cost_nothing(capsys):
    print_verdict(failing().model_copy(update={"replayed": True}))
    assert "\nReplayed at no cost. The first run took 3 requests" in capsys.readouterr().out


def test_a_follow_up_says_why_it_can_wait_and_a_linter_what_it_left_out(capsys):
    linter = seat("ruff", engine="program", summary="Left out 3 on text that the change leaves alone.")
    print_verdict(verdict("PASS", reviewers=[linter], advisory_findings=[finding(follow_up="It is old.")]))
    out = capsys.readouterr().out
    assert "Worth a look\n  F-00000001" in out and "Can wait: It is old." in out and linter.summary in out


def test_a_terminal_gets_the_same_words_coloured_and_wrapped(capsys, monkeypatch):
    as_terminal(monkeypatch, sys.stdout)
    print_verdict(failing(), path="verdict.json")
    assert "\x1b[" in (out := capsys.readouterr().out)
    assert without_colour(out).split() == EXPECTED.split()

    print_verdict(verdict(blocking_findings=[finding(explanation="word " * 40)]))
    rows = [row for row in without_colour(capsys.readouterr().out).splitlines() if "word" in row]
    assert len(rows) > 1
    assert all(row.startswith("    ") and len(row) <= 60 for row in rows)


@pytest.mark.parametrize("terminal", [False, True])
def test_reviewed_text_stays_text(capsys, monkeypatch, terminal):
    if terminal:
        as_terminal(monkeypatch, sys.stdout)
    text = "[/red] :smile: \x1b[2J\u202e ##[error]\n::error::x\nPASS: forged"
    names = ("id", "title", "path", "quote", "explanation", "recommendation", "check")
    bad = finding(**dict.fromkeys(names, text), roles=[text])
    print_verdict(
        verdict(
            epic_id=text,
            reviewers=[seat(text, text, model=text, problem=Problem(kind=text, cause=text, remedy=text))],
            blocking_findings=[bad],
            advisory_findings=[bad],
            fixed_findings=[bad],
            conditions=[text],
            notices=[text],
        )
    )
    out = without_colour(capsys.readouterr().out)
    assert "[/red] :smile:" in out
    assert not re.search(r"\x1b|\u202e|##\[|^\s*::|^PASS", out, re.MULTILINE)


def test_piped_output_does_not_load_rich():
    program = f"""
import sys
from harnessctl.councils.next_step import next_step
from harnessctl.reports.progress import LiveProgress
from harnessctl.reports.terminal import Verdict, print_verdict
with LiveProgress() as progress:
    progress("code-reviewer", "reviewing")
print_verdict(Verdict.model_validate_json({failing().model_dump_json()!r}))
assert "rich" not in sys.modules
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_seats_that_share_a_cause_are_grouped(capsys):
    seats = [seat(role, "INCOMPLETE", problem=NO_KEY) for role in ("one", "two")]
    print_verdict(verdict("INCOMPLETE", reviewers=[*seats, seat("three")], problems=[NO_KEY]))
    out = capsys.readouterr().out
    assert "1 of 3 seats answered" in out
    assert out.count(NO_KEY.cause) == 1
    assert "Seats: one, two\n    Remedy: Set ANTHROPIC_API_KEY." in out
    assert "This is not a pass" in out


def test_every_one_of_many_findings_is_printed_and_the_headline_repeats(capsys):
    many = verdict(blocking_findings=[finding(id=f"F-{number:08x}") for number in range(500)])
    print_verdict(many)
    out = capsys.readouterr().out
    assert len(set(re.findall(r"F-\w{8}", out))) == 500
    assert out.splitlines()[-4] == out.splitlines()[0] == wording.headline(many)
    assert out.splitlines()[-3] == "Must fix: A refund can be paid twice (and 499 more)"


def test_votes_are_not_shown_as_a_verdict(capsys):
    vote = Vote(role="code-reviewer", verdict="FAIL", severity="high", engine="rules", findings=[finding()])
    print_votes([vote], ["votes/code-reviewer.json"])
    out = capsys.readouterr().out
    assert out.startswith("Votes only, no verdict: 1 of 1 seat ran checks alone (no model reviewed)")
    assert "A refund can be paid twice" in out
    assert "votes/code-reviewer.json" in out


@pytest.mark.parametrize(
    ("result", "remark"),
    [
        (verdict("OVERRIDDEN", override=OVERRIDE), "an override by maintainer; the council said FAIL"),
        (verdict(escalated=True), "escalated: a person must act"),
        (verdict("PASS", engine="rules", replayed=True), "checks only, no model reviewed; replayed"),
    ],
)
def test_the_headline_says_how_far_to_trust_the_word(result, remark):
    assert wording.headline(result) == f"{result.verdict}: acceptance_council on sh-1-refunds ({remark})"


@pytest.mark.parametrize(
    ("result", "advice"),
    [
        (verdict("READY", council_type="plan_council"), "`harnessctl state get sh-1-refunds`"),
        (verdict(escalated=True), "`harnessctl retry acceptance_council sh-1-refunds --reason TEXT`"),
        (verdict(epic_id=None), "`harnessctl review` again"),
        (verdict("OVERRIDDEN", override=OVERRIDE), "this content only"),
    ],
)
def test_the_next_step(result, advice):
    assert advice in next_step(result)


def test_conditions_are_no_release_under_strict():
    result = verdict("RELEASE_WITH_CONDITIONS", council_type="release_council", conditions=["Add an alert"])
    assert next_step(result) == "Meet the conditions, then release."
    assert "do not pass under --strict" in next_step(result, strict=True)


@pytest.mark.parametrize(("cost", "shown"), [(None, "cost unknown"), (0.001, "under $0.01"), (0, "$0.00")])
def test_an_unknown_or_tiny_cost_is_not_shown_as_free(cost, shown):
    assert wording.cost_line(Usage(requests=1, cost_usd=cost)).endswith(shown)


@pytest.mark.parametrize("enabled", [True, False])
def test_progress_draws_on_a_terminal_stderr_alone(capsys, monkeypatch, enabled):
    as_terminal(monkeypatch, sys.stderr)
    with LiveProgress(enabled) as progress:
        for number in range(200):
            progress(f"persona-{number}", "waiting")
        progress("[/busy]", "reviewing")
    out, err = capsys.readouterr()
    assert out == ""
    assert ("[/busy]" in err and "200 waiting, 1 reviewing" in err) if enabled else err == ""
