import json
from datetime import date
from itertools import pairwise

import pytest
from pydantic import BaseModel, Field

from harnessctl.engines.conversation import ANSWER_NOW
from harnessctl.engines.replies import reply_schema
from tests.support.asking import SHARED, FakeTools, Note, in_turn, problem_of, request
from tests.support.model_rules import schema_problems
from tests.support.model_server import EMPTY_REVIEW, Reply, ToolUse

READ = ToolUse("read", {"path": "a"})


def test_the_prefix_is_marked_once_and_the_date_follows_it(session, model):
    session().ask(request("Be the challenger.", effort="high"))
    (seen,) = model.requests
    shared, task = seen.body["messages"][0]["content"]
    assert (shared["text"], shared["cache_control"]) == (SHARED, {"type": "ephemeral"})
    assert json.dumps(seen.body).count("cache_control") == 1
    assert task["text"].startswith("Be the challenger.") and str(date.today()) in task["text"]
    assert set(seen.body) == {"model", "max_tokens", "system", "messages", "output_config", "stream"}
    assert seen.body["output_config"]["effort"] == "high"


def test_a_schema_with_bounds_and_unions_is_narrowed_to_what_providers_accept():
    class Ballot(BaseModel):
        title: str
        confidence: float = Field(ge=0, le=1)
        notes: list[Note] = Field(min_length=2, max_length=5)
        worst: Note | None = None

    assert list(schema_problems(Ballot.model_json_schema()))
    schema = reply_schema(Ballot)
    assert not list(schema_problems(schema))
    assert schema["required"] == ["title", "confidence", "notes", "worst"]
    assert "maximum: 1" in schema["properties"]["confidence"]["description"]


def test_the_answer_names_the_model_that_answered(session, model, via):
    model.respond = lambda _: Reply(model="stand-in")
    assert session().ask(request(**via)).model == "stand-in"


def test_enum_case_may_drift_but_prose_is_untouched(session, model):
    model.respond = lambda _: {"summary": "HIGH", "findings": [{"severity": "High", "title": "LOW"}]}
    reply = session().ask(request()).reply
    assert (reply.summary, reply.findings) == ("HIGH", [Note(severity="high", title="LOW")])


@pytest.mark.parametrize(
    "text",
    [
        '{"summary": "", "findings": [{"severity": "high"}], "findings": []}',
        '{"summary": "", "findings": [{"severity": "grave"}]}',
        f"Here you are: {json.dumps(EMPTY_REVIEW)}",
        f"```json\n{json.dumps(EMPTY_REVIEW)}\n```\nBut:\n```json\n{json.dumps(EMPTY_REVIEW)}\n```",
        "[" * 5000,
    ],
    ids=["repeated key", "unknown word", "prose", "two fences", "deep"],
)
def test_an_ambiguous_reply_is_no_answer(session, model, text):
    model.respond = lambda _: text
    assert problem_of(session().ask, request()).kind == "invalid-reply"


def test_a_name_that_is_not_utf8_can_be_sent(session, model, via):
    session().ask(request("caf\udce9.py", shared="caf\udce9.py", **via))
    assert model.requests[0].shared == "caf?.py"


def test_tool_results_reach_the_model(session, model, via):
    model.respond = in_turn(["Let me look.", READ, ToolUse("read", {"path": "b"})], READ)
    answer = session().ask(request(tools=FakeTools(a="alpha"), **via))
    assert model.requests[-1].tool_results == ["alpha", "No such file.", "alpha"]
    assert answer.usage.requests == 3


def test_tool_turns_keep_the_prefix_and_the_thinking(session, model):
    model.respond = in_turn(READ, READ)
    session(tool_turns=2).ask(request(tools=FakeTools(a="alpha")))
    first, second, last = model.requests
    assert second.cache_read == first.cache_write > 0
    assert last.messages[1]["content"][0]["type"] == "thinking"
    assert ANSWER_NOW in last.text and ANSWER_NOW not in second.text
    assert last.body["tools"] == first.body["tools"] and "tool_choice" not in last.body


def test_the_cache_mark_moves_forward_so_each_result_is_paid_for_once(session, model):
    model.respond = in_turn(*[READ] * 5)
    session().ask(request(tools=FakeTools(a="word " * 2000)))
    for earlier, later in pairwise(model.requests[1:]):
        assert (later.cache_read, later.uncached) == (earlier.input_tokens, 0)


def test_a_model_that_never_stops_calling_tools_is_unanswered(session, model, via):
    model.respond = lambda _: READ
    problem = problem_of(session(tool_turns=2).ask, request(tools=FakeTools(a="alpha"), **via))
    assert problem.kind == "tool-limit"
    assert len(model.requests) == 4
    assert model.requests[-1].text.count("alpha") == 2


def test_with_zero_tool_turns_the_model_and_the_report_are_told(session, model):
    (notice,) = session(tool_turns=0).ask(request(tools=FakeTools())).notices
    assert "tools" not in model.requests[0].body and "no tools" in model.requests[0].task
    assert "limits.tool_turns" in notice


def test_a_placeholder_key_does_not_garble_a_quote(session, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "ollama")
    model.respond = lambda _: {"summary": "import ollama", "findings": []}
    assert session().ask(request(engine="openai")).reply.summary == "import ollama"
