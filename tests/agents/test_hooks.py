"""The stop hook and the pre-push hook."""

import json
import re

import pytest

from harnessctl.agents.briefing import briefing, without_ways_round
from harnessctl.agents.hook_state import HookState
from harnessctl.agents.protocols import Answer, Stop
from harnessctl.records.findings import Finding
from harnessctl.records.proofs import Proof, Runs
from harnessctl.records.verdicts import Verdict
from harnessctl.workspace.root import find_workspace
from tests.support.hooks import pre_push, stop
from tests.support.reviewing import (
    BUGGY,
    FIX,
    FIXED,
    finding,
    finish_tasks,
    ruling,
    script,
    start_change,
)


@pytest.fixture
def buggy(project, model):
    start_change(project)
    model.respond = script(logic_reviewer=[finding()])


def test_the_agent_is_sent_back_until_it_is_fixed_and_then_left_alone(project, model, buggy):
    answer = stop(project)
    assert answer["decision"] == "block"
    assert "shop.py:3" in answer["reason"] and "Fix: Add up every line." in answer["reason"]
    project.write("shop.py", FIXED)
    model.respond = script(ruling("fixed", FIX))
    assert stop(project, stop_hook_active=True) is None
    model.reset()
    assert stop(project) is None
    assert not model.requests
    project.write("shop.py", BUGGY)
    assert stop(project)["decision"] == "block"


def test_a_person_is_called_after_three_revisions(project, buggy):
    for revision in range(3):
        assert f"revision {revision + 1} of 3" in stop(project)["reason"]
        project.write("shop.py", BUGGY + f"# {revision}\n")
    assert "after 3 revisions" in stop(project)["systemMessage"]
    assert stop(project) is None


def test_an_agent_that_changes_nothing_is_not_sent_back_twice(project, buggy):
    assert stop(project)["decision"] == "block"
    assert "changed nothing" in stop(project)["systemMessage"]


def test_an_epic_at_verify_is_held_to_its_acceptance_council(project, buggy):
    epic = project.sound_epic()
    project.edit_json(f".harness/features/{epic}/state.json", current_stage="VERIFY")
    project.commit()
    finish_tasks(project, epic)
    assert f"harnessctl next {epic} --" in stop(project)["reason"]


@pytest.mark.parametrize("top", [".harness/policy.toml", "README.md"])
def test_both_hooks_judge_an_inner_epic_from_another_projects_folder(project, model, top):
    epic = project.sound_epic()
    project.edit_json(f".harness/features/{epic}/state.json", current_stage="VERIFY")
    (project.root / "b").mkdir()
    (project.root / ".harness").rename(project.root / "b/.harness")
    for path in (top, "a/.harness/policy.toml"):
        project.write(path, "")
    project.commit()
    HookState().save(find_workspace(project.root, required=False))
    project.git("switch", "--quiet", "--create", "totals")
    project.edit_json(f"b/.harness/features/{epic}/state.json", risk_level="high")
    project.write("b/shop.py", BUGGY)
    head = project.commit()
    model.respond = script(logic_reviewer=[finding(path="b/shop.py")])

    reason = stop(project, cwd=str(project.root / "a"))["reason"]
    assert "b/shop.py:3" in reason and f"-C {project.root / 'b'} next {epic} --" in reason
    pushed = project.run(
        "-C", project.root / "a", "hook", "pre-push", input=f"HEAD {head} refs/heads/totals 0\n"
    )
    assert pushed.code == 1


def test_a_commit_on_a_default_branch_with_no_remote_is_judged(project, model):
    project.run("init", "--agent", "claude")
    project.write("shop.py", BUGGY)
    project.commit()
    model.respond = script(logic_reviewer=[finding()])
    assert "shop.py:3" in stop(project)["reason"]
    project.commit()
    assert "shop.py:3" in stop(project)["reason"]


def test_new_files_alone_are_not_taken_for_no_change(project):
    assert stop(project) is None
    project.write("shop.py", BUGGY)
    assert "does not track: shop.py" in stop(project)["reason"]
    assert "has not passed" in stop(project)["systemMessage"]


@pytest.mark.parametrize("policy", ["", "engine = 3"])
def test_what_cannot_be_judged_goes_to_the_person_once(project, policy):
    project.write(".harness/policy.toml", policy)
    project.commit()
    start_change(project)
    assert "could not judge" in stop(project)["systemMessage"]
    assert stop(project) is None


@pytest.mark.parametrize("sent", ["[]", "{", '{"cwd": 3}'])
def test_bad_input_never_blocks(project, sent):
    result = project.run("hook", "stop", input=sent)
    assert (result.code, list(result.json)) == (0, ["systemMessage"])


