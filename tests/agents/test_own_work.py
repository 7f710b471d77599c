"""How far back the hooks look once work has been pushed."""

import json

import pytest

from tests.support.hooks import pre_push, stop
from tests.support.project import Project
from tests.support.reviewing import (
    BUG,
    BUGGY,
    FIX,
    FIXED,
    finding,
    ruling,
    script,
    start_change,
)
from tests.support.secrets import token


@pytest.fixture
def origin(project, tmp_path):
    project.git("clone", "--quiet", "--bare", ".", str(tmp_path / "origin.git"))
    project.git("remote", "add", "origin", str(tmp_path / "origin.git"))
    project.git("fetch", "--quiet", "origin")
    assert stop(project) is None


def test_what_is_pulled_after_its_own_work_has_passed_is_not_the_agents(project, model, origin, tmp_path):
    start_change(project, FIXED)
    assert stop(project) is None
    project.git("push", "--quiet", "origin", f"{project.commit()}:main")
    push_as_a_colleague(project, tmp_path / "colleague", shop=BUGGY)
    project.git("fetch", "--quiet")
    project.git("switch", "--quiet", "--create", "next", "origin/main")
    model.reset()
    assert (stop(project), model.requests) == (None, [])


@pytest.mark.parametrize("way", ["rebased", "from a branch"])
def test_work_that_was_pushed_to_the_default_branch_is_still_read(project, model, origin, way):
    model.respond = script(logic_reviewer=[finding()])
    start_change(project)
    project.commit()
    if way == "rebased":
        project.git("switch", "--quiet", "main")
        project.commit("Another change")
        project.git("rebase", "--quiet", "main", "totals")
        project.git("switch", "--quiet", "--force-create", "main")
    project.git("push", "--quiet", "origin", "HEAD:main")
    assert stop(project)["decision"] == "block"


@pytest.mark.parametrize("is_pushed", [False, True])
def test_a_loosening_that_was_committed_on_the_default_branch_waits_for_a_person(
    project, model, origin, is_pushed
):
    model.respond = script(logic_reviewer=[finding()])
    project.write(".harness/policy.toml", 'exclude = ["shop.py"]\n')
    project.write("shop.py", BUGGY)
    project.commit()
    if is_pushed:
        project.git("push", "--quiet", "origin", "main")
    assert "approv" in stop(project)["systemMessage"]
    assert project.run("approve", "--reason", "It is generated").code == 0
    model.respond = script()
    assert stop(project) is None


def test_a_first_turn_that_was_pushed_from_a_fresh_clone_is_read(project, model, origin, tmp_path):
    clone = Project(tmp_path / "clone")
    identity = ("--config=user.name=agent", "--config=user.email=agent@example.com")
    project.git("clone", "--quiet", *identity, project.git("remote", "get-url", "origin"), str(clone.root))
    clone.write("shop.py", BUGGY)
    clone.git("push", "--quiet", "origin", f"{clone.commit()}:main")
    model.respond = script(logic_reviewer=[finding()])
    assert stop(clone)["decision"] == "block"


def test_a_secret_is_not_pushed_in_commits_that_undo_each_other(project, model, origin):
    start_change(project, f'TOKEN = "{token(1)}"\n')
    project.git("revert", "--no-edit", "HEAD")
    head = project.git("rev-parse", "HEAD")
    assert project.run("hook", "pre-push", input=f"HEAD {head} refs/heads/totals 0\n").code == 1


def test_an_empty_commit_is_pushed_without_asking_a_model(project, model, origin):
    project.git("switch", "--quiet", "--create", "totals")
    assert project.run("hook", "pre-push", input=f"HEAD {project.commit()} refs/heads/totals 0\n").code == 0
    assert not model.requests


