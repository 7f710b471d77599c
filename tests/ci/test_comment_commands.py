import json
import re

import pytest

from tests.support.reviewing import BUGGY, FIXED, finding, revise_spec, script
from tests.support.secrets import token

SPEC_LINE = "Customers see what an order costs before they pay."


def queued(pipeline, project):
    """The pull request in the merge queue, behind another change."""
    project.git("switch", "--quiet", "main")
    project.write("other.py", "OTHER = 1\n")
    base = project.commit()
    head, ref = pipeline.squash(), f"refs/heads/gh-readonly-queue/main/pr-7-{base}"
    project.git("update-ref", ref, head)
    return ref, {"base_sha": base, "head_sha": head, "head_ref": ref}


def test_a_waiver_needs_write_access_and_a_reason_and_holds_in_the_queue(pipeline, project, model, blocked):
    name = blocked.document["verdicts"][0]["blocking_findings"][0]["id"]
    assert pipeline.comment(f"/harness waive {name} It is fine", by="contributor").code == 2
    assert pipeline.comment(f"/harness waive {name}").code == 2
    assert "gives no reason" in pipeline.forge.comments[-1]["body"]
    assert pipeline.comment(f"> /harness waive {name} A quotation").code == 0
    assert not pipeline.forge.reruns
    assert pipeline.comment(f"/harness waive {name} The first line is a header\r\n").code == 0
    assert (len(pipeline.forge.reruns), pipeline.check().code) == (1, 0)
    assert f"maintainer waived {name}" in pipeline.forge.summaries[0]["body"]
    model.reset()
    ref, group = queued(pipeline, project)
    assert (pipeline.job("merge_group", {"merge_group": group}, ref).code, model.requests) == (0, [])


def offered(run):
    return re.findall(r"`/harness (\w+)", run.summary.rpartition("**Next:**")[2])


def test_a_job_offers_only_the_commands_that_apply(pipeline, blocked):
    assert offered(blocked) == ["dispute", "waive", "override"]


def test_an_overridden_run_says_that_it_spent_nothing(pipeline, model, blocked):
    assert pipeline.comment("/harness override #1234567 tracks the fix").code == 0
    model.reset()
    run = pipeline.check()
    assert (run.outputs["verdict"], model.requests) == ("OVERRIDDEN", [])
    assert "Replayed at no cost" in run.summary


def test_an_override_binds_to_the_commit_that_was_seen(pipeline, project, blocked):
    seen = project.git("rev-parse", "totals")
    project.write("shop.py", f"{BUGGY}# Pushed while the maintainer typed\n")
    project.commit()
    assert pipeline.comment("/harness override Looks fine").code == 2
    assert pipeline.check().code == 1
    assert pipeline.comment("/harness override Looks fine", seconds_later=-120).code == 2
    for named in (seen[:12], f"{seen[:7]}:", f"https://forge.example/shop/pull/7/commits/{seen}"):
        assert pipeline.comment(f"/harness override {named} Looks fine").code == 2
    assert not pipeline.forge.reruns


def test_the_merge_queue_and_the_merged_commit_honour_an_override(pipeline, project, model, blocked):
    assert pipeline.comment("/harness override Known and accepted").code == 0
    ref, group = queued(pipeline, project)
    model.respond = script()
    body = pipeline.forge.summaries[0]["body"]
    assert pipeline.job("merge_group", {"merge_group": group}, ref).outputs["verdict"] == "OVERRIDDEN"
    project.git("update-ref", "refs/heads/main", group["base_sha"])
    assert pipeline.pushed("refs/heads/main", project.git("rev-parse", "main^")).code == 0
    project.git("update-ref", "refs/heads/main", group["head_sha"])
    assert pipeline.pushed("refs/heads/main", group["base_sha"]).outputs["verdict"] == "OVERRIDDEN"
    assert pipeline.forge.summaries[0]["body"] == body


def test_a_retry_spends_the_budget_of_the_base_whatever_the_change_grants(pipeline, project, model):
    epic = project.sound_epic("low")
    state = f".harness/features/{epic}/state.json"
    project.edit_json(state, current_stage="SPEC")
    pipeline.open()
    project.edit_json(state, interrupt_budget={"total": 9})
    model.respond = script(challenger=[finding(quote=SPEC_LINE, path=f".harness/specs/{epic}.md")])
    for retry_code in (0, 5):
        codes = []
        for attempt in range(4):
            revise_spec(project, epic, f"Attempt {retry_code}.{attempt}.")
            codes.append(pipeline.push().code)
        assert codes == [3, 3, 3, 5]
        assert offered(pipeline.check()) == ["waive", "retry", "override"]
        assert pipeline.comment("/harness retry One more go").code == retry_code


def test_a_fork_is_incomplete_until_a_maintainer_starts_a_review(pipeline, model):
    pipeline.from_fork = True
    pipeline.open()
    run = pipeline.push(shop=FIXED)
    assert (run.code, model.requests, "no model reviewed" in run.summary) == (4, [], True)
    assert offered(run) == ["override"]
    review = pipeline.comment("/harness review")
    assert (review.code, len(model.requests), len(pipeline.forge.reruns)) == (0, 5, 1)
    assert not (review.checkout.root / "shop.py").exists()
    assert pipeline.check().outputs["verdict"] == "PASS"
    assert pipeline.check("ci", "--votes", pipeline.folder).outputs["verdict"] == "PASS"
    for result, code in (("", 0), ("<failure/>", 1)):
        report = pipeline.folder / "junit.xml"
        report.write_text(f'<testsuite><testcase name="a">{result}</testcase></testsuite>')
        assert pipeline.check("ci", "--junit", report).code == code
    assert pipeline.push(shop=BUGGY).code == 4
    assert pipeline.comment("/harness override Unseen").code == 2
    assert pipeline.comment(f"/harness override {pipeline.pull()['head']['sha']} Read by hand").code == 0
    assert pipeline.check().outputs["verdict"] == "OVERRIDDEN"


