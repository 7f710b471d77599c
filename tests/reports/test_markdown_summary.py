import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from harnessctl.records.votes import FileCoverage
from harnessctl.reports.markdown import finding_comment, summary
from harnessctl.reports.markdown_text import text
from tests.support.verdicts import HOSTILE, OUTCOMES, finding, judged, saying

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
LINKED_BY_A_FORGE = re.compile(r"@\w|#\d|://|www\.|:\w+:|GH-\d")


def structure(markdown):
    """Every token but text and code spans."""
    tokens = [token for block in PARSER.parse(markdown) for token in (block, *(block.children or ()))]
    return [token.type for token in tokens if token.type not in ("text", "code_inline")]


def prose(markdown):
    inline = [token for block in PARSER.parse(markdown) for token in block.children or ()]
    return "\n".join(token.content for token in inline if token.type == "text")


@pytest.mark.parametrize("hostile", HOSTILE, ids=range(len(HOSTILE)))
def test_hostile_text_changes_no_structure_and_links_nothing(hostile):
    for write in (lambda verdict: summary([verdict]), lambda v: finding_comment(v.blocking_findings[0])):
        markdown = write(saying(hostile))
        assert structure(markdown) == structure(write(saying("plain")))
        assert not LINKED_BY_A_FORGE.search(prose(markdown))
        assert "<!--" not in markdown
        assert not re.search(r"(?m)^\s*/", markdown)


@settings(max_examples=300, deadline=None, database=None)
@given(st.text(alphabet="`\\|*_<>[]()!#&;~-+=1.ab \n", max_size=16).filter(str.strip))
def test_any_text_stays_one_cell_and_one_paragraph(untrusted):
    for template in ("{}", "| a | b |\n| - | - |\n| {} | c |"):
        assert structure(template.format(text(untrusted))) == structure(template.format("plain"))


def test_text_reads_as_it_was_written():
    assert PARSER.renderInline(text("Is a[0] < *b*? See `x_y`.")) == "Is a[0] &lt; *b*? See <code>x_y</code>."


def test_code_with_a_pipe_stays_code_outside_a_table():
    comment = finding_comment(finding(recommendation="Write `int | None`."))
    assert "Write <code>int | None</code>." in PARSER.render(comment)


def crowded():
    findings = [
        finding(
            id=f"F-{n:08}", title=f"Fault {n} " + "x" * 200, path="pay.py", line=n + 1, explanation="y" * 900
        )
        for n in range(500)
    ]
    findings[-1].severity = "critical"
    unread = [FileCoverage(path="new.py", status="unread", rule="untracked")]
    advisory = [finding(title="A small matter " * 20, severity="low")] * 50
    return judged("FAIL", blocking_findings=findings, advisory_findings=advisory, files=unread)


def test_500_findings_fit_a_comment_with_the_worst_first():
    short = summary([OUTCOMES["passed"], crowded()], limit=65_535, full_report="https://ci.invalid/run (1)")
    assert 60_000 < len(short) <= 65_535
    assert short.startswith("## ❌ FAIL")
    assert short.index("Fault 499") < short.index("Fault 0")
    assert "A small matter" not in short
    for kept in ("Must fix (500)", "new.py", "logic-reviewer", "## ✅ PASS"):
        assert kept in short
    assert short.endswith("[full report](https://ci.invalid/run%20%281%29).\n")


@pytest.mark.parametrize("limit", [10, 200, 1000, 5000])
def test_any_limit_holds_and_keeps_the_verdict(limit):
    short = summary([crowded()], limit=limit)
    assert len(short) <= limit
    assert "FAIL" in short


def test_without_a_limit_nothing_is_left_out():
    whole = summary([crowded()])
    assert whole.count("Fault ") == 500
    assert "Shortened" not in whole