def test_a_pushed_commit_is_read_although_the_turn_ends_on_a_new_branch(project, model, origin):
    model.respond = lambda seen: script(logic_reviewer=[finding()] * (f"+{BUG}" in seen.text))(seen)
    project.write("shop.py", BUGGY)
    project.git("push", "--quiet", "origin", f"{project.commit()}:main")
    project.git("switch", "--quiet", "--create", "notes")
    project.write("notes.txt", "More work.\n")
    project.commit()
    assert "shop.py:3" in stop(project)["reason"]


@pytest.mark.parametrize("has_remote", [True, False])
def test_a_plain_review_does_not_answer_for_a_loosening(project, model, request, has_remote):
    if has_remote:
        request.getfixturevalue("origin")
    assert stop(project) is None
    project.write(".harness/policy.toml", 'engine = "rules"\n')
    project.write("shop.py", BUGGY)
    project.commit()
    assert project.run("review", *["--base", "HEAD~1"] * (not has_remote)).code == 0
    if has_remote:
        project.git("push", "--quiet", "origin", "main")
    else:
        project.write("notes.txt", "More work.\n")
        project.commit()
    assert "approv" in stop(project)["systemMessage"]
    assert project.run("approve", "--reason", "No model here").code == 0
    assert stop(project) is None


def test_a_plain_review_does_not_answer_for_an_epic(project, model, origin):
    epic = project.sound_epic()
    project.edit_json(f".harness/features/{epic}/state.json", current_stage="VERIFY")
    project.write("shop.py", FIXED)
    project.commit()
    assert project.run("review").code == 0
    project.git("push", "--quiet", "origin", "main")
    assert "is not done" in stop(project)["reason"]


def push(project, **files):
    for name, text in files.items():
        project.write(f"{name}.py", text)
    project.git("push", "--quiet", "origin", f"{project.commit()}:main")


def test_a_pass_that_a_second_look_withdrew_does_not_count_once_it_is_pushed(project, model, origin):
    project.write("shop.py", BUGGY)
    project.commit()
    assert project.run("review").code == 0
    model.respond = script(logic_reviewer=[finding()])
    assert project.run("review", "--fresh").code == 1
    project.git("push", "--quiet", "origin", "main")
    assert stop(project)["decision"] == "block"


def test_a_pushed_file_that_nobody_can_read_has_not_passed(project, model, origin):
    (project.root / "tool.jar").write_bytes(b"PK\3\4\0\0")
    push(project)
    assert "tool.jar" in stop(project)["systemMessage"]


def test_a_pushed_blocker_is_back_once_its_uncommitted_fix_is_thrown_away(project, model, origin):
    model.respond = script(logic_reviewer=[finding()])
    push(project, shop=BUGGY)
    assert stop(project)["decision"] == "block"
    project.write("shop.py", FIXED)
    model.respond = script(ruling("fixed", FIX))
    assert stop(project) is None
    project.git("restore", "shop.py")
    assert stop(project)["decision"] == "block"


@pytest.mark.parametrize("is_tidied", [False, True])
def test_work_that_was_merged_from_another_work_tree_is_read(project, model, origin, tmp_path, is_tidied):
    other = Project(tmp_path / "other")
    project.git("worktree", "add", "--quiet", "-b", "totals", str(other.root))
    other.write("shop.py", BUGGY)
    project.git("merge", "--quiet", other.commit())
    project.git("push", "--quiet", "origin", "main")
    if is_tidied:
        project.git("worktree", "remove", str(other.root))
        project.git("branch", "--delete", "totals")
    model.respond = script(logic_reviewer=[finding()])
    assert stop(project)["decision"] == "block"


def test_a_forced_push_cannot_take_a_fix_away(project, model, origin):
    model.respond = script(logic_reviewer=[finding()])
    push(project, shop=BUGGY)
    assert stop(project)["decision"] == "block"
    model.respond = script(ruling("fixed", FIX))
    push(project, shop=FIXED)
    assert stop(project) is None
    project.git("reset", "--quiet", "--hard", "HEAD~1")
    model.respond = script()
    assert pre_push(project, "main") == 1