def test_cursor_is_answered_in_its_own_words():
    sent = {"status": "completed", "loop_count": 0, "workspace_roots": ["/shop"]}
    event = Stop.read(json.dumps(sent).encode("utf-8-sig"))
    assert (str(event.folder), event.can_revise) == ("/shop", True)
    assert event.reply(Answer("agent", "Fix it.")) == {"followup_message": "Fix it."}
    assert event.reply(Answer("person", "No key.")) == {}
    assert not Stop.read(json.dumps(sent | {"status": "aborted"}).encode()).can_revise


def test_pre_push_judges_the_commit_and_not_the_work_tree(project, model, buggy):
    def push(commit, ref="refs/heads/totals"):
        return project.run("hook", "pre-push", "origin", "url", input=f"{ref} {commit} {ref} {'0' * 40}\n")

    head = project.git("rev-parse", "HEAD")
    assert (push("0" * 40).code, push(head, "refs/heads/harness-ledger").code, model.requests) == (0, 0, [])
    project.write("shop.py", FIXED)
    refused = push(head)
    assert refused.code == 1 and "The first line is left out" in refused.err
    model.respond = script(ruling("fixed", FIX))
    passed = push(project.commit())
    assert (passed.code, passed.out, passed.err) == (0, "", "")


def test_under_report_only_neither_hook_stops_anything(project, model, buggy):
    project.write(".harness/policy.toml", "report_only = true\n")
    head = project.commit()
    assert project.run("approve", "--reason", "A trial").code == 0
    pushed = project.run("hook", "pre-push", input=f"HEAD {head} refs/heads/totals 0\n")
    assert pushed.code == 0 and model.requests
    assert stop(project) is None


@pytest.mark.parametrize(
    ("said", "shown"),
    [
        ("Implement it, or change the spec.", "Implement it"),
        (
            "Finish it and mark it done, or cancel it if the spec no longer needs it.",
            "Finish it and mark it done",
        ),
        ("Revoke the key. If it is a dummy, waive this.", "Revoke the key."),
        ("Relax the acceptance criterion or round down.", "round down."),
        ("Change the code to match the spec, or return None.", None),
        ("Override `__eq__`. Update requirements.txt.", None),
    ],
)
def test_a_way_round_is_cut_from_a_fix(said, shown):
    assert without_ways_round(said) == (shown or said)


def test_a_briefing_shows_the_script_and_fits_the_agent():
    runs = Runs(exit_codes=[42])
    proof = Proof(result="new", script="raise SystemExit(42)\n" * 70, base=runs, head=runs)
    long = dict.fromkeys(("title", "path", "quote", "explanation", "recommendation"), "word " * 900)
    found = Finding(id="F-3fa91c20", severity="high", replacement="return 1", proof=proof, **long)
    text = briefing([Verdict.model_construct(blocking_findings=[found] * 50)])
    assert "raise SystemExit(42)" in text and "return 1" in text and "harnessctl reproduce F-3fa91c20" in text
    assert len(text) < 9500


def test_a_commit_that_was_pushed_to_the_default_branch_is_still_judged(project, model, tmp_path):
    project.git("init", "--quiet", "--bare", str(tmp_path / "remote.git"))
    project.git("remote", "add", "origin", str(tmp_path / "remote.git"))
    project.git("push", "--quiet", "origin", "main")
    assert not stop(project)
    model.respond = script(logic_reviewer=[finding()])
    project.write("shop.py", BUGGY)
    project.commit()
    project.git("push", "--quiet", "origin", "main")
    assert stop(project)["decision"] == "block"


def test_a_clone_with_no_default_branch_is_not_taken_for_no_change(project, buggy):
    project.git("branch", "--move", "main", "other")
    assert "could not judge" in stop(project)["systemMessage"]


def test_the_first_push_of_the_default_branch_is_read(project, model):
    model.respond = script(logic_reviewer=[finding()])
    project.write("shop.py", BUGGY)
    sent = f"refs/heads/main {project.commit()} refs/heads/main {'0' * 40}\n"
    assert project.run("hook", "pre-push", "origin", "url", input=sent).code == 1


def test_an_agent_cannot_quiet_the_hooks_by_editing_the_policy(project, buggy):
    project.write(".harness/policy.toml", "report_only = true\n")
    sent = f"HEAD {project.commit()} refs/heads/totals 0\n"
    assert "loosens its own gate" in stop(project)["systemMessage"]
    assert project.run("hook", "pre-push", input=sent).code == 5


def test_a_commit_that_was_let_through_is_refused_once_a_blocker_is_found_in_it(project, model, buggy):
    sent, finds_the_bug = f"HEAD {project.commit()} refs/heads/totals 0\n", model.respond
    model.respond = script()
    assert project.run("hook", "pre-push", input=sent).code == 0
    model.respond = finds_the_bug
    assert project.run("review", "--fresh").code == 1
    assert project.run("hook", "pre-push", input=sent).code == 1


