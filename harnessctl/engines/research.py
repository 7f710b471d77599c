"""Web research through Anthropic's server-side search and fetch tools."""

from collections.abc import Sequence
from dataclasses import replace

from harnessctl.engines.conversation import finished
from harnessctl.engines.dispatch import Call, Dispatcher
from harnessctl.engines.endpoints import engine_of
from harnessctl.engines.failures import Failure
from harnessctl.engines.interface import Research, Source
from harnessctl.engines.transport import Json, Prompt
from harnessctl.records.models import ModelChoice

_MAX_PAUSES = 10
_PAGE_TOKENS = 25_000


def web_tools(choice: ModelChoice, blocked_domains: Sequence[str], max_uses: int) -> list[Json]:
    # These versions hand every result to the model directly, with no code execution in between.
    options = {"max_uses": max_uses} | ({"blocked_domains": list(blocked_domains)} if blocked_domains else {})
    tools: list[Json] = [
        {"type": "web_search_20250305", "name": "web_search", **options},
        {"type": "web_fetch_20250910", "name": "web_fetch", "max_content_tokens": _PAGE_TOKENS, **options},
    ]
    return [tool for tool in tools if tool["name"] in engine_of(choice).web_tools]


def search_web(dispatcher: Dispatcher, call: Call, prompt: Prompt) -> Research:
    if not prompt.tools:
        cause = f"cannot search the web under the {prompt.choice.engine} engine"
        raise Failure("configuration", cause, "Use --engine anthropic, or supply the sources as files.")
    blocks: list[Json] = []
    for _ in range(_MAX_PAUSES + 1):
        turn = dispatcher.turn(call, prompt, lambda turn: finished(turn, "pause_turn"))
        blocks += turn.content
        if turn.stop == "end_turn":
            return _gather(blocks)
        prompt = replace(prompt, history=[*prompt.history, turn])
    raise Failure("incomplete", f"was still searching after {_MAX_PAUSES} pauses")


def _gather(blocks: Sequence[Json]) -> Research:
    fetched: dict[str, Source] = {}
    titles: dict[str, str] = {}
    passages: dict[str, dict[str, None]] = {}
    errors = []
    for block in blocks:
        result = block.get("content")
        if isinstance(result, dict) and "error_code" in result:
            errors.append(f"{block['type'].removesuffix('_tool_result')}: {result['error_code']}")
        elif isinstance(result, dict) and result.get("type") == "web_fetch_result":
            url, document = result["url"], result["content"]
            if document["source"]["type"] == "text":
                fetched[url] = Source(url, document.get("title") or url, document["source"]["data"])
        for citation in block.get("citations") or ():
            if url := citation.get("url"):
                titles[url] = citation.get("title") or url
                passages.setdefault(url, {})[citation["cited_text"]] = None
    cited = {url: Source(url, titles[url], "\n\n".join(texts)) for url, texts in passages.items()}
    sources = list((cited | fetched).values())
    if errors and not sources:
        remedy = "Check that web search is on for your organisation, then run it again."
        raise Failure("search", "could not search the web", remedy, ", ".join(dict.fromkeys(errors)))
    # A citation splits a sentence into several blocks; anything else between them is a break.
    pieces = (block["text"] if block["type"] == "text" else "\0" for block in blocks)
    text = "\n\n".join(filter(None, "".join(pieces).split("\0")))
    return Research(text, sources, errors)
