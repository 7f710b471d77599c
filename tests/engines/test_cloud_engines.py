"""Each client gets a dummy credential and a loopback address, and no cloud library may look for a login."""

import sys
from types import SimpleNamespace

import pytest

from harnessctl.engines.endpoints import engine_of
from harnessctl.engines.programs import without_credentials
from harnessctl.records.models import ENGINES, ModelChoice
from tests.support.asking import FakeTools, in_turn, problem_of, request
from tests.support.model_server import Status, ToolUse

KEYS = {
    "bedrock": "AWS_BEARER_TOKEN_BEDROCK",
    "vertex": "CLOUDSDK_AUTH_ACCESS_TOKEN",
    "foundry": "ANTHROPIC_FOUNDRY_API_KEY",
}
VERTEX_PATH = "/v1/projects/shop/locations/eu/publishers/anthropic/models/claude-sonnet-5-6:streamRawPredict"


def library(**names):
    return SimpleNamespace(__spec__=object(), **names)


@pytest.fixture(autouse=True)
def clouds(model, monkeypatch):
    for module in ("boto3", "botocore", "google", "google.auth", "azure", "azure.identity"):
        monkeypatch.setitem(sys.modules, module, None)
    settings = {
        **{name: f"dummy-for-{engine}" for engine, name in KEYS.items()},
        "ANTHROPIC_BEDROCK_MANTLE_BASE_URL": f"{model.url}/mantle",
        "ANTHROPIC_BEDROCK_BASE_URL": model.url,
        "ANTHROPIC_VERTEX_BASE_URL": f"{model.url}/v1",
        "ANTHROPIC_FOUNDRY_BASE_URL": f"{model.url}/foundry",
        "ANTHROPIC_VERTEX_PROJECT_ID": "shop",
        "CLOUD_ML_REGION": "eu",
        "AWS_REGION": "eu-west-1",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)


@pytest.mark.parametrize("name", ENGINES)
def test_every_engine_has_its_file(name):
    assert type(engine_of(ModelChoice(engine=name))).__module__.endswith(name)


@pytest.mark.parametrize(
    ("engine", "path", "sent_model"),
    [
        ("bedrock", "/mantle/v1/messages", "anthropic.claude-sonnet-5-6"),
        ("vertex", VERTEX_PATH, "claude-sonnet-5-6"),
        ("foundry", "/foundry/v1/messages", "claude-sonnet-5-6"),
    ],
)
def test_a_cloud_answers_with_tools_the_cache_and_a_price(session, model, engine, path, sent_model):
    model.respond = in_turn(ToolUse("read", {"path": "a"}))
    answer = session(max_cost_usd=1).ask(request(engine=engine, tools=FakeTools(a="alpha")))
    seen = model.requests[1]
    assert (seen.path, seen.model, seen.tool_results) == (path, sent_model, ["alpha"])
    assert seen.cache_read and answer.usage.cost_usd
    assert f"dummy-for-{engine}" in str(seen.headers) and model.env["ANTHROPIC_API_KEY"] not in str(
        seen.headers
    )


def test_an_inference_profile_goes_to_invoke_model_which_needs_the_extra(session, model, monkeypatch):
    chosen = request(engine="bedrock", model="us.anthropic.claude-sonnet-5-5")
    assert "harnessctl[bedrock]" in problem_of(session().ask, chosen).remedy
    monkeypatch.setitem(sys.modules, "botocore", library())
    # The loopback server has no such endpoint.
    assert problem_of(session().ask, chosen).kind == "model"
    assert type(engine_of(chosen.choice).client(chosen.choice)).__name__ == "AnthropicBedrock"


@pytest.mark.parametrize("engine", KEYS)
def test_a_clouds_key_reaches_no_message_and_no_seats_program(session, model, engine):
    model.respond = lambda _: Status(401, message=f"dummy-for-{engine} is not valid")
    problem = problem_of(session().ask, request(engine=engine))
    assert "dummy-for" not in problem.cause and KEYS[engine] in problem.remedy
    assert KEYS[engine] not in without_credentials([])


@pytest.mark.parametrize(
    ("engine", "missing", "words"),
    [
        *((engine, name, f"harnessctl[{engine}]") for engine, name in KEYS.items()),
        ("vertex", "CLOUD_ML_REGION", "CLOUD_ML_REGION"),
        ("vertex", "ANTHROPIC_VERTEX_PROJECT_ID", "ANTHROPIC_VERTEX_PROJECT_ID"),
        ("foundry", "ANTHROPIC_FOUNDRY_BASE_URL", "ANTHROPIC_FOUNDRY_RESOURCE"),
    ],
)
def test_a_missing_setting_is_named_and_nothing_is_sent(session, model, monkeypatch, engine, missing, words):
    monkeypatch.setenv(missing, "")
    assert words in problem_of(session().ask, request(engine=engine)).remedy
    assert not model.requests


def test_a_clouds_own_login_is_used_and_its_errors_are_explained(session, model, monkeypatch):
    tokens = ["dummy-entra-token"]
    identity = library(DefaultAzureCredential=object, get_bearer_token_provider=lambda *_: tokens.pop)
    monkeypatch.setitem(sys.modules, "azure.identity", identity)
    monkeypatch.delenv(KEYS["foundry"])
    session().ask(request(engine="foundry"))
    assert model.requests[0].headers["authorization"] == "Bearer dummy-entra-token"
    assert model.env["ANTHROPIC_API_KEY"] not in str(model.requests[0].headers)
    problem = problem_of(session().ask, request("Again.", engine="foundry"))
    assert problem.kind == "credentials" and "empty list" in problem.cause


def test_research_sends_only_the_web_tools_that_a_cloud_has(session, model):
    def research(engine):
        return session().research("essays", ModelChoice(engine=engine), "Research.", "Find.")

    research("vertex")
    assert [tool["name"] for tool in model.requests[0].body["tools"]] == ["web_search"]
    assert problem_of(research, "bedrock").kind == "configuration"


def test_a_key_for_several_workspaces_says_which(session, model, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_WORKSPACE_ID", "wrkspc_dummy")
    session().ask(request())
    assert model.requests[0].headers["anthropic-workspace-id"] == "wrkspc_dummy"


def test_a_federated_token_is_exchanged_once_for_all_models_and_sessions(session, model, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    for name in ("FEDERATION_RULE_ID", "ORGANIZATION_ID", "SERVICE_ACCOUNT_ID", "IDENTITY_TOKEN"):
        monkeypatch.setenv(f"ANTHROPIC_{name}", "dummy")
    for name in ("claude-sonnet-5-6", "claude-opus-5-6"):
        session().ask(request(model=name))
    assert model.token_exchanges == 1
    assert {seen.headers["authorization"] for seen in model.requests} == {"Bearer exchanged-dummy"}
