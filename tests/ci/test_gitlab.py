"""The jobs of a merge request on GitLab."""

import pytest

from harnessctl.ledger.entries import exact_now
from tests.support.jobs import commit, gitlab_job, in_another
from tests.support.pipeline import NO_PUSH
from tests.support.project import Project
from tests.support.reviewing import BUGGY, FIXED, finding, script


def test_a_pipeline_in_a_fork_does_not_go_by_the_forks_old_policy(pipeline, project, model, tmp_path):
    project.write(".harness/policy.toml", "report_only = true\n")
    pipeline.open()
    project.write("shop.py", FIXED)
    project.commit()
    parent = Project(tmp_path / "parent")
    project.git("clone", "--quiet", "--branch=main", ".", str(parent.root))
    fork = {"CI_PROJECT_ID": "2", "CI_MERGE_REQUEST_PROJECT_URL": parent.root.as_uri()}
    assert gitlab_job(pipeline, **fork)[0] == 0
    parent.git("-c", "user.name=a", "-c", "user.email=a@example.org", "commit", "--allow-empty", "-m", "More")
    code, _, said = gitlab_job(pipeline, **fork)
    assert (code, "Update the fork" in said) == (4, True)


def test_a_refused_push_on_gitlab_names_the_token(pipeline, project):
    pipeline.open()
    project.write("shop.py", FIXED)
    project.commit()
    code, _, log = gitlab_job(pipeline, **NO_PUSH)
    assert code == 4 and "Set HARNESS_GITLAB_TOKEN to a valid token" in log


def test_gitlab_keeps_one_note(pipeline, project, model):
    model.respond = script(logic_reviewer=[finding()])
    pipeline.open()
    project.write("shop.py", BUGGY)
    for _ in range(2):
        project.commit()
        code, checkout, _ = gitlab_job(pipeline)
        assert code == 1
        model.respond = script()
    assert len(pipeline.forge.comments) == 1
    assert checkout.read_json("harness-reports/codequality.json")[-1]["location"]["path"] == "shop.py"


def test_gitlab_obeys_an_approval_on_the_next_run_and_only_for_that_edit(pipeline, project, model):
    pipeline.open()
    project.write(".harness/policy.toml", 'exclude = ["vendor/"]\n')
    project.commit()
    code, _, log = gitlab_job(pipeline, HARNESS_GITLAB_TOKEN="")
    assert code == 5 and "`harnessctl approve" in log and "`harnessctl ledger push`" in log
    assert "/harness " not in log
    code, _, log = gitlab_job(pipeline)
    assert code == 5 and "`/harness approve" in log and "`harnessctl approve" not in log
    pipeline.forge.say("contributor", "/harness approve It is mine", at="2999-01-01T00:00:00.000Z")
    assert gitlab_job(pipeline)[0] == 5
    pipeline.forge.say("maintainer", "/harness approve Third-party code", at="2999-01-01T00:00:00.000Z")
    assert gitlab_job(pipeline)[0] == 0
    project.write(".harness/policy.toml", 'exclude = ["vendor/", "src/"]\n')
    project.commit()
    assert gitlab_job(pipeline)[0] == 5


@pytest.mark.parametrize(("later", "code"), [("nothing", 0), ("a failure", 1), ("a blocker", 1)])
def test_an_override_covers_what_had_been_found_when_it_was_written(
    pipeline, project, model, tmp_path, later, code
):
    def job(*failing):
        cases = "".join(f'<testcase name="{name}"><failure message="No"/></testcase>' for name in failing)
        (path := tmp_path / "junit.xml").write_text(f"<testsuite>{cases}</testsuite>")
        return gitlab_job(pipeline, "--junit", path)[0]

    pipeline.open()
    head = commit(project, shop=BUGGY)
    assert job("test_flaky") == 1
    pipeline.forge.say("maintainer", "/harness override It is flaky", at=exact_now())
    if later == "a blocker":
        model.respond = script(logic_reviewer=[finding()])
        commit(project, tax="RATE = 20\n")
        assert in_another(pipeline, 8) == 1
        project.git("reset", "--quiet", "--hard", head)
    assert job("test_flaky", *["test_payment"] * (later == "a failure")) == code


def test_an_approval_does_not_reach_what_a_new_target_adds(pipeline, project, model):
    pipeline.open()
    project.write(".harness/policy.toml", 'exclude = ["src/"]\n')
    project.git("branch", "first", first := project.commit())
    project.write(".gitattributes", "gen/** linguist-generated\n")
    project.commit()
    stacked = {"CI_MERGE_REQUEST_DIFF_BASE_SHA": first, "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "first"}
    assert gitlab_job(pipeline, **stacked)[0] == 5
    for code in (5, 0):
        pipeline.forge.say("maintainer", "/harness approve It is generated", at=exact_now())
        assert gitlab_job(pipeline)[0] == code


@pytest.mark.parametrize(("ahead", "code"), [("retries = 9\n", 0), ("timeout = 9\n", 1)])
def test_a_merge_train_is_judged_as_it_will_land(pipeline, project, model, ahead, code):
    settings = "".join(f"key_{number} = 1\n" for number in range(20))
    project.write("shop.toml", settings)
    pipeline.open()
    project.write("shop.toml", f"timeout = 5\n{settings}")
    source = project.commit()
    assert gitlab_job(pipeline)[0] == 0
    project.git("switch", "--quiet", "--create", "train", "main")
    project.write("shop.toml", settings + ahead)
    train = {
        "CI_MERGE_REQUEST_EVENT_TYPE": "merge_train",
        "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": source,
        "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": project.commit(),
    }
    project.git("merge", "--quiet", "--no-edit", "totals")
    assert gitlab_job(pipeline, ref="train", **train)[0] == code
