import shutil

import pytest

from tests.support.jobs import in_another
from tests.support.proving import RIGHT, SCRIPT, TESTS, WRONG, needs_bubblewrap, tree_with
from tests.support.reviewing import finding, ruling, script

pytestmark = needs_bubblewrap
POLICY = 'engine = "rules"\n[proof]\ntest = ["sh", "tests/run.sh", "{report}"]\n'
CLAIMED = '<testsuite><testcase name="sum"/></testsuite>'


def finished_epic(project):
    """With no receipts."""
    epic = project.sound_epic()
    for task in project.run("task", "list", epic, "--json").json:
        project.run("task", "done", task["id"])
    return epic


def test_the_test_command_stands_in_for_receipts_and_a_report_cannot_outvote_it(project, tmp_path):
    tree_with(project, {"total.sh": WRONG, ".harness/policy.toml": POLICY})
    project.git("switch", "--quiet", "--create", "totals")
    epic = finished_epic(project)
    tree_with(project, {"tests/run.sh": TESTS.replace("check sum", "check test_fr_01 1 1 2; check sum")})
    (report := tmp_path / "claimed.xml").write_text(CLAIMED)

    failed = project.run("council", "acceptance", epic, "--junit", report, "--json").json
    titles = {each["title"] for each in failed["blocking_findings"]}
    assert titles == {"The test sum fails", "The test test_fr_01 fails"}
    assert project.run("gate", "acceptance", epic).code == 1

    tree_with(project, {"total.sh": RIGHT})
    assert project.run("gate", "acceptance", epic).code == 4
    assert project.run("council", "acceptance", epic).code == 0
    assert project.run("gate", "acceptance", epic).code == 0
    assert "FR-01: test_fr_01 fails before, passes after" in project.run("trace", epic).out


@pytest.mark.parametrize(("total", "codes"), [(RIGHT, [4, 4, 4, 0, 0]), (WRONG, [1, 1, 1, 1, 1])])
def test_a_test_that_lacks_a_package_is_owed_until_a_report_shows_it(project, tmp_path, total, codes):
    tree_with(project, {"total.sh": RIGHT, ".harness/policy.toml": POLICY})
    base = project.git("rev-parse", "HEAD")
    project.git("switch", "--quiet", "--create", "totals")
    epic = finished_epic(project)
    unloaded = """echo '<testcase name="export"><error message="collection failure"/></testcase>'"""
    suite = TESTS.replace("check sum", f"{unloaded}; check sum") + "echo No module named rich; exit 1\n"
    tree_with(project, {"total.sh": total, "tests/run.sh": suite, "requirements.txt": "rich==1.0\n"})
    (other := tmp_path / "other.xml").write_text(CLAIMED)
    (whole := tmp_path / "whole.xml").write_text(CLAIMED.replace("sum", "export"))

    steps = [["council"], ["gate"], ["council", "--junit", other], ["council", "--junit", whole], ["gate"]]
    runs = [project.run(first, "acceptance", epic, "--policy-ref", base, *more) for first, *more in steps]

    assert [run.code for run in runs] == codes


def test_a_failed_setup_is_no_pass(project, tmp_path):
    tree_with(project, {".harness/policy.toml": POLICY + 'setup = ["false"]\n'})
    project.run("init", "--pre-push")
    project.git("switch", "--quiet", "--create", "totals")
    tree_with(project, {"total.sh": RIGHT})
    (report := tmp_path / "report.xml").write_text(CLAIMED)

    refused = project.run("review", "--json")
    assert (refused.code, refused.json["problems"][0]["kind"]) == (4, "tests")
    assert "setup failed" in project.run("hook", "stop", input="{}").json["systemMessage"]
    assert project.run("review", "--junit", report).code == 0


def test_trace_tells_a_cited_test_that_proves_nothing(project, model):
    cases = "".join(f'<testcase classname="tests.test_total" name="test_{n}">${n}</testcase>' for n in "ab")
    suite = f"grep -q + total.sh || a='<failure/>'\ncat >$1 <<E\n<testsuite>{cases}</testsuite>\nE\n"
    tree_with(project, {"total.sh": WRONG, ".harness/policy.toml": POLICY.partition("\n")[2]})
    project.git("switch", "--quiet", "--create", "totals")
    epic = project.sound_epic()
    source = "def test_a():\n    assert sums()\n\ndef test_b():\n    assert is_empty()\n"
    tree_with(project, {"total.sh": RIGHT, "tests/run.sh": suite, "tests/test_total.py": source})
    criteria = [
        {"id": name, "status": "met", "path": "tests/test_total.py", "quote": quote}
        for name, quote in (("FR-01", "    assert sums()"), ("FR-02", "    assert is_empty()"))
    ]
    model.respond = lambda _: {"summary": "", "findings": [], "criteria": criteria}
    project.run("council", "acceptance", epic)

    traced = project.run("trace", epic).out

    assert "FR-01: tests/test_total.py:2 fails before, passes after" in traced
    assert "FR-02: tests/test_total.py:5 passes before too, so it proves nothing" in traced


def test_the_gate_agrees_that_a_passing_script_has_fixed_text_that_is_still_there(project, model):
    policy = '[proof]\nrun = ["sh", "{script}"]\ntest = ["true"]\n'
    tree_with(project, {"total.sh": RIGHT, ".harness/policy.toml": policy})
    project.git("switch", "--quiet", "--create", "totals")
    epic = finished_epic(project)
    met = [{"id": f"FR-0{n}", "status": "met", "path": "total.sh", "quote": WRONG.strip()} for n in (1, 2)]
    seats = {"runtime_auditor": {"summary": "", "findings": [], "criteria": met}}
    claims = [finding(quote=WRONG.strip(), path="total.sh")]
    codes = []
    for text, found in ((WRONG, claims), (WRONG + RIGHT, []), (WRONG, [])):
        tree_with(project, {"total.sh": text})
        model.respond = script(ruling("stands") | {"script": SCRIPT}, logic_reviewer=found, **seats)
        codes.append([project.run(command, "acceptance", epic).code for command in ("council", "gate")])

    assert codes == [[1, 1], [0, 0], [1, 1]]


