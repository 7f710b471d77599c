from xml.etree import ElementTree

import pytest

from harnessctl.reports import sarif
from harnessctl.reports.formats import FORMATS
from tests.support.reviewing import finding, revise_spec, script, start_change

EVERY_FORMAT = [f"--report={format}=out/report.{format}" for format in FORMATS]
RULES = ("--engine", "rules")


def verdict_case(xml):
    return ElementTree.fromstring(xml.encode()).find(".//testcase[@name='verdict']")[0]


def read(project, path):
    return (project.root / path).read_text(encoding="utf-8")


def test_reports_change_neither_the_verdict_nor_the_replay(project, model):
    start_change(project)
    first = project.run("review", "--json", *EVERY_FORMAT)
    again = project.run("review", "--json", *EVERY_FORMAT)
    assert (first.code, again.code, again.json["replayed"]) == (0, 0, True)
    head = project.git("rev-parse", "HEAD")[:12]
    for format in FORMATS:
        assert all(fact in read(project, f"out/report.{format}") for fact in ("PASS", head, "shop.py"))


def test_a_block_is_reported_in_its_code(project, model):
    start_change(project)
    model.respond = script(logic_reviewer=[finding()])
    assert project.run("review", *EVERY_FORMAT).code == 1
    assert '<span class="quoted"><i>3</i>    return sum(prices[1:])' in read(project, "out/report.html")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--report=pdf=a.pdf"], "no report format"),
        (["--report=html"], "names no file"),
        (["--report=html=."], "cannot replace a folder"),
        (["--report=html=shop.py"], "git tracks this file"),
        (["--report=html=shop.py/report.html"], "Cannot write it"),
        (["--report=html=.harness/policy.toml"], "own files"),
        (["--report=html=.git/config"], "own files"),
        (["--report=html=a", "--report=junit=./a"], "Another flag"),
        (["--report=junit=a.xml", "--junit=a.xml"], "Another flag"),
        (["--report=junit=out/a.xml", "--junit=out"], "Another flag"),
        (["--report=html=a.html", "--dry-run"], "reaches no verdict"),
    ],
)
def test_a_bad_report_is_refused_before_a_model_is_paid(project, model, flags, cause):
    start_change(project)
    result = project.run("review", *flags)
    assert (result.code, model.requests) == (2, [])
    assert cause in result.err
    assert project.git("status", "--porcelain").strip() == ""


def test_a_link_cannot_lead_a_report_out_of_the_repository(project, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    (project.root / "out").symlink_to(outside)
    assert project.run("review", "--report=html=out/a.html").code == 2
    assert not list(outside.iterdir())


@pytest.mark.parametrize(("findings", "code"), [([finding()], 1), ([], 2)])
def test_a_report_that_fails_late_keeps_a_block_and_spoils_a_pass(project, model, findings, code):
    start_change(project)
    reply, report = script(logic_reviewer=findings), project.root / "out/report.sarif"

    def respond(seen):
        if seen.task.startswith("Your seat: logic-reviewer"):
            report.unlink()
            report.mkdir()
        return reply(seen)

    model.respond = respond
    result = project.run("review", "--json", *EVERY_FORMAT)
    assert (result.code, result.json["verdict"]) == (code, "FAIL" if findings else "PASS")
    assert "the sarif report was not written" in result.err
    assert result.json["verdict"] in read(project, "out/report.junit")


def test_a_bug_in_a_format_keeps_a_block(project, model, monkeypatch, tmp_path_factory):
    start_change(project)
    model.respond = script(logic_reviewer=[finding()])
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path_factory.mktemp("logs")))
    monkeypatch.setattr(sarif, "_result", None)
    result = project.run("review", "--report=sarif=a.sarif")
    assert (result.code, "has a bug" in result.err) == (1, True)
    assert project.read_json("a.sarif")["runs"][0]["invocations"][0]["executionSuccessful"] is False