def push_as_a_colleague(project, folder, **files):
    identity = ("--config=user.name=colleague", "--config=user.email=colleague@example.com")
    project.git(
        "clone",
        "--quiet",
        "--branch=main",
        *identity,
        project.git("remote", "get-url", "origin"),
        str(folder),
    )
    push(Project(folder), **files)


@pytest.mark.parametrize("way", ["--rebase", "--no-rebase"])
def test_what_is_pulled_between_its_own_commits_is_not_the_agents(project, model, origin, tmp_path, way):
    project.git("branch", "old")
    project.write("tax.py", "RATE = 20\n")
    project.commit()
    assert stop(project) is None
    push_as_a_colleague(project, tmp_path / "colleague", shop=BUGGY)
    project.git("pull", "--quiet", "--no-edit", way, "origin", "main")
    project.git("push", "--quiet", "origin", "main")
    model.reset()
    for branch in ("main", "old", "main"):
        project.git("switch", "--quiet", branch)
        assert (stop(project), model.requests) == (None, [])


def test_a_new_name_for_what_has_been_pushed_is_not_refused(project, model, origin):
    model.respond = script(logic_reviewer=[finding()])
    push(project, shop=BUGGY)
    assert stop(project)["decision"] == "block"
    project.git("switch", "--quiet", "--create", "totals")
    assert pre_push(project) == 0


def test_a_new_projects_first_commit_is_read(model, tmp_path):
    new = Project(tmp_path / "new")
    new.root.mkdir()
    new.git("init", "--quiet", "--initial-branch=main")
    for name, value in (("name", "agent"), ("email", "agent@example.com")):
        new.git("config", f"user.{name}", value)
    assert new.run("init", "--agent", "claude").code == 0
    new.write("shop.py", BUGGY)
    new.commit()
    model.respond = script(logic_reviewer=[finding()])
    assert "shop.py:3" in stop(new)["reason"]


def test_a_known_blocker_is_not_pushed_on_to_another_branch(project, model, origin):
    model.respond = script(logic_reviewer=[finding()])
    before = project.git("rev-parse", "HEAD")
    push(project, shop=BUGGY)
    assert stop(project)["decision"] == "block"
    assert f"review --base {before}`" in stop(project)["systemMessage"]
    line = f"main {project.git('rev-parse', 'HEAD')} refs/heads/production {before}\n"
    assert project.run("hook", "pre-push", input=line).code == 1


def test_with_no_remote_a_fix_that_was_thrown_away_leaves_the_blocker_to_the_next_branch(project, model):
    assert stop(project) is None
    project.write("shop.py", BUGGY)
    project.commit()
    project.write("shop.py", FIXED)
    assert stop(project) is None
    project.git("restore", "shop.py")
    project.git("switch", "--quiet", "--create", "next")
    model.respond = script(logic_reviewer=[finding()])
    assert stop(project)["decision"] == "block"


def test_a_blocker_that_a_fetch_brings_wakes_the_hook(project, model, origin, tmp_path):
    start_change(project)
    assert stop(project) is None
    project.git("push", "--quiet", "origin", "totals")
    other = Project(tmp_path / "other")
    project.git(
        "clone", "--quiet", "--branch=totals", project.git("remote", "get-url", "origin"), str(other.root)
    )
    model.respond = script(logic_reviewer=[finding()])
    assert [other.run(*words).code for words in (["review"], ["ledger", "push"])] == [1, 0]
    project.git("fetch", "--quiet")
    assert stop(project)["decision"] == "block"


PROGRAMS = {
    "tests": '[proof]\ntest = ["sh", "check.sh"]\n',
    "linter": '[seats.types]\ncommand = ["sh", "check.sh"]\n[councils.acceptance]\nadd = ["types"]\n',
}


