"""What a test sees of a request to the model server, and what it can have the server do."""

import json
from dataclasses import dataclass, field

EMPTY_REVIEW = {"summary": "No findings.", "findings": []}


@dataclass(frozen=True)
class ToolUse:
    name: str
    input: dict


@dataclass(frozen=True)
class Reply:
    """A 200 response. `content` is a dict, a str, a ToolUse, or a list of those and `Block`s."""

    content: object = field(default_factory=lambda: EMPTY_REVIEW)
    stop: str | None = None
    category: str | None = None
    model: str | None = None
    # How the stream goes wrong once the content is out: a key of `model_server.BREAKS`.
    breaks: str | None = None


@dataclass(frozen=True)
class Block:
    """A Messages content block, sent as it is: a web search result, say."""

    value: dict


@dataclass(frozen=True)
class Status:
    code: int
    type: str = "api_error"
    message: str = "Something went wrong."
    headers: dict = field(default_factory=dict)
    # More fields for the error object.
    extra: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Body:
    """A 200 that is not the protocol at all. With no text, the connection closes unanswered."""

    text: str | None
    content_type: str = "text/event-stream"


# Those that start a stream carry a whole, valid, empty review: the worst thing to be taken for an answer.
FAULTS = {
    "400": Status(400, "invalid_request_error", "The request is malformed."),
    "401": Status(401, "authentication_error", "The key is not valid."),
    "402": Status(402, "billing_error", "Payment is required."),
    "403": Status(403, "permission_error", "The key may not use this resource."),
    "404": Status(404, "not_found_error", "No such model."),
    "408": Status(408, "timeout_error", "The request timed out."),
    "409": Status(409, "api_error", "Conflict."),
    "413": Status(413, "request_too_large", "The request is too large."),
    "429": Status(429, "rate_limit_error", "Slow down.", {"retry-after-ms": "10"}),
    "429-long-wait": Status(429, "rate_limit_error", "Slow down.", {"retry-after": "86400"}),
    "500": Status(500),
    "529": Status(529, "overloaded_error", "Overloaded."),
    "prompt-too-long": Status(400, "invalid_request_error", "prompt is too long: 1200000 tokens"),
    "dropped": Body(None),
    "empty-body": Body(""),
    "html-body": Body("<html><body>Sign in to continue</body></html>", "text/html"),
    "error-event": Reply(breaks="error-event"),
    "cut": Reply(breaks="cut"),
    "early-end": Reply(breaks="early-end"),
    "bad-event": Reply(breaks="bad-event"),
    "stall": Reply(breaks="stall"),
    "trickle": Reply(breaks="trickle"),
    "refusal": Reply(stop="refusal", category="cyber"),
    "max-tokens": Reply(stop="max_tokens"),
    "stop-sequence": Reply(stop="stop_sequence"),
    "pause-turn": Reply(stop="pause_turn"),
    "context-window": Reply(stop="model_context_window_exceeded"),
    "schema-enforcement": Reply(stop="schema_enforcement_failed"),
    "cut-off-json": Reply('{"summary": "No findings.", "findings": ['),
    "not-json": Reply("Looks good to me."),
    "wrong-schema": Reply({"verdict": "PASS"}),
    "no-text": Reply([]),
}
# These end only at the client's deadline, so set `limits.deadline_seconds` low.
SLOW_FAULTS = ("stall", "trickle")


def blocks_of(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else list(content or ())


def text_of(content):
    return "\n".join(
        text_of(block.get("content")) if block.get("type") == "tool_result" else block.get("text", "")
        for block in blocks_of(content)
        if block.get("type") in ("text", "input_text", "tool_result")
    )


def _as_message(item):
    """A Responses item."""
    if item.get("type") == "function_call_output":
        return {"role": "tool", "content": item["output"]}
    return {"role": "assistant", **item}


def count_tokens(value):
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return -(-len(text.encode(errors="replace")) // 4)


@dataclass
class Seen:
    """One request, in any protocol. The times are from `time.monotonic`."""

    body: dict
    path: str
    headers: dict
    started: float
    answering: float | None = None
    rejected: str | None = None
    uncached: int = 0
    cache_write: int = 0
    cache_read: int = 0
    output_tokens: int = 0
    # How long the server took.
    seconds: float = 0

    @property
    def model(self):
        """Vertex has it in the path."""
        return self.body.get("model") or self.path.partition("/models/")[2].partition(":")[0] or None

    @property
    def messages(self):
        given = self.body.get("messages") or map(_as_message, self.body.get("input", ()))
        return [message for message in given if message["role"] != "system"]

    @property
    def system(self):
        inline = [m["content"] for m in self.body.get("messages", ()) if m["role"] == "system"]
        return text_of(
            self.body.get("system") or self.body.get("instructions") or (inline[0] if inline else "")
        )

    @property
    def shared(self):
        return text_of(blocks_of(self.messages[0]["content"])[:-1])

    @property
    def task(self):
        return text_of(blocks_of(self.messages[0]["content"])[-1:])

    @property
    def text(self):
        return "\n".join([self.system, *(text_of(message.get("content")) for message in self.messages)])

    @property
    def tool_results(self):
        return [
            text_of([block])
            for message in self.messages
            for block in blocks_of(message.get("content"))
            if message["role"] == "tool" or block["type"] == "tool_result"
        ]

    @property
    def input_tokens(self):
        return self.uncached + self.cache_write + self.cache_read

    @property
    def billed_input(self):
        return self.uncached + 1.25 * self.cache_write + 0.1 * self.cache_read
