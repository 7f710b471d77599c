import pytest

from tests.support.reviewing import BUGGY, FIXED, finding, finish_tasks, revise_spec, script, start_change

SPEC_LINE = "Customers see what an order costs before they pay."


@pytest.fixture
def epic(project):
    epic = project.sound_epic()
    project.write(".harness/policy.toml", 'engine = "rules"\n')
    project.commit()
    assert project.run("council", "plan", epic).code == 0
    return epic


def verdict_path(epic):
    return f".harness/features/{epic}/councils/verdict-plan_council.json"


@pytest.mark.parametrize(
    "edit",
    [
        lambda project, epic: revise_spec(project, epic, "Tax is included."),
        lambda project, epic: project.run("task", "create", epic, "More", "--criterion", "FR-01: Tested."),
        lambda project, epic: project.run("state", "set-risk", epic, "low"),
        lambda project, epic: project.write(
            ".harness/policy.toml", 'engine = "rules"\nlanguage = "French"\n'
        ),
        lambda project, epic: project.write("AGENTS.md", "Never use floats for money.\n"),
    ],
    ids=["spec", "task", "risk", "policy", "rules"],
)
def test_changing_the_content_or_the_standard_stales_a_verdict(project, epic, edit):
    edit(project, epic)
    result = project.run("gate", "plan", epic)
    assert result.code == 4
    assert "stale" in result.err


def test_building_the_plan_does_not_stale_it(project, epic):
    spec = project.root / f".harness/specs/{epic}.md"
    spec.write_bytes(b"\xef\xbb\xbf" + spec.read_bytes().replace(b"[ ]", b"[x]").replace(b"\n", b"\r\n"))
    project.run("state", "transition", epic, "SPEC")
    start_change(project, FIXED)
    finish_tasks(project, epic)
    assert project.run("gate", "plan", epic).code == 0


def test_an_acceptance_survives_a_commit_and_a_rebase_but_not_an_edit(project, epic):
    start_change(project)
    project.write("shop.py", FIXED)
    finish_tasks(project, epic)
    assert project.run("council", "acceptance", epic).code == 0
    project.commit()
    assert project.run("gate", "acceptance", epic).code == 0
    project.write("notes.py", "print('unreviewed')\n")
    assert project.run("gate", "acceptance", epic).code == 4
    (project.root / "notes.py").unlink()
    project.write("shop.py", FIXED + "\n# more\n")
    assert project.run("gate", "acceptance", epic).code == 4


def test_a_rules_only_verdict_needs_policy_to_accept_it(project, epic):
    project.write(".harness/policy.toml", "")
    assert project.run("council", "plan", epic, "--engine", "rules").code == 0
    result = project.run("gate", "plan", epic, env={"HARNESS_ENGINE": "rules"})
    assert result.code == 4
    assert "No model reviewed" in result.err


def test_the_verdict_file_has_no_say(project, model, epic):
    model.respond = script(logic_reviewer=[finding(quote=SPEC_LINE)])
    assert project.run("council", "plan", epic, "--engine", "anthropic").code == 1
    written = project.read_json(verdict_path(epic))
    assert (written["exit_code"], written["next"]["action"]) == (1, "fix")
    project.edit_json(verdict_path(epic), verdict="READY", blocking_findings=[], exit_code=0)
    assert project.run("gate", "plan", epic).code == 1
    project.git("clean", "-fdx", "--", ".harness/features/*/councils")
    assert project.run("gate", "plan", epic).code == 1


@pytest.mark.parametrize("variable", ["CI", "JENKINS_URL", "TF_BUILD"])
def test_in_ci_a_committed_verdict_does_not_count(project, epic, tmp_path, variable):
    project.git("add", "--force", verdict_path(epic))
    project.commit()
    runner = {variable: "true", "HARNESS_STATE_DIR": str(tmp_path / "runner")}
    assert project.run("gate", "plan", epic, env=runner).code == 4
    assert project.run("council", "plan", epic, env=runner).code == 0
    assert project.run("gate", "plan", epic, env=runner).code == 0


def test_a_replay_and_the_gate_load_no_sdk_and_send_nothing(project, model, epic):
    assert project.run("council", "plan", epic, "--engine", "anthropic").code == 0
    model.reset()
    for command in (["council", "plan", epic, "--engine", "anthropic"], ["gate", "plan", epic]):
        result = project.spawn(*command, env={"PYTHONPROFILEIMPORTTIME": "1"})
        assert result.code == 0
        assert not {"anthropic", "rich", "kingfisher_sdk"} & set(result.err.split())
    assert not model.requests


def test_another_model_or_fresh_asks_again(project, model, epic):
    for flags, requests in (([], 5), ([], 0), (["--model", "claude-opus-5-6"], 5), ([], 0), (["--fresh"], 5)):
        model.reset()
        verdict = project.run("council", "plan", epic, "--engine", "anthropic", "--json", *flags).json
        assert (len(model.requests), verdict["round"]) == (requests, 1)


@pytest.mark.parametrize(("added", "code"), [(FIXED, 0), (BUGGY, 1)], ids=["as tested", "edited"])
def test_a_receipt_covers_a_file_that_git_did_not_have_yet(project, model, added, code):
    epic = project.sound_epic()
    project.write("shop.py", FIXED)
    finish_tasks(project, epic)
    project.write("shop.py", added)
    project.git("add", "shop.py")
    assert project.run("council", "acceptance", epic).code == code
    assert project.run("receipt", "record", "sh-1.2", "--", "echo").code == 0
    assert project.run("council", "acceptance", epic).code == code


def test_a_gate_names_the_untracked_file_that_makes_a_verdict_stale(project, model):
    epic = project.sound_epic()
    start_change(project, FIXED)
    finish_tasks(project, epic)
    assert project.run("council", "acceptance", epic).code == 0
    project.write("notes.txt", "Ask about tax.\n")
    result = project.run("gate", "acceptance", epic)
    assert (result.code, "Git does not have notes.txt" in result.err) == (4, True)
