import json

import pytest

from tests.support.asking import SHARED, Shelf, problem_of, request
from tests.support.model_server import EMPTY_REVIEW, Body, Status


def completion(content, **extra):
    choice = {"message": {"role": "assistant", "content": content}, "finish_reason": "stop"}
    return json.dumps({"choices": [choice], **extra}, ensure_ascii=False)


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


@pytest.mark.parametrize("code", [400, 500])
def test_it_carries_on_where_the_server_rejects_tools(session, model, code):
    model.respond = lambda seen: (
        Status(code, message="no support for tools") if "tools" in seen.body else None
    )
    run = session()
    for task in ("one", "two"):
        run.ask(request(task, engine="openai", tools=Shelf()))
    assert ["tools" in seen.body for seen in model.requests] == [True, False, False]


def test_a_server_that_does_not_stream_is_understood(session, model):
    model.respond = lambda _: Body(completion(json.dumps(EMPTY_REVIEW)), "application/json")
    answer = session().ask(request(engine="openai"))
    assert answer.reply.findings == [] and answer.usage.input_tokens > 0


def test_a_unicode_line_separator_does_not_split_an_event(session, model):
    reply = json.dumps({"summary": "a\u2028b", "findings": []}, ensure_ascii=False)
    model.respond = lambda _: Body(f"data: {completion(reply)}\r\n\r\n")
    assert session().ask(request(engine="openai")).reply.summary == "a\u2028b"


def test_a_server_that_silently_drops_input_gives_no_answer(session, model):
    document = completion(json.dumps(EMPTY_REVIEW), usage={"prompt_tokens": 4096})
    model.respond = lambda _: Body(document, "application/json")
    problem = problem_of(session().ask, request(engine="openai", shared=SHARED * 5))
    assert problem.kind == "too-large" and "4096" in problem.cause