def test_only_the_base_can_accept_the_checks_alone_on_forks(pipeline, project, model):
    pipeline.from_fork = True
    pipeline.open()
    project.write(".harness/policy.toml", "accept_rules_only_on_forks = true\n")
    assert pipeline.push(shop=FIXED).code != 0
    project.git("branch", "--force", "main")
    run = pipeline.push(shop=BUGGY)
    assert (run.code, model.requests, "no model reviewed" in run.summary) == (0, [], True)
    model.respond = script(logic_reviewer=[finding()])
    assert pipeline.comment("/harness review").outputs["verdict"] == "FAIL"
    assert pipeline.push(shop=f"{BUGGY}# The checks alone cannot clear what a review found\n").code == 1


def test_a_forks_review_runs_no_command_seat(pipeline, project, model, tmp_path):
    witness = tmp_path / "ran"
    command = json.dumps(["sh", "-c", f'touch {witness}; echo "$0"', '{"verdict": "PASS", "findings": []}'])
    seat = f'[seats.lint]\ncommand = {command}\n[councils.acceptance]\nadd = ["lint"]\n'
    project.write(".harness/policy.toml", seat)
    pipeline.from_fork = True
    pipeline.open()
    project.write("shop.py", FIXED)
    project.commit()
    assert pipeline.comment("/harness review").outputs["verdict"] == "INCOMPLETE"
    assert not witness.exists()
    assert (pipeline.check().code, witness.exists()) == (0, True)


def test_a_waiver_alone_needs_an_approval_of_that_very_edit(pipeline, project, model, blocked):
    name = project.run("review", "--json").json["blocking_findings"][0]["id"]
    project.git("switch", "--quiet", "--force-create", "totals", "main")
    assert project.run("waive", name, "--reason", "Mine").code == 0
    run = pipeline.push()
    assert (run.code, "/harness approve" in run.summary) == (5, True)
    assert pipeline.comment("/harness approve Fine", by="contributor").code == 2
    assert pipeline.comment("/harness approve The first line is a header").code == 0
    assert pipeline.check().code == 0
    assert project.run("waive", name, "--reason", "Mine", "--until", "2999-01-01").code == 0
    assert pipeline.push().code == 5


def test_an_override_does_not_cover_a_secret_that_later_commits_add_and_delete(pipeline, model):
    pipeline.open()
    pipeline.project.write("shop.py", BUGGY)
    pipeline.project.commit()
    assert pipeline.check(env={"ANTHROPIC_API_KEY": ""}).code == 4
    assert pipeline.comment("/harness override The provider is down").code == 0
    assert pipeline.push().code == 0
    assert pipeline.push(keys=f'TOKEN = "{token(1)}"\n').code == 1
    (pipeline.project.root / "keys.py").unlink()
    assert pipeline.push().code == 1


def test_a_waiver_of_a_credential_file_covers_only_the_secrets_that_it_held(pipeline, project, model):
    def push(text):
        project.write(".env", text)
        return pipeline.push()

    pipeline.open()
    (found,) = push(first := f"TOKEN={token(1)}\n").document["verdicts"][0]["blocking_findings"]
    assert pipeline.comment(f"/harness waive {found['id']} It is revoked").code == 0
    assert [push(first + more).code for more in ("PORT=80\n", f"OTHER={token(2)}\n")] == [0, 1]


def test_an_override_does_not_cover_a_secret_that_no_job_had_reported(pipeline, project, model):
    model.respond = script()
    pipeline.open()
    project.write("keys.py", f'TOKEN = "{token(1)}"\n')
    command = f"/harness override {project.commit()} It cannot wait"
    pipeline.comment(command, seconds_later=-60)
    assert pipeline.check().code == 1
    assert (pipeline.comment(command).code, pipeline.check().code) == (0, 0)


def test_an_override_does_not_cover_what_a_check_found_after_it_was_written(pipeline, project, model):
    model.respond = script()
    pipeline.open()
    assert pipeline.push(shop="def total(:\n").code == 1
    command = f"/harness override {project.git('rev-parse', 'totals')} It cannot wait"
    pipeline.comment(command, seconds_later=-60)
    assert pipeline.check().code == 1
    assert (pipeline.comment(command).code, pipeline.check().code) == (0, 0)


@pytest.mark.parametrize(
    ("setting", "folder"), [('command = ["sh", "tools/{}"]', "tools"), ('brief = "{}"', ".harness")]
)
def test_an_approval_of_another_brief_or_program_covers_only_that_text(
    pipeline, project, model, setting, folder
):
    policy = f'[seats.own]\n{setting}\n[councils.acceptance]\nadd = ["own"]\n'
    vote = """echo '{"verdict": "PASS"}'\n"""
    model.respond = script()
    for name in ("first", "second"):
        project.write(".harness/policy.toml", policy.format(name))
        project.write(f"{folder}/{name}", f"# Be strict.\n{vote}")
        if name == "first":
            pipeline.open()
    assert pipeline.push().code == 5
    assert (pipeline.comment("/harness approve Renamed").code, pipeline.push(shop=FIXED).code) == (0, 0)
    project.write(f"{folder}/second", vote)
    assert pipeline.push().code == 5