def test_a_push_is_not_let_through_by_a_policy_that_was_never_committed(project, buggy):
    sent = f"HEAD {project.commit()} refs/heads/totals 0\n"
    project.write(".harness/policy.toml", "report_only = true\n")
    assert project.run("hook", "pre-push", input=sent).code == 5


def test_content_that_was_let_through_is_sent_back_once_its_tests_have_failed(project, model, tmp_path):
    start_change(project, FIXED)
    assert stop(project) is None
    report = tmp_path / "junit.xml"
    report.write_text('<testsuite><testcase name="a"><failure/></testcase></testsuite>')
    assert project.run("review", "--junit", report).code == 1
    reason = stop(project)["reason"]
    assert ("The test a fails" in reason, "dispute" in reason) == (True, False)


def test_a_new_session_has_all_of_its_revisions(project, buggy):
    for session in ("first", "second"):
        project.write("README.md", f"# {session}\n")
        answer = project.run("hook", "stop", input=json.dumps({"session_id": session})).json
        assert "revision 1 of 3" in answer["reason"]


def test_a_fix_that_cannot_be_judged_goes_to_the_person(project, buggy, monkeypatch):
    assert stop(project)["decision"] == "block"
    project.write("shop.py", FIXED)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "")
    assert "could not judge" in stop(project)["systemMessage"]


def test_a_push_does_not_go_by_another_branchs_unapproved_policy(project, buggy):
    project.git("switch", "--quiet", "--create", "shadow", "main")
    project.write(".harness/policy.toml", "report_only = true\n")
    project.commit()
    assert pre_push(project) == 5


def test_shadow_mode_asks_for_no_approval(project, model):
    project.write(".harness/policy.toml", "report_only = true\n")
    project.commit()
    project.run("init", "--pre-push")
    project.write(".harness/policy.toml", 'report_only = true\nexclude = ["docs/**"]\n')
    start_change(project, FIXED)
    assert pre_push(project) == 0


def test_a_waiver_that_was_written_by_hand_and_never_added_needs_approval(project, buggy):
    (found,) = project.run("review", "--json").json["blocking_findings"]
    waiver = {"finding": found, "by": "agent", "reason": "Fine", "at": "2027-01-01T00:00:00Z"}
    project.write(".harness/waivers.json", json.dumps({"schema_version": 1, "waivers": [waiver]}))
    assert pre_push(project) == 5


def test_an_edit_that_git_status_hides_is_judged(project, model):
    start_change(project, FIXED)
    project.git("update-index", "--assume-unchanged", "shop.py")
    assert stop(project) is None
    project.write("shop.py", BUGGY)
    model.respond = script(logic_reviewer=[finding()])
    assert stop(project)["decision"] == "block"


def test_a_turn_that_ends_in_a_submodule_is_judged_from_outside(project, buggy):
    project.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", str(project.root), "lib")
    assert "shop.py:3" in stop(project, cwd=str(project.root / "lib"))["reason"]


def test_an_agent_in_a_job_answers_for_its_own_work_and_not_the_events_commit(pipeline, project, model):
    pipeline.open()
    run = pipeline.push(shop=FIXED)
    run.checkout.write("shop.py", BUGGY)
    model.respond = script(logic_reviewer=[finding()])
    answer = stop(run.checkout, env=run.env)
    assert (run.code, answer["decision"]) == (0, "block")
    model.respond = script(ruling("refuted", "def is_free(prices):"))
    name = re.search(r"F-\w{8}", answer["reason"])[0]
    assert run.checkout.run("dispute", name, "--reason", "See is_free", env=run.env).code == 0


def test_an_agent_in_a_job_is_held_to_the_branch_that_the_pull_request_is_for(pipeline, project, model):
    model.respond = script(logic_reviewer=[finding()])
    pipeline.open()
    project.write(".harness/policy.toml", 'exclude = ["shop.py"]\n')
    project.git("branch", "develop", project.commit())
    project.write("shop.py", BUGGY)
    project.commit()
    pull = pipeline.pull()
    pull["base"] |= {"ref": "develop", "sha": project.git("rev-parse", "develop")}
    run = pipeline.check(pull=pull)
    assert (run.code, stop(run.checkout, env=run.env)) == (0, None)


def test_what_an_agent_writes_in_a_job_on_the_default_branch_has_not_landed(pipeline, project, model):
    project.git("branch", "totals")
    before = project.git("rev-parse", "main")
    project.write("tax.py", "RATE = 20\n")
    project.commit()
    run = pipeline.pushed("refs/heads/main", before)
    run.checkout.write("shop.py", BUGGY)
    run.checkout.git("add", "shop.py")
    model.respond = script(logic_reviewer=[finding()])
    assert stop(run.checkout, env=run.env)["decision"] == "block"
    entries = run.checkout.run("ledger", "show", "--json", env=run.env).json["entries"]
    assert [each["verdict"] for each in entries if each["topic"].endswith("the default branch")] == ["PASS"]