def test_a_stale_pass_is_green_nowhere(project, model):
    epic = project.sound_epic()
    assert project.run("council", "plan", epic, *EVERY_FORMAT).code == 0
    assert f".harness/specs/{epic}.md" in read(project, "out/report.markdown")
    assert project.git("rev-parse", "HEAD")[:12] in read(project, "out/report.markdown")
    revise_spec(project, epic, "One more thing.")
    assert project.run("gate", "plan", epic, *EVERY_FORMAT).code == 4
    for xml in (read(project, "out/report.junit"), project.run("report", epic, "--format=junit").out):
        assert (verdict_case(xml).tag, "stale" in verdict_case(xml).text) == ("error", True)
    for page in (read(project, "out/report.html"), project.run("report", epic, "--format=html").out):
        assert "<strong>STALE</strong>" in page
        assert ' green"' not in page


def test_an_epic_with_no_verdict_reports_incomplete(project):
    epic = project.sound_epic()
    assert verdict_case(project.run("report", epic, "--format=junit").out).tag == "error"


def test_a_plan_whose_tasks_cite_nothing_has_no_gaps(project):
    folder = "openspec/changes/totals"
    project.write(f"{folder}/proposal.md", "## Why\n\nCustomers want totals.\n")
    project.write(f"{folder}/tasks.md", "## 1. Work\n\n- [ ] 1.1 Add up the lines\n")
    requirement = "## ADDED Requirements\n\n### Requirement: Order Total\n\nThe shop SHALL show a total.\n"
    project.write(f"{folder}/specs/shop/spec.md", requirement)
    traced = project.run("trace", project.run("epic", "link", folder, "--json").json["id"], "--json").json
    assert (len(traced["requirements"]), traced["gaps"]) == (1, [])
    assert any("No task cites" in notice for notice in traced["notices"])


def test_the_page_shows_rounds_tasks_trace_waivers_and_overrides(project):
    epic = project.sound_epic()
    project.write(".harness/policy.toml", 'engine = "rules"\n')
    project.run("task", "create", epic, "<b>Refund</b>")
    assert project.run("council", "light", epic).code == 0
    revise_spec(project, epic, "TBD")
    waived = project.run("council", "light", epic, "--json", *RULES).json["blocking_findings"][0]["id"]
    assert project.run("waive", waived, "--reason", "Decided later").code == 0
    assert (
        project.run("override", "plan", epic, "--reason", "<i>Outage</i>", "--report=junit=a.xml").code == 0
    )
    assert verdict_case(read(project, "a.xml")).tag == "skipped"
    assert project.run("report", epic, "--format", "HTML", "--output", "page.html").out == "Wrote page.html\n"
    page = read(project, "page.html")
    shown = [
        "findings by round",
        "&lt;b&gt;Refund",
        "requirements to tests",
        "Decided later",
        "&lt;i&gt;Outage",
    ]
    assert [text for text in shown if text not in page] == []
    assert "plan_council, in force" in page


def test_the_next_line_fits_the_case(project):
    epic = project.sound_epic()

    def next_line(*argv):
        return project.run(*argv).out.splitlines()[-1]

    assert "refuses the checks alone" in next_line("council", "plan", epic, *RULES)
    project.write(".harness/policy.toml", 'engine = "rules"\n')
    result = project.run("council", "light", epic)
    assert f"Verdict file: .harness/features/{epic}/councils/verdict-light_council.json" in result.out
    assert "the epic is at CLARIFY. For its next stage, run `harnessctl state get sh-1" in result.out
    project.run("state", "transition", epic, "SPEC")
    assert f"state transition {epic} PLAN" in next_line("gate", "light", epic)
    (project.root / f".harness/features/{epic}/councils/votes-light_council/challenger.json").unlink()
    assert f"{epic} --only challenger`, then aggregate" in next_line("aggregate", "light", epic)


def test_the_help_of_report_promises_no_exit_code_but_0(project):
    assert "Exit 3" not in project.run("report", "--help").out
