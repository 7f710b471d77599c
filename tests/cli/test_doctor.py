import shutil

import pytest

from tests.support.model_server import FAULTS, Reply

POLICY = ".harness/policy.toml"


def failures(result):
    return [(check["name"], check["detail"]) for check in result.json["checks"] if not check["ok"]]


def test_all_is_well_with_a_key_and_no_set_up(project, model):
    result = project.run("doctor")
    assert result.code == 0
    lines = [line.split()[:2] for line in result.out.splitlines()]
    assert lines == [
        ["ok", "policy"],
        ["ok", "git"],
        ["ok", "ledger"],
        ["ok", "credentials"],
        ["ok", "model"],
    ]


def test_the_rules_engine_needs_no_key(project):
    project.write(POLICY, 'engine = "rules"\n')
    result = project.run("doctor")
    assert result.code == 0 and "no model reviews" in result.out


def test_no_key_is_incomplete_with_the_remedy(project):
    result = project.run("doctor")
    assert result.code == 4 and "Set ANTHROPIC_API_KEY" in result.out


def test_a_policy_typo_is_bad_input_and_calls_no_model(project, model):
    project.write(POLICY, 'modle = "x"\n')
    result = project.run("doctor", "--json")
    ((name, detail),) = failures(result)
    assert (result.code, name) == (2, "policy") and POLICY in detail and "modle" in detail
    assert not model.requests


def test_each_distinct_model_is_asked_once(project, model):
    project.write(
        POLICY,
        '[examiner]\nengine = "openai"\nmodel = "local"\n'
        '[seats.code-reviewer]\nmodel = "claude-retired"\n[seats.test-reviewer]\nmodel = "claude-retired"\n',
    )
    result = project.run("doctor", "--json")
    ((name, detail),) = failures(result)
    assert (result.code, name) == (4, "model") and "claude-retired was not found" in detail
    assert sorted(seen.model for seen in model.requests) == ["claude-retired", "claude-sonnet-5-6", "local"]


def test_a_fallback_is_checked_and_does_not_hide_a_broken_model(project, model):
    project.write(POLICY, 'model = "claude-retired"\nfallback_models = ["claude-opus-5-6"]\n')
    ((_, detail),) = failures(project.run("doctor", "--json"))
    assert "claude-retired was not found" in detail
    assert sorted(seen.model for seen in model.requests) == ["claude-opus-5-6", "claude-retired"]


@pytest.mark.parametrize(("fault", "name"), [("401", "credentials"), ("402", "model")])
def test_a_refusing_provider_is_named(project, model, fault, name):
    model.respond = lambda _: FAULTS[fault]
    result = project.run("doctor", "--json")
    assert result.code == 4 and failures(result)[0][0] == name


def test_a_model_that_spends_the_probe_on_thinking_is_healthy(project, model):
    model.respond = lambda _: Reply([], stop="max_tokens")
    assert project.run("doctor").code == 0


def test_a_folder_outside_git_is_reported(project):
    shutil.rmtree(project.root / ".git")
    result = project.run("doctor", "--engine", "rules", "--json")
    assert (result.code, failures(result)[0][0]) == (2, "git")
