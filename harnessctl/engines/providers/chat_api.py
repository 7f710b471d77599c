"""Chat completions, as local servers and gateways really speak them."""

import json
import re
from collections.abc import Iterator
from typing import Any, ClassVar

from harnessctl.engines.failures import bad_response, invalid_reply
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
from harnessctl.engines.transport import Attempt, Json, Prompt, ToolCall, Turn

# A word that is not here, such as "error" or "abort", is no finished turn.
_STOPS = {
    **dict.fromkeys(("stop", "eos", "eos_token", "end_turn", "complete"), "end_turn"),
    "tool_calls": "tool_use",
    "length": "max_tokens",
    "model_length": "model_context_window_exceeded",
    "content_filter": "refusal",
}
# A chat template may have opened the tag itself. A reply that starts as JSON is only quoting the tag.
_THINKING = re.compile(r"\A(?!\s*[{`]).*?(</(think(ing)?|thought)>|\[/THINK\])", re.S)


class ChatTransport(OpenAITransport):
    path = "/chat/completions"
    # In the order of giving up: where a server takes a schema or tools but not both, the tools stay.
    optional: ClassVar = {
        "max_tokens": r"max_completion_tokens",
        "stream_options": r"stream_options",
        "parts": r"(messages|content).*\bstring\b",
        "response_format": ABOUT_SCHEMA,
        "tools": ABOUT_TOOLS,
        "stream": ABOUT_STREAMING,
    }

    def body(self, prompt: Prompt, refused: set[str]) -> dict[str, Any]:
        schema = {"name": "reply", "strict": True, "schema": prompt.schema}
        # Ollama silently ignores the newer name. A server that needs it says so.
        limit = "max_completion_tokens" if "max_tokens" in refused else "max_tokens"
        return {
            "messages": _messages(prompt, in_parts="parts" not in refused),
            limit: prompt.max_tokens,
            "stream": True,
            "stream_options": {"include_usage": True},
            "reasoning_effort": prompt.choice.effort,
            "response_format": prompt.schema and {"type": "json_schema", "json_schema": schema},
            "tools": [{"type": "function", "function": function_of(tool)} for tool in prompt.tools],
        }

    def read(self, events: Iterator[Json], body: Json, attempt: Attempt) -> Turn:
        message, finish = _Message(), ""
        for chunk in events:
            if chunk.get("error"):
                raise reported_error(chunk["error"])
            attempt.model = str(chunk.get("model") or attempt.model)
            if chunk.get("usage"):
                attempt.usage = usage_in(chunk["usage"], "prompt_tokens", "completion_tokens")
            for choice in chunk.get("choices") or ():
                attempt.received(message.extend(choice.get("delta") or choice.get("message") or {}))
                finish = choice.get("finish_reason") or finish
        if not attempt.started:
            raise bad_response("it holds no completion")
        turn = message.turn(_STOPS.get(finish.lower(), finish))
        if turn.stop == "end_turn" and message.reasoning and not turn.text and "response_format" in body:
            # The enforced schema kept the model from closing its reasoning. A draft there is no answer.
            self.refused.add("response_format")
            raise invalid_reply("it holds only reasoning")
        return turn


class _Message:
    """The assistant's message, put together from a stream's pieces."""

    def __init__(self) -> None:
        # DeepSeek, Gemini and OpenRouter each refuse a later turn that lacks their own such fields.
        self.reasoning: dict[str, Any] = {}
        self._text = self._refusal = ""
        self._calls: list[dict[str, Any]] = []
        self._latest: dict[Any, dict[str, Any]] = {}

    def extend(self, delta: Json) -> str:
        """Returns the new text."""
        text = delta.get("content") or ""
        if isinstance(text, list):
            text = "".join(part["text"] for part in text if part["type"] == "text")
        self._text += text
        self._refusal += delta.get("refusal") or ""
        for name, value in delta.items():
            if name.startswith(("reasoning", "extra_content")) and value is not None:
                is_piece = name in self.reasoning and isinstance(value, str | list)
                self.reasoning[name] = self.reasoning[name] + value if is_piece else value
        for piece in delta.get("tool_calls") or ():
            self._extend_call(piece)
        return str(text)

    def turn(self, stop: str) -> Turn:
        if self._refusal:
            return Turn(self._text, "refusal", self._refusal)
        calls = [
            ToolCall(call["id"], call["function"]["name"], arguments_in(call["function"]["arguments"]))
            for call in self._calls
        ]
        sent_back = {"role": "assistant", "content": self._text, **self.reasoning}
        return Turn(
            _THINKING.sub("", self._text).strip(),
            "tool_use" if calls and stop == "end_turn" else stop,
            calls=calls,
            content=sent_back | ({"tool_calls": self._calls} if calls else {}),
        )

    def _extend_call(self, piece: Json) -> None:
        function, index = piece.get("function") or {}, piece.get("index")
        call = self._latest.get(index)
        if call is None or (function.get("name") and _is_another(call, piece.get("id"))):
            id_ = piece.get("id") or f"call_{len(self._calls)}"
            call = {"id": id_, "type": "function", "function": {"name": "", "arguments": ""}}
            self._latest[index] = call
            self._calls.append(call)
        call["function"]["name"] = function.get("name") or call["function"]["name"]
        more = function.get("arguments") or ""
        call["function"]["arguments"] += more if isinstance(more, str) else json.dumps(more)
        call |= {name: value for name, value in piece.items() if value and name not in (*call, "index")}


def _is_another(call: Json, id_: str | None) -> bool:
    """Gemini gives parallel calls one index, and sometimes no id."""
    return bool(id_ != call["id"] if id_ else call["function"]["arguments"].rstrip().endswith("}"))


def _messages(prompt: Prompt, *, in_parts: bool) -> list[dict[str, Any]]:
    messages: list[dict[str, Any]] = [{"role": "system", "content": instructions(prompt)}]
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
        parts = [{"type": "text", "text": text} for text in texts]
        messages[1]["content"] = parts if in_parts else "\n\n".join(texts)
    return messages
