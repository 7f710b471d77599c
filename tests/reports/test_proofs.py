import pytest
from markdown_it import MarkdownIt

from harnessctl.records.proofs import Proof, Runs
from harnessctl.reports.formats import render
from harnessctl.reports.markdown import finding_comment
from tests.support.verdicts import HOSTILE, finding, judged

SAID = "reproduced: passes before, fails after"


def proved(text):
    base, head = Runs(exit_codes=[0, 0], output=text), Runs(exit_codes=[42, 42], output=text)
    return finding(proof=Proof(result="regression", script=text, base=base, head=head))


@pytest.mark.parametrize("hostile", [*HOSTILE, "```\n</details>\n/approve"], ids=lambda _: "")
def test_a_script_and_its_output_are_folded_away_as_text(hostile):
    def structure(text):
        tokens = MarkdownIt().parse(finding_comment(proved(f"x{text}")))
        return [(token.type, "" if token.type == "fence" else token.content) for token in tokens]

    assert structure(hostile) == structure("plain")
    assert ("html_block", f"<details><summary>Proof, {SAID}</summary>\n") in structure(hostile)


@pytest.mark.parametrize("format", ["html", "markdown", "junit"])
def test_reports_say_what_running_showed(format):
    report = render(format, [judged("FAIL", blocking_findings=[proved("<blink>")])])

    assert SAID in report
    assert ("&lt;blink&gt;" in report) == (format == "html")
