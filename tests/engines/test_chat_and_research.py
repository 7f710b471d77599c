from harnessctl.engines.interface import Message, Source
from harnessctl.records.models import ModelChoice
from tests.support.asking import in_turn, problem_of
from tests.support.model_server import FAULTS, Block, Reply

TALK = [Message("user", "Hello."), Message("assistant", "Yes?"), Message("user", "Advise me.")]
ESSAY, TALK_URL = "https://example.org/essay", "https://example.org/talk"


def server_tool(name, content):
    use = {"type": "server_tool_use", "id": f"srv_{name}", "name": name, "input": {"query": "q"}}
    return [Block(use), Block({"type": f"{name}_tool_result", "tool_use_id": use["id"], "content": content})]


def cited(text, url, passage):
    citation = {"type": "web_search_result_location", "url": url, "title": "Cited", "cited_text": passage}
    return Block({"type": "text", "text": text, "citations": [citation | {"encrypted_index": "i"}]})


SEARCH = server_tool(
    "web_search", [{"type": "web_search_result", "url": ESSAY, "title": "Essay", "encrypted_content": "e"}]
)
PAGE = {"type": "document", "title": "Essay", "source": {"type": "text", "data": "The whole essay."}}
FETCH = server_tool("web_fetch", {"type": "web_fetch_result", "url": ESSAY, "content": PAGE})
BROKEN = server_tool("web_search", {"type": "web_search_tool_result_error", "error_code": "unavailable"})


def research(session, **choice):
    return session.research("essays", ModelChoice(**choice), "Research.", "Find.", blocked_domains=["x.test"])


def test_chat_streams_and_is_never_replayed(session, model, via):
    model.respond = lambda _: "Ship it slowly."
    for _ in range(2):
        pieces = []
        assert session().chat(ModelChoice(**via), "Advise.", TALK, pieces.append) == "Ship it slowly."
        assert len(pieces) > 1 and "".join(pieces) == "Ship it slowly."
    assert [len(seen.messages) for seen in model.requests] == [3, 3]


def test_chat_retries_only_until_text_has_been_shown(session, model):
    model.respond = in_turn(FAULTS["529"], FAULTS["cut"])
    assert problem_of(session().chat, ModelChoice(), "Advise.", TALK, [].append).kind == "connection"
    assert len(model.requests) == 2


def test_chat_gives_a_command_the_whole_conversation(session):
    text = session().chat(ModelChoice(engine="command", engine_command=("cat",)), "Advise.", TALK)
    assert "[assistant]\nYes?\n\n[user]\nAdvise me." in text


def test_research_resumes_after_a_pause_and_replays(session, model):
    last = [*FETCH, "It says ", cited("less", ESSAY, "whole"), cited(" is more.", TALK_URL, "Do less.")]
    model.respond = in_turn(Reply(["Searching.", *SEARCH], stop="pause_turn"), last)
    run = session()
    found = research(run)
    assert found.text == "Searching.\n\nIt says less is more."
    assert found.sources == [
        Source(ESSAY, "Essay", "The whole essay."),
        Source(TALK_URL, "Cited", "Do less."),
    ]
    assert model.requests[1].messages[-1]["content"][2:] == [block.value for block in SEARCH]
    assert all(tool["blocked_domains"] == ["x.test"] for tool in model.requests[0].body["tools"])
    assert run.usage_of("essays").cost_usd > 0.01
    assert research(session()) == found and len(model.requests) == 2


def test_a_search_error_inside_a_200_is_noticed(session, model):
    model.respond = in_turn([*BROKEN, "From memory, then."], [*BROKEN, *FETCH, "One page."])
    problem = problem_of(research, session())
    assert problem.kind == "search" and "unavailable" in problem.cause
    assert research(session()).errors == ["web_search: unavailable"]


def test_research_needs_the_anthropic_engine(session, model):
    assert "--engine anthropic" in problem_of(lambda: research(session(), engine="openai")).remedy
    assert not model.requests
