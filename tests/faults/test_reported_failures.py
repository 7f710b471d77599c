"""Ways in which a review gate lets its users down, that no other test covers from end to end."""

import re
from datetime import date

import pytest

from harnessctl.reports.formats import FORMATS
from tests.support.model_server import FAULTS, ToolUse
from tests.support.project import SOUND_SPEC
from tests.support.reviewing import BUGGY, FIXED, finding, ruling, script, seat_of, start_change

CHINESE_SPEC = """\
# 订单总额

## 目标

顾客在付款前看到订单的总额。

## 验收标准

- [ ] FR-01：总额是各行价格之和，以分计。
- [ ] FR-02：没有任何行的订单，总额为 0。
"""


def test_the_wrong_folder_is_no_pass(project, tmp_path):
    epic = project.sound_epic()
    (elsewhere := tmp_path / "elsewhere").mkdir()
    for argv in (["validate"], ["review"], ["council", "plan", epic], ["gate", "plan", epic]):
        assert project.run("-C", elsewhere, *argv).code == 2
    assert project.run("aggregate", "plan", epic, "--votes", elsewhere).code == 4


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("401", "key"),
        ("402", "billing"),
        ("404", "not found"),
        ("429", "rate"),
        ("408", "time"),
        ("refusal", "declined"),
    ],
)
def test_a_failure_names_its_seat_model_cause_and_remedy(project, model, monkeypatch, fault, words):
    monkeypatch.setattr("harnessctl.engines.dispatch.BACKOFF_SECONDS", 0.001)
    model.respond = lambda _: FAULTS[fault]
    result = project.run("council", "light", project.sound_epic(), "--engine", "openai", "--model", "local")
    (verdict,) = project.root.glob(".harness/features/*/councils/verdict-*.json")
    problem = project.read_json(verdict)["reviewers"][0]["problem"]
    assert (result.code, words in problem["cause"].lower()) == (4, True), problem
    assert all(fact in result.out for fact in ("challenger", "local", problem["cause"], problem["remedy"]))


def test_a_claim_about_the_outside_world_is_advisory_once_refuted(project, model):
    pin = 'NEEDS = "tax-tables==9.4"'
    start_change(project, f"{pin}\n")
    model.respond = script(
        ruling("refuted", pin), code_reviewer=[finding(quote=pin, title="No such version")]
    )
    verdict = project.run("review", "--json").json
    assert (verdict["verdict"], verdict["advisory_findings"][0]["title"]) == ("PASS", "No such version")
    assert all(str(date.today()) in seen.task and "outside world" in seen.text for seen in model.requests)


def test_every_report_shows_tokens_and_cost(project, model, tmp_path):
    start_change(project, FIXED)
    flags = [word for format in FORMATS for word in ("--report", f"{format}={tmp_path / format}")]
    shown = {"terminal": project.run("review", *flags).out}
    shown |= {format: (tmp_path / format).read_text() for format in FORMATS}
    for format, text in shown.items():
        assert re.search(r"[\d,]+ (input )?tokens", text) and re.search(r"\$\d", text), format


@pytest.mark.parametrize(("severity", "code"), [("medium", 4), ("high", 1)])
def test_a_cap_in_mid_run_keeps_the_findings_so_far(project, model, severity, code):
    project.write("table.txt", "a row of the price table, with words to fill it\n" * 2000)
    project.write(".harness/policy.toml", "[limits]\nconcurrency = 1\nmax_cost_usd = 0.3\ntool_turns = 50\n")
    project.commit()
    start_change(project, BUGGY)
    reading = ToolUse("read_file", {"path": "table.txt"})
    others = script(code_reviewer=[finding(severity)])
    model.respond = lambda seen: reading if seat_of(seen) == "runtime-auditor" else others(seen)
    result = project.run("review", "--json")
    assert (result.code, result.json["reviewers"][-1]["problem"]["kind"]) == (code, "cost-cap")
    assert len(result.json["blocking_findings"] + result.json["advisory_findings"]) == 1


def test_text_is_reviewed_and_binaries_are_listed(project, model):
    project.write("menu.txt", b"caf\xe9 au lait\n")
    project.write("prices.zip", b"PK\x03\x04" + bytes(range(256)))
    start_change(project, FIXED)
    verdict = project.run("review", "--json").json
    standings = {file["path"]: file["rule"] or file["status"] for file in verdict["files"]}
    assert standings == {"menu.txt": "reviewed", "prices.zip": "it is not text", "shop.py": "reviewed"}
    assert (verdict["verdict"], "au lait" in model.requests[0].shared) == ("INCOMPLETE", True)


def test_line_endings_change_no_section_or_line(project):
    epic, said = project.sound_epic(), []
    for ending in ("\n", "\r\n"):
        spec = SOUND_SPEC + "- [ ] FR-03: Tax is [NEEDS CLARIFICATION: which rate?].\n"
        project.write(f".harness/specs/{epic}.md", spec.replace("\n", ending))
        verdict = project.run("council", "light", epic, "--engine", "rules", "--fresh", "--json").json
        said += [(f["title"], f["line"]) for f in verdict["blocking_findings"] + verdict["advisory_findings"]]
    with_lf, with_crlf = said
    assert (with_lf, with_lf[1]) == (with_crlf, 11)


def test_a_chinese_spec_passes_and_the_language_changes_prose_alone(project, model):
    epic = project.sound_epic()
    project.write(spec := f".harness/specs/{epic}.md", CHINESE_SPEC)
    project.write(".harness/policy.toml", 'language = "Chinese"\n')
    model.respond = script(challenger=[finding("low", "顾客在付款前看到订单的总额。", spec, "未说明货币")])
    verdict = project.run("council", "light", epic, "--json").json
    (nit,) = verdict["advisory_findings"]
    assert (verdict["verdict"], nit["severity"], nit["title"], nit["line"]) == ("GO", "low", "未说明货币", 5)
    assert all("Write prose in Chinese" in seen.system for seen in model.requests)
