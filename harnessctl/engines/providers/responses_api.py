"""OpenAI's Responses API. Nothing is stored at the provider, so each request holds the whole conversation."""

from collections.abc import Iterator
from typing import Any, ClassVar

from harnessctl.engines.failures import bad_response
from harnessctl.engines.interface import Message
from harnessctl.engines.look_ups import arguments_in
from harnessctl.engines.providers.openai_http import (
    ABOUT_SCHEMA,
    ABOUT_STREAMING,
    ABOUT_TOOLS,
    OpenAITransport,
    function_of,
    instructions,
    reported_error,
    usage_in,
)
from harnessctl.engines.replies import reports_findings
from harnessctl.engines.transport import Attempt, Json, Prompt, ToolCall, Turn

_INCOMPLETE = {"max_output_tokens": "max_tokens", "content_filter": "refusal"}


class ResponsesTransport(OpenAITransport):
    path = "/responses"
    optional: ClassVar = {
        "include": r"encrypted.content",
        "prompt_cache_key": r"prompt_cache_key",
        "text": ABOUT_SCHEMA,
        "tools": ABOUT_TOOLS,
        "stream": ABOUT_STREAMING,
    }

    def body(self, prompt: Prompt, refused: set[str]) -> dict[str, Any]:
        schema = {"type": "json_schema", "name": "reply", "strict": True, "schema": prompt.schema}
        return {
            "instructions": instructions(prompt),
            "input": _items(prompt),
            "max_output_tokens": prompt.max_tokens,
            "stream": True,
            "store": False,
            "include": ["reasoning.encrypted_content"],
            "prompt_cache_key": prompt.prefix,
            "reasoning": prompt.choice.effort and {"effort": prompt.choice.effort},
            "text": prompt.schema and {"format": schema},
            # Strict, which is the default here, would make every optional argument required.
            "tools": [{"type": "function", "strict": False, **function_of(tool)} for tool in prompt.tools],
        }

    def read(self, events: Iterator[Json], body: Json, attempt: Attempt) -> Turn:
        response: Json = {}
        for event in events:
            kind = event.get("type", "")
            if "response" in event or "output" in event:
                response = event.get("response", event)
                attempt.model = str(response.get("model") or attempt.model)
                attempt.usage = usage_in(response.get("usage") or {}, "input_tokens", "output_tokens")
            elif kind.startswith("response."):
                attempt.received(event["delta"] if kind == "response.output_text.delta" else "")
            if error := event.get("error") or response.get("error") or (kind == "error" and event):
                raise reported_error(error)
        if not response:
            raise bad_response("it holds no response")
        turn = _turn(response)
        if not attempt.started:
            # The server did not stream.
            attempt.received(turn.text)
        return turn


def _items(prompt: Prompt) -> list[Json]:
    items: list[Json] = []
    for entry in prompt.history:
        if isinstance(entry, Message):
            items.append({"role": entry.role, "content": entry.text})
        elif isinstance(entry, Turn):
            items += entry.content
        else:
            items += [
                {"type": "function_call_output", "call_id": id_, "output": text}
                for id_, text in entry.results
            ]
            items += [{"role": "user", "content": entry.note}] if entry.note else []
    if prompt.shared:
        texts = (prompt.shared, items[0]["content"])
        items[0] = {"role": "user", "content": [{"type": "input_text", "text": text} for text in texts]}
    return items


def _turn(response: Json) -> Turn:
    items = response.get("output") or []
    messages = [item["content"] for item in items if item["type"] == "message"] or [[]]
    parts = messages[-1]
    *earlier, text = ("".join(p["text"] for p in each if p["type"] == "output_text") for each in messages)
    # Earlier messages are remarks along the way. If only they have findings, there is no one reply.
    if any(map(reports_findings, earlier)) and not reports_findings(text):
        text = "\n".join([*earlier, text])
    if refusal := "".join(part["refusal"] for part in parts if part["type"] == "refusal"):
        return Turn(text, "refusal", refusal)
    if response["status"] != "completed":
        reason = (response.get("incomplete_details") or {}).get("reason") or response["status"]
        return Turn(text, _INCOMPLETE.get(reason, reason))
    calls = [
        ToolCall(item["call_id"], item["name"], arguments_in(item["arguments"]))
        for item in items
        if item["type"] == "function_call"
    ]
    return Turn(text, "tool_use" if calls else "end_turn", calls=calls, content=items)
