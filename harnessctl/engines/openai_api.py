"""The `openai` engine: any server that speaks chat completions."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import httpx2

from harnessctl.engines.endpoints import api_key, key_variable, server
from harnessctl.engines.failures import Failure, bad_response, from_network, from_status, from_stop
from harnessctl.engines.interface import Message
from harnessctl.engines.replies import schema_instruction
from harnessctl.engines.transport import Exchange, Json, Prompt, ToolCall, Turn
from harnessctl.records.models import ModelChoice
from harnessctl.records.usage import Usage, estimate_tokens

_CONNECT_SECONDS = 5.0
_STOPS = {"stop": "end_turn", "length": "max_tokens", "tool_calls": "tool_use", "content_filter": "refusal"}
_ABOUT_TOOLS = re.compile(r"(?<![a-z])tools?(?![a-z])|function.call", re.I)
_SMALLEST_CONTEXT = 2_000


class OpenAITransport:
    def __init__(self, choice: ModelChoice) -> None:
        key = api_key(choice)
        self._url = f"{server(choice)}/chat/completions"
        self._client = httpx2.Client(headers={"Authorization": f"Bearer {key}"} if key else {})
        self._takes_tools = True

    def send(self, prompt: Prompt, exchange: Exchange) -> Turn:
        if prompt.tools and self._takes_tools:
            try:
                return self._complete(prompt, exchange)
            except Failure as failure:
                refused = failure.kind in ("bad-request", "server", "model") and not exchange.started
                if not (refused and len(prompt.history) == 1 and _ABOUT_TOOLS.search(failure.detail)):
                    raise
                self._takes_tools = False
        return self._complete(replace(prompt, tools=()), exchange)

    def _complete(self, prompt: Prompt, exchange: Exchange) -> Turn:
        body = _body(prompt)
        timeout = httpx2.Timeout(exchange.timeout, connect=_CONNECT_SECONDS)
        try:
            with self._client.stream("POST", self._url, json=body, timeout=timeout) as response:
                if response.status_code != 200:
                    response.read()
                    variable = key_variable(prompt.choice)
                    raise from_status(response.status_code, _complaint(response), response.headers, variable)
                turn = _read(_chunks(response), exchange)
        except httpx2.InvalidURL as error:
            raise Failure("configuration", "has a bad URL", "Check base_url or OPENAI_BASE_URL.") from error
        except httpx2.HTTPError as error:
            raise from_network(error) from error
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise bad_response(str(error)) from error
        # Some servers drop what does not fit and answer anyway. No tokenizer needs under half a token a word.
        read = exchange.usage.total_input
        if _SMALLEST_CONTEXT <= read < len(prompt.shared.split()) / 2:
            raise from_stop("model_context_window_exceeded", f"the server read only {read} tokens")
        if not read:
            sent = estimate_tokens(str(body["messages"]))
            exchange.usage = Usage(input_tokens=sent, output_tokens=estimate_tokens(turn.text))
        return turn


def _body(prompt: Prompt) -> dict[str, Any]:
    body: dict[str, Any] = {
        "model": prompt.choice.model,
        "messages": _messages(prompt),
        "max_completion_tokens": prompt.max_tokens,
        "stream": True,
        "stream_options": {"include_usage": True},
    }
    if prompt.choice.effort:
        body["reasoning_effort"] = prompt.choice.effort
    if prompt.schema:
        schema = {"name": "reply", "strict": True, "schema": prompt.schema}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    if prompt.tools:
        body["tools"] = [{"type": "function", "function": _function(tool)} for tool in prompt.tools]
    return body


def _function(tool: Json) -> Json:
    return {"name": tool["name"], "description": tool["description"], "parameters": tool["input_schema"]}


def _messages(prompt: Prompt) -> list[dict[str, Any]]:
    system = f"{prompt.system}\n\n{schema_instruction(prompt.schema)}" if prompt.schema else prompt.system
    messages: list[dict[str, Any]] = [{"role": "system", "content": system}]
    for entry in prompt.history:
        if isinstance(entry, Message):
            messages.append({"role": entry.role, "content": entry.text})
        elif isinstance(entry, Turn):
            messages.append(entry.content)
        else:
            messages += [
                {"role": "tool", "tool_call_id": id_, "content": text} for id_, text in entry.results
            ]
            # Some chat templates allow no user message straight after a tool's.
            if entry.note:
                messages[-1]["content"] += f"\n\n{entry.note}"
    if prompt.shared:
        texts = (prompt.shared, messages[1]["content"])
        messages[1]["content"] = [{"type": "text", "text": text} for text in texts]
    return messages


def _complaint(response: httpx2.Response) -> str:
    with suppress(AttributeError, LookupError, TypeError, ValueError):
        error = response.json()["error"]
        return f"{error['message']} ({error.get('type') or error['code']})"
    return response.text


def _chunks(response: httpx2.Response) -> Iterator[Json]:
    if "json" in response.headers.get("content-type", ""):
        yield json.loads(response.read())
        return
    # Lines end at a newline only: iter_lines would also split at U+2028 inside a reply.
    pending = b""
    for data in response.iter_bytes():
        *lines, pending = (pending + data).split(b"\n")
        for line in lines:
            if line.startswith(b"data:") and (payload := line[5:].strip()) not in (b"", b"[DONE]"):
                yield json.loads(payload)


def _read(chunks: Iterator[Json], exchange: Exchange) -> Turn:
    text, refusal, finish = "", "", None
    calls: dict[int, dict[str, Any]] = {}
    for chunk in chunks:
        if chunk.get("error"):
            raise Failure("server", "reported an error", detail=json.dumps(chunk["error"]))
        exchange.model = str(chunk.get("model") or exchange.model)
        if chunk.get("usage"):
            exchange.usage = _usage(chunk["usage"])
        for choice in chunk.get("choices") or ():
            delta = choice.get("delta") or choice.get("message") or {}
            exchange.heard(delta.get("content") or "")
            text += delta.get("content") or ""
            refusal += delta.get("refusal") or ""
            finish = choice.get("finish_reason") or finish
            for position, piece in enumerate(delta.get("tool_calls") or ()):
                _extend_call(calls, piece.get("index", position), piece)
    if not exchange.started:
        raise bad_response("it holds no completion")
    if refusal:
        return Turn(text, "refusal", refusal)
    stop = "tool_use" if calls and finish == "stop" else _STOPS.get(finish or "", finish)
    message = {"role": "assistant", "content": text, "tool_calls": list(calls.values())}
    return Turn(text, stop, calls=[_call(call) for call in calls.values()], content=message)


def _extend_call(calls: dict[int, dict[str, Any]], index: int, piece: Json) -> None:
    empty = {"id": f"call_{index}", "type": "function", "function": {"name": "", "arguments": ""}}
    call = calls.setdefault(index, empty)
    call["id"] = piece.get("id") or call["id"]
    for part in ("name", "arguments"):
        call["function"][part] += (piece.get("function") or {}).get(part) or ""


def _call(call: Json) -> ToolCall:
    arguments = {}
    # Left empty, the toolbox tells the model what the call lacks.
    with suppress(TypeError, ValueError):
        arguments = dict(json.loads(call["function"]["arguments"]))
    return ToolCall(call["id"], call["function"]["name"], arguments)


def _usage(usage: Json) -> Usage:
    cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
    return Usage(
        input_tokens=(usage.get("prompt_tokens") or 0) - cached,
        cache_read_tokens=cached,
        output_tokens=usage.get("completion_tokens") or 0,
    )