@pytest.fixture(params=PROGRAMS)
def program(request, project, model, origin):
    """Policy runs a program, which objects to one version of the lock file."""
    result = {"level": "error", "message": {"text": "Version 2 breaks the shop"}}
    for name, results in (("good", []), ("bad", [result])):
        run = {"tool": {"driver": {"name": "types"}}, "results": results}
        project.write(f"{name}.sarif", json.dumps({"version": "2.1.0", "runs": [run]}))
    project.write("check.sh", "grep -q 2 package-lock.json && { cat bad.sarif; exit 1; }; cat good.sarif\n")
    project.write("package-lock.json", '{"shop": 1}\n')
    project.write(".harness/policy.toml", PROGRAMS[request.param])
    project.commit()
    if request.param == "tests":
        assert project.run("approve", "--reason", "Our own check").code == 0
    assert stop(project) is None
    push(project)


def test_a_pushed_lock_file_still_has_to_pass_policys_programs(project, model, program):
    project.write("package-lock.json", '{"shop": 2}\n')
    push(project)
    assert stop(project)["decision"] == "block"


def test_running_programs_on_pushed_work_judges_no_colleagues(project, model, program, tmp_path):
    start_change(project, FIXED)
    assert stop(project) is None
    project.commit()
    push_as_a_colleague(project, tmp_path / "first", tax="RATE = 20\n")
    project.git("pull", "--quiet", "--rebase", "origin", "main")
    project.git("push", "--quiet", "origin", "HEAD:main")
    push_as_a_colleague(project, tmp_path / "second", shop=BUGGY)
    project.git("pull", "--quiet", "origin", "main")
    model.reset()
    assert stop(project) is None
    assert not any(BUG in seen.text for seen in model.requests)


def test_a_broken_lock_file_is_not_passed_by_pushing_it(project, model, origin):
    project.write("package-lock.json", '{"a": 1,,\n')
    project.git("push", "--quiet", "origin", f"{project.commit()}:main")
    assert "package-lock.json" in stop(project)["reason"]


def test_review_still_owes_a_failure_that_was_pushed_until_it_passes(project, model, origin):
    def review_and_push(path, text):
        project.write(path, text)
        project.commit()
        verdict = project.run("review", "--json").json
        project.git("push", "--quiet", "origin", "main")
        return verdict["verdict"], [file["path"] for file in verdict["files"]]

    assert review_and_push("shop.py", "def total(:\n") == ("FAIL", ["shop.py"])
    assert review_and_push("tax.py", "RATE = 20\n") == ("FAIL", ["shop.py", "tax.py"])
    assert review_and_push("shop.py", FIXED) == ("PASS", ["shop.py", "tax.py"])
    assert review_and_push("tax.py", "RATE = 5\n") == ("PASS", ["tax.py"])


@pytest.mark.parametrize("flags", [[], ["--staged"], ["--base", "HEAD"]])
def test_a_later_failure_that_is_thrown_away_does_not_hide_a_pushed_one(project, model, origin, flags):
    project.write("shop.py", "def total(:\n")
    project.commit()
    assert project.run("review").code == 1
    project.git("push", "--quiet", "origin", "main")
    project.write("tax.py", "def rate(:\n")
    project.git("add", "tax.py")
    assert project.run("review", *flags).code == 1
    project.write("tax.py", "RATE = 20\n")
    project.commit()
    assert project.run("review").code == 1


@pytest.mark.parametrize("way", ["fixed", "reverted"])
def test_the_end_of_a_pushed_failure_passes_and_replays(project, model, origin, way):
    project.write("shop.py", "def total(:\n")
    project.commit()
    assert project.run("review").code == 1
    project.git("push", "--quiet", "origin", "main")
    if way == "fixed":
        project.write("shop.py", FIXED)
        project.commit()
    else:
        project.git("revert", "--no-edit", "HEAD")
    assert project.run("review").code == 0
    model.reset()
    assert (project.run("review").code, model.requests) == (0, [])
