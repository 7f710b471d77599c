from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harnessctl.forges.github import event_of, new_comment
from harnessctl.forges.payload import COMMIT_ID
from harnessctl.records.errors import HarnessError
from tests.support.project import Project
from tests.support.reviewing import BUGGY, FIXED, finding, script

REVIEW = ("review", "--engine", "rules")
KEYS = "pull_request merge_group head base sha repo full_name number head_sha base_sha head_ref user login"
LEAVES = (
    st.none() | st.booleans() | st.integers() | st.text() | st.sampled_from(["a" * 40, "--upload-pack=x"])
)
JSON = st.recursive(
    LEAVES,
    lambda inner: st.dictionaries(st.sampled_from(KEYS.split()), inner) | st.lists(inner),
    max_leaves=20,
)


@pytest.fixture
def opened(pipeline, project):
    pipeline.open()
    project.write("shop.py", BUGGY)
    project.commit()


def paths(run):
    return [file["path"] for file in run.document["files"]]


@settings(derandomize=True, deadline=None, database=None)
@given(st.sampled_from(["pull_request", "merge_group", "push"]), JSON)
def test_any_payload_is_refused_or_names_commits(name, payload):
    with suppress(HarnessError):
        assert COMMIT_ID.fullmatch(event_of(name, payload).head)
    with suppress(HarnessError):
        assert new_comment("issue_comment", payload) is None


@settings(derandomize=True, deadline=None, database=None)
@given(LEAVES)
def test_nothing_but_a_commit_id_reaches_git(value):
    pull = {"number": 1, "head": {"sha": "a" * 40}, "base": {"sha": value, "repo": {"full_name": "a/b"}}}
    with suppress(HarnessError):
        assert COMMIT_ID.fullmatch(event_of("pull_request", {"pull_request": pull}).before)


def test_a_shallow_merge_checkout_is_deepened_to_the_fork_point(pipeline, project, opened):
    fork = project.git("rev-parse", "main")
    project.git("switch", "--quiet", "main")
    project.write("other.py", FIXED)
    for _ in range(60):
        project.git("commit", "--quiet", "--allow-empty", "--message", "Move on")
    project.commit()
    run = pipeline.check(*REVIEW)
    assert (run.document["base"], run.document["head"]) == (fork, project.git("rev-parse", "totals"))
    assert paths(run) == ["shop.py"]


def test_a_payload_with_an_old_base_gets_todays_policy_and_only_its_own_change(pipeline, project, opened):
    old = pipeline.pull()["base"]
    with pipeline.meanwhile():
        project.write(".harness/policy.toml", '[[risk]]\npaths = ["*.py"]\n')
    project.git("merge", "--quiet", "--no-edit", "main")
    run = pipeline.check(*REVIEW, pull=pipeline.pull() | {"base": old})
    assert (run.document["risk_level"], paths(run)) == ("high", ["shop.py"])

    # A re-run after the merge has nothing between the tip and the head.
    pull = pipeline.pull()
    project.git("branch", "--force", "main")
    assert paths(pipeline.check(*REVIEW, pull=pull)) == ["shop.py"]


def test_flags_win_and_a_push_to_a_branch_is_measured_from_the_default(pipeline, project, opened):
    before = project.git("rev-parse", "totals")
    project.write("more.py", FIXED)
    project.commit()
    assert paths(pipeline.check(*REVIEW, "--base", before)) == ["more.py"]
    payload = {"ref": "refs/heads/totals", "before": before, "repository": {"default_branch": "main"}}
    assert paths(pipeline.job("push", payload, "refs/heads/totals", REVIEW)) == ["more.py", "shop.py"]


def test_a_base_that_cannot_be_fetched_stops_with_the_remedy(pipeline, opened):
    pull = pipeline.pull()
    pull["base"] |= {"sha": "1" * 40, "ref": "gone"}
    run = pipeline.job("pull_request", {"pull_request": pull}, "totals")
    assert (run.code, "fetch it" in run.summary) == (2, True)


def test_the_event_does_not_apply_to_another_repository(pipeline, opened):
    run = pipeline.check(*REVIEW)
    other = Project.create(run.checkout.root / "scratch")
    other.git("switch", "--quiet", "--create", "work")
    other.write("own.py", FIXED)
    other.commit()
    assert [file["path"] for file in other.run(*REVIEW, "--json", env=run.env).json["files"]] == ["own.py"]


def test_a_reused_clone_gets_todays_policy(pipeline, project, opened):
    payload = {"ref": "refs/heads/totals", "repository": {"default_branch": "main"}}
    run = pipeline.job("push", payload, "refs/heads/totals", REVIEW)
    project.git("switch", "--quiet", "main")
    project.write(".harness/policy.toml", '[[risk]]\npaths = ["*.py"]\n')
    project.commit()
    again = run.checkout.run(*REVIEW, "--json", env=run.env).json
    assert (run.document["risk_level"], again["risk_level"]) == ("medium", "high")


def test_deleting_a_nested_harness_folder_does_not_shed_its_policy(pipeline, project):
    project.write("shop/.harness/policy.toml", '[[risk]]\npaths = ["*.py"]\n')
    pipeline.open()
    project.git("rm", "--quiet", "-r", "shop/.harness")
    project.write("shop/shop.py", FIXED)
    project.commit()
    assert pipeline.check("-C", "shop", *REVIEW).document["risk_level"] == "high"


@pytest.mark.parametrize(
    "variables", [{"CI": "true"}, {"JENKINS_URL": "x", "CHANGE_TARGET": "main"}, {"TF_BUILD": "True"}]
)
def test_any_ci_takes_its_standard_from_the_base_and_remembers(pipeline, project, model, variables):
    pipeline.open()
    project.write(".harness/policy.toml", 'engine = "rules"\n')
    project.write("shop.py", BUGGY)
    project.commit()
    project.git("switch", "--quiet", "main")
    for model.respond in (script(logic_reviewer=[finding()]), script()):
        checkout, _ = pipeline.checkout("totals")
        assert checkout.run("review", "--fresh", env=variables).code == 1
