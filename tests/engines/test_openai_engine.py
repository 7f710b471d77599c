import json

import pytest

from harnessctl.engines.endpoints import engine_of, require_access
from harnessctl.engines.failures import Failure
from harnessctl.engines.interface import Message
from harnessctl.records.models import ModelChoice
from tests.support.asking import SHARED, FakeTools, in_turn, problem_of, request
from tests.support.model_rules import schema_problems
from tests.support.model_server import EMPTY_REVIEW, Body, Reply, Status, ToolUse
from tests.support.model_wire import Responses, event

REVIEW = json.dumps(EMPTY_REVIEW)
READ = ToolUse("read", {"path": "a"})


def completion(content, **extra):
    choice = {"message": {"role": "assistant", "content": content}, "finish_reason": "stop"}
    return json.dumps({"choices": [choice], **extra}, ensure_ascii=False)


def stream(*deltas, finish="stop"):
    choices = [*({"delta": delta} for delta in deltas), {"delta": {}, "finish_reason": finish}]
    return Body("".join(event({"choices": [choice]}) for choice in choices))


def looking_up_in_the_reply(seen):
    calls = [] if "alpha" in seen.text else [{"name": "read", "arguments": '{"path": "a"}'}]
    return {"tool_calls": calls, **EMPTY_REVIEW}


def test_a_local_server_needs_no_key_and_gets_no_other_providers(session, model):
    session().ask(request(engine="openai", model="local"))
    (seen,) = model.requests
    assert "authorization" not in seen.headers
    assert seen.body["response_format"]["json_schema"]["schema"]["required"] == ["summary", "findings"]
    assert seen.shared == SHARED


def test_the_policy_names_the_server_and_the_key(session, model, monkeypatch):
    chosen = request(engine="openai", base_url=f"{model.url}/team/v1/", api_key_env="TEAM_KEY")
    assert "TEAM_KEY" in problem_of(session().ask, chosen).remedy
    monkeypatch.setenv("TEAM_KEY", "dummy")
    session().ask(chosen)
    (seen,) = model.requests
    assert (seen.path, seen.headers["authorization"]) == ("/team/v1/chat/completions", "Bearer dummy")


def test_with_no_model_named_none_is_sent(session, model, monkeypatch):
    session().ask(request(engine="openai"))
    assert "model" not in model.requests[0].body
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    monkeypatch.delenv("OPENAI_BASE_URL")
    with pytest.raises(Failure, match="does not exist at OpenAI"):
        require_access(ModelChoice(engine="openai"))


@pytest.mark.parametrize(
    ("url", "api", "path"),
    [
        ("https://api.openai.com/v1", None, "/responses"),
        ("https://eu.api.openai.com/v1/", None, "/responses"),
        ("https://api.openai.com/v1", "chat", "/chat/completions"),
        ("https://api.openai.com.example.org/v1", None, "/chat/completions"),
    ],
)
def test_openai_itself_gets_the_responses_api(session, url, api, path):
    choice = ModelChoice(engine="openai", base_url=url, openai_api=api)
    assert engine_of(choice).connect(choice).path == path


def test_responses_keeps_nothing_at_the_provider_and_sends_reasoning_back(session, model):
    model.respond = in_turn(READ, ["I have read it.", EMPTY_REVIEW])
    chosen = request(engine="openai", openai_api="responses", effort="high", tools=FakeTools(a="alpha"))
    assert session().ask(chosen).notices == ()
    body = model.requests[1].body
    assert (body["store"], body["reasoning"], body["tools"][0]["name"]) == (False, {"effort": "high"}, "read")
    _, reasoning, call, result = body["input"]
    assert (reasoning["encrypted_content"], result["call_id"]) == ("sealed", call["call_id"])


@pytest.mark.parametrize(
    ("code", "words"),
    [(500, "no support for tools"), (400, "Function tools with reasoning_effort are not supported")],
)
def test_a_server_that_refuses_tools_keeps_its_look_ups_and_is_reported(session, model, code, words):
    model.respond = lambda seen: (
        Status(code, message=words) if "tools" in seen.body else looking_up_in_the_reply(seen)
    )
    run, chosen = session(), request(engine="openai", model="local", tools=FakeTools(a="alpha"))
    (notice,) = run.ask(chosen).notices
    assert "local refused tool calls" in notice and run.notices == run.notices_of(chosen.label) == [notice]
    assert ["tools" in seen.body for seen in model.requests] == [True, False, False]
    assert session().ask(chosen).notices == (notice,) and len(model.requests) == 3


def test_a_schema_that_suppresses_tool_calls_leaves_room_for_look_ups(session, model):
    model.respond = looking_up_in_the_reply
    answer = session().ask(request(engine="openai", tools=FakeTools(a="alpha")))
    schema = model.requests[0].body["response_format"]["json_schema"]["schema"]
    assert schema["required"][0] == "tool_calls" and not list(schema_problems(schema))
    assert (answer.usage.requests, answer.notices) == (2, ())


@pytest.mark.parametrize(
    ("field", "refusal", "kept"),
    [
        ("max_tokens", Status(400, message="Use 'max_completion_tokens' instead."), "max_completion_tokens"),
        ("stream_options", Status(422, message="stream_options: extra field"), "max_tokens"),
        ("response_format", Status(400, message="This model has no json_schema"), "tools"),
        ("response_format", Status(400, message="No function calling with a response mime type"), "tools"),
        ("stream", Status(400, message="You must be verified to stream this model."), "tools"),
        ("response_format", stream({"reasoning_content": REVIEW}), "tools"),
    ],
)
def test_what_a_server_cannot_take_is_left_out_from_then_on(session, model, field, refusal, kept):
    model.respond = lambda seen: refusal if field in seen.body else None
    run = session()
    for task in ("one", "two"):
        run.ask(request(task, engine="openai", tools=FakeTools()))
    assert [field in seen.body for seen in model.requests] == [True, False, False]
    assert kept in model.requests[-1].body and '"findings"' in model.requests[-1].system


