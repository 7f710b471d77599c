import pytest

from harnessctl.records.models import ModelChoice
from harnessctl.workspace.policy.model import Policy
from tests.support.asking import FakeTools, problem_of, request
from tests.support.model_server import FAULTS, Status, ToolUse
from tests.support.reviewing import FIXED

SONNET, OPUS = "claude-sonnet-5-6", "claude-opus-5-6"


def with_fallback(**options):
    return request(fallbacks=(ModelChoice(model=OPUS),), **options)


@pytest.mark.parametrize("fault", ["529", "500", "refusal", "404", "not-json"])
def test_a_fallback_answers_is_named_and_replays(session, model, fault):
    model.respond = lambda seen: FAULTS[fault] if seen.model == SONNET else None
    answer = session().ask(with_fallback())
    (notice,) = answer.notices
    assert answer.model == OPUS and notice.startswith(f"The fallback {OPUS} answered, because {SONNET} ")
    assert answer.usage.requests == len(model.requests)
    again = session().ask(with_fallback())
    assert (again.replayed, again.model, again.notices) == (True, OPUS, answer.notices)


def test_a_long_wait_is_not_sat_out_when_another_model_could_answer(session, model):
    model.respond = lambda seen: Status(429, headers={"retry-after": "60"}) if seen.model == SONNET else None
    run = session()
    assert [run.ask(with_fallback(task=task)).model for task in ("one", "two")] == [OPUS, OPUS]
    assert [seen.model for seen in model.requests] == [SONNET, OPUS, OPUS]


def test_a_fallback_starts_the_conversation_again(session, model):
    def respond(seen):
        if seen.model == SONNET:
            return FAULTS["refusal"] if seen.tool_results else ToolUse("read", {"path": "a"})
        return None

    model.respond = respond
    session().ask(with_fallback(tools=FakeTools()))
    assert len(model.requests[-1].messages) == 1


def test_when_all_fail_each_cause_is_given(session, model):
    model.respond = lambda seen: FAULTS["refusal" if seen.model == SONNET else "402"]
    problem = problem_of(session().ask, with_fallback())
    assert problem.kind == "refusal" and f"{OPUS} is out of credit" in problem.cause


def test_the_cost_cap_is_no_reason_to_fall_back(session, model):
    cheap = request(fallbacks=(ModelChoice(model="claude-haiku-5-5"),))
    assert problem_of(session(max_cost_usd=0.01).ask, cheap).kind == "cost-cap"
    assert not model.requests


def test_fallbacks_belong_to_the_engine_that_they_were_written_for():
    local = {"engine": "openai", "base_url": "http://127.0.0.1:9", "api_key_env": "TEAM_KEY"}
    policy = Policy.model_validate(
        {
            "fallback_models": [OPUS, {"engine": "bedrock"}],
            "examiner": {**local, "fallback_models": ["small", {"engine": "openai", "model": "hosted"}]},
            "seats": {"code-reviewer": local, "test-reviewer": {"effort": "low"}},
        }
    )
    seats = {name: policy.choice(seat) for name, seat in policy.seats.items()}
    assert seats["test-reviewer"].fallbacks == (
        ModelChoice(model=OPUS, effort="low"),
        ModelChoice(engine="bedrock"),
    )
    assert seats["code-reviewer"].fallbacks == policy.choice(engine="rules").fallbacks == ()
    assert policy.choice(policy.examiner).fallbacks == (
        ModelChoice(**local, model="small"),
        ModelChoice(engine="openai", model="hosted"),
    )


@pytest.mark.parametrize("engine", ["command", "rules"])
def test_a_fallback_is_always_a_model(engine):
    with pytest.raises(ValueError, match="a fallback"):
        Policy.model_validate({"fallback_models": [{"engine": engine}]})
    assert Policy.model_validate({"engine": engine, "fallback_models": [OPUS]}).choice().fallbacks == ()


def test_the_report_names_the_fallback_and_the_lost_tools(project, model):
    project.write(".harness/policy.toml", f'fallback_models = ["{OPUS}"]\n[limits]\ntool_turns = 0\n')
    project.commit()
    project.git("switch", "--quiet", "--create", "totals")
    project.write("shop.py", FIXED)
    project.commit()
    model.respond = lambda seen: FAULTS["refusal"] if seen.model == SONNET else None
    result = project.run("review", "--json")
    assert (result.code, {seat["model"] for seat in result.json["reviewers"]}) == (0, {OPUS})
    for words in (f"The fallback {OPUS} answered", "limits.tool_turns is 0"):
        assert sum(words in notice for notice in result.json["notices"]) == 1