def test_the_test_command_as_a_whole_cannot_be_waived(project):
    tree_with(
        project, {"total.sh": RIGHT, ".harness/policy.toml": 'engine = "rules"\n[proof]\ntest = ["false"]\n'}
    )
    project.git("switch", "--quiet", "--create", "totals")
    tree_with(project, {"total.sh": WRONG})
    (failure,) = project.run("review", "--json").json["blocking_findings"]
    refused = project.run("waive", failure["id"], "--reason", "One test needs the network")
    assert (refused.code, "{report}" in refused.err) == (2, True)


def test_the_seats_hear_of_a_failure_that_a_command_with_no_report_has_lost(project, model):
    policy = '[proof]\ntest = ["sh", "tests/run.sh"]\n'
    test = '. ./total.sh\n[ "$(total 2 2)" = 4 ] || { echo "2 and 2 are not 4"; exit 1; }\n'
    tree_with(project, {"total.sh": RIGHT, "tests/run.sh": test, ".harness/policy.toml": policy})
    project.git("switch", "--quiet", "--create", "totals")
    tree_with(project, {"total.sh": WRONG})
    assert project.run("review").code == 1
    tree_with(project, {"tests/run.sh": f"exit 0\n{test}"})
    model.reset()
    result = project.run("review")
    assert (result.code, "a skipped one would not show" in result.out) == (0, True)
    assert all('kind="dropped-tests"' in seen.shared for seen in model.requests) and model.requests
    assert project.run("review", "--json").json["replayed"]


def test_an_upgrade_is_tested_once_it_lands_and_can_be_reverted(pipeline, project):
    policy = 'engine = "rules"\n[proof]\nsetup = ["cp", "requirements.txt", "installed"]\n'
    policy += 'test = ["grep", "-q", "==1", "installed"]\n'
    tree_with(project, {"requirements.txt": "rich==1.0\n", ".harness/policy.toml": policy})
    pipeline.open()
    start = project.git("rev-parse", "main")
    with pipeline.meanwhile():
        project.write("total.sh", RIGHT)
    assert pipeline.pushed("refs/heads/main", start).code == 0
    before = project.git("rev-parse", "main")
    project.write("requirements.txt", "rich==2.0\n")
    run = pipeline.push()
    assert (run.code, "dependencies, which are not this change" in run.summary) == (0, True)
    pipeline.squash()
    assert pipeline.pushed("refs/heads/main", before).code == 1
    project.git("switch", "--quiet", "--force-create", "totals")
    project.git("revert", "--no-edit", "HEAD")
    assert in_another(pipeline, 8) == 0


def test_with_no_sandbox_a_job_still_owes_the_tests(pipeline, project, monkeypatch, tmp_path):
    which = shutil.which
    monkeypatch.setattr(
        shutil, "which", lambda name, **more: None if name == "bwrap" else which(name, **more)
    )
    tree_with(project, {"total.sh": RIGHT, ".harness/policy.toml": POLICY})
    pipeline.open()
    tree_with(project, {"total.sh": WRONG})
    assert project.run("review").code == 0
    job = pipeline.check()
    assert (job.code, "bubblewrap is not installed" in job.summary) == (4, True)
    (report := tmp_path / "claimed.xml").write_text(CLAIMED)
    assert pipeline.check("ci", "--junit", report).code == 0


def test_our_own_pass_does_not_answer_for_a_leg_that_is_now_skipped(project, tmp_path):
    tree_with(project, {"total.sh": RIGHT, "tests/run.sh": TESTS, ".harness/policy.toml": POLICY})
    project.git("switch", "--quiet", "--create", "totals")
    (legs := tmp_path / "legs").mkdir()
    (legs / "linux.xml").write_text(CLAIMED)
    for result in ("failure", "skipped"):
        (legs / "windows.xml").write_text(CLAIMED.replace("/>", f"><{result}/></testcase>"))
        tree_with(project, {"notes.txt": result})
        assert project.run("review", "--junit", legs).code == 1


@pytest.mark.parametrize(
    ("tested", "other", "edited", "code"),
    [("", "shop/", "shop/", 1), ("shop/", "web/", "lib/", 1), ("shop/", "web/", "web/", 0)],
    ids=["an inner project", "no project", "a project beside it"],
)
def test_a_projects_tests_run_for_a_change_in(project, tested, other, edited, code):
    policy = 'engine = "rules"\n'
    proof = f'[proof]\ntest = ["sh", "-c", "! grep -r broken {"../" * bool(tested)}{edited}"]\n'
    policies = {f"{tested}.harness/policy.toml": policy + proof, f"{other}.harness/policy.toml": policy}
    tree_with(project, policies | {f"{edited}calc.txt": "sound\n"})
    project.git("switch", "--quiet", "--create", "totals")
    tree_with(project, {f"{edited}calc.txt": "broken\n"})
    # The second run must not pass the failure on to a project that never runs the test.
    assert [project.run("review", "--engine", "rules").code for _ in range(2)] == [code, code]
    tree_with(project, {f"{edited}calc.txt": "mended\n"})
    assert project.run("review", "--engine", "rules").code == 0