def test_a_server_that_takes_no_parts_gets_one_text(session, model):
    refusal = Status(400, message="messages[1]: invalid type: sequence, expected a string")
    model.respond = lambda seen: refusal if isinstance(seen.messages[0]["content"], list) else None
    assert session().ask(request(engine="openai")).reply.summary == "No findings."
    assert model.requests[-1].messages[0]["content"].startswith(SHARED)


@pytest.mark.parametrize(
    "response",
    [
        stream({"content": '<think>\n{"summary": "Draft"}\n</think>\n'}, {"content": REVIEW}),
        stream({"content": f"The template opened the tag.</think>{REVIEW}"}),
        stream({"content": REVIEW[:-1] + ', "quote": "</think>"}'}),
        stream({"content": REVIEW}, finish="eos"),
        stream({"content": f"[THINK]A draft[/THINK]{REVIEW}"}),
        Body("\ufeff" + stream({"content": REVIEW}).text.rstrip(), "application/json"),
        Body(completion(REVIEW), "text/plain"),
        stream({"content": [{"type": "thinking", "thinking": []}, {"type": "text", "text": REVIEW}]}),
    ],
)
def test_a_whole_reply_is_read_in_a_servers_wrapping(session, model, response):
    model.respond = lambda _: response
    assert session().ask(request(engine="openai")).reply.summary == "No findings."


@pytest.mark.parametrize(
    "response",
    [
        stream({"content": f"<think>{REVIEW}"}),
        stream({"content": f'<think>It says </think>{REVIEW}.</think>{{"summary": "Bad"}}'}),
        stream({"reasoning_content": REVIEW}),
        stream({"content": REVIEW}, finish="abort"),
        stream({"content": REVIEW}, finish="tool_calls"),
    ],
)
def test_a_draft_or_an_unfinished_reply_is_no_answer(session, model, response):
    model.respond = lambda _: response
    assert problem_of(session().ask, request(engine="openai")).kind in ("invalid-reply", "incomplete")


@pytest.mark.parametrize(
    "marks",
    [({"index": 0, "id": "x"}, {"index": 0, "id": "y"}), ({}, {}), ({"index": 0, "id": ""},) * 2],
    ids=["one index", "no index", "no id"],
)
def test_parallel_calls_stay_apart_and_reasoning_is_sent_back(session, model, marks):
    signed = {"extra_content": {"google": {"thought_signature": "sealed"}}}
    first, second = ({"function": {"name": "read", "arguments": f'{{"path": "{p}"}}'}} for p in "ab")
    calls = [{"tool_calls": [first | marks[0] | signed]}, {"tool_calls": [second | marks[1]]}]
    model.respond = in_turn(stream({"reasoning_content": "Read "}, {"reasoning_content": "both."}, *calls))
    session().ask(request(engine="openai", tools=FakeTools(a="alpha", b="beta")))
    _, said, *results = model.requests[1].messages
    assert model.requests[1].tool_results == ["alpha", "beta"]
    assert len({result["tool_call_id"] for result in results}) == 2
    assert said["reasoning_content"] == "Read both."
    assert said["tool_calls"][0]["extra_content"] == signed["extra_content"]


def test_a_server_that_does_not_stream_is_understood(session, model):
    model.respond = lambda _: Body(completion(json.dumps(EMPTY_REVIEW)), "application/json")
    answer = session().ask(request(engine="openai"))
    assert answer.reply.findings == [] and answer.usage.input_tokens > 0


def test_a_responses_server_that_does_not_stream_still_shows_its_text(session, model):
    model.respond = lambda seen: Body(json.dumps(Responses.document(seen, Reply("Yes."))), "application/json")
    shown, choice = [], ModelChoice(engine="openai", openai_api="responses")
    assert [session().chat(choice, "Advise.", [Message("user", "Well?")], shown.append)] == shown == ["Yes."]


def test_a_unicode_line_separator_does_not_split_an_event(session, model):
    reply = json.dumps({"summary": "a\u2028b", "findings": []}, ensure_ascii=False)
    model.respond = lambda _: Body(f"data: {completion(reply)}\r\n\r\n")
    assert session().ask(request(engine="openai")).reply.summary == "a\u2028b"


def test_a_server_that_silently_drops_input_gives_no_answer(session, model):
    document = completion(json.dumps(EMPTY_REVIEW), usage={"prompt_tokens": 4096})
    model.respond = lambda _: Body(document, "application/json")
    problem = problem_of(session().ask, request(engine="openai", shared=SHARED * 5))
    assert problem.kind == "too-large" and "4096" in problem.cause


@pytest.mark.parametrize("elsewhere", ["key", "message"])
def test_a_finding_outside_the_reply_is_not_dropped(session, model, elsewhere):
    found = [{"severity": "high", "title": "The first line is left out"}]
    said = {
        "key": EMPTY_REVIEW | {"blocking_findings": found},
        "message": [EMPTY_REVIEW | {"findings": found}, EMPTY_REVIEW],
    }
    model.respond = lambda _: said[elsewhere]
    assert problem_of(session().ask, request(engine="openai", openai_api="responses")).kind == "invalid-reply"
