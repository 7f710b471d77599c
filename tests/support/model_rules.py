"""What the real services refuse, and how their prompt cache bills."""

import hashlib
import json

from tests.support.model_script import Status, blocks_of, count_tokens

MODELS = {
    f"claude-{name}"
    for name in ("sonnet-5-6", "opus-5-6", "sonnet-5-5", "opus-5-5", "fable-5-2", "haiku-5-5")
}
MIN_CACHED_TOKENS = 512
_FIELDS = {"model", "max_tokens", "messages", "system", "tools", "tool_choice", "output_config", "stream"}
_FIELDS |= {"metadata", "stop_sequences", "thinking", "cache_control", "service_tier", "anthropic_version"}
_SCHEMA_KEYS = {"type", "properties", "required", "additionalProperties", "items", "enum", "const", "anyOf"}
_SCHEMA_KEYS |= {"allOf", "$ref", "$defs", "default", "description", "title", "pattern", "format", "minItems"}
_BLOCK_FIELDS = {
    "text": {"type", "text", "citations", "cache_control"},
    "thinking": {"type", "thinking", "signature"},
    "tool_use": {"type", "id", "name", "input", "caller", "cache_control"},
}


def refusal(seen, models):
    """The error that the Messages API would give, if any."""
    if not (
        seen.headers.get("authorization", "").removeprefix("Bearer").strip() or "x-api-key" in seen.headers
    ):
        return Status(401, "authentication_error", "No key was sent.")
    if seen.model.removeprefix("anthropic.") not in models:
        return Status(404, "not_found_error", f"model: {seen.model}")
    problem = next(_problems(seen.body), None)
    return problem and Status(400, "invalid_request_error", problem)


def _problems(body):
    yield from (f"{name}: not permitted" for name in body.keys() - _FIELDS)
    if not 0 < body.get("max_tokens", 0) <= 128_000:
        yield "max_tokens: out of range"
    if body.get("tool_choice", {}).get("type") in ("any", "tool"):
        yield "tool_choice: forcing a tool is not supported"
    if body.get("thinking", {}).get("type") in ("disabled", "enabled"):
        yield "thinking: cannot be set on this model"
    if sum("cache_control" in block for block in _segments(body)) > 4:
        yield "cache_control: at most 4 marks"
    output = body.get("output_config", {})
    if output.get("effort", "low") not in ("low", "medium", "high", "xhigh", "max"):
        yield "output_config.effort: unknown value"
    schemas = [tool["input_schema"] for tool in body.get("tools", ()) if tool.get("strict")]
    for schema in schemas + ([output["format"]["schema"]] if "format" in output else []):
        yield from schema_problems(schema)
    yield from _message_problems(body)


def _message_problems(body):
    messages = [(message["role"], blocks_of(message["content"])) for message in body.get("messages", ())]
    if not messages:
        yield "messages: at least one is required"
        return
    role, blocks = messages[-1]
    if role == "assistant" and not any(block["type"] == "server_tool_use" for block in blocks):
        yield "messages: prefill is not supported"
    awaited = set()
    for index, (_, blocks) in enumerate(messages):
        if {block["tool_use_id"] for block in blocks if block["type"] == "tool_result"} != awaited:
            yield "messages: each tool_use needs its tool_result in the next message"
        awaited = {block["id"] for block in blocks if block["type"] == "tool_use"}
        if awaited and blocks[0]["type"] != "thinking":
            yield "messages: a tool turn must keep its thinking block"
        for block in blocks:
            if block.keys() - _BLOCK_FIELDS.get(block["type"], block.keys()):
                yield f"messages: extra fields in a {block['type']} block"
            if block["type"] == "text" and not block["text"].strip():
                yield "messages: text blocks must not be empty"
            if block["type"] == "thinking" and block["signature"] != signature(
                body, block["thinking"], index
            ):
                yield "messages: a thinking block, or what came before it, was modified"


def signature(body, thinking, turns):
    earlier = {**body, "messages": body["messages"][:turns]}
    return _digest([thinking, [_unmarked(block) for block in _segments(earlier)]])


def schema_problems(schema):
    optional = unions = 0
    pending = [(schema, ())]
    while pending:
        node, trail = pending.pop()
        yield from (f"schema: {key} is not supported" for key in node.keys() - _SCHEMA_KEYS)
        if "anyOf" in node and "type" in node:
            yield "schema: anyOf beside type"
        if node.get("minItems", 0) > 1:
            yield "schema: minItems must be 0 or 1"
        if node.get("type") == "object" and node.get("additionalProperties") is not False:
            yield "schema: additionalProperties must be false"
        if (reference := node.get("$ref")) in trail:
            yield "schema: recursion is not supported"
        elif reference:
            pending.append((schema["$defs"][reference.rpartition("/")[2]], (*trail, reference)))
        fields = node.get("properties", {})
        optional += len(fields.keys() - set(node.get("required", ())))
        unions += "anyOf" in node or isinstance(node.get("type"), list)
        children = [*fields.values(), *node.get("anyOf", ()), *node.get("allOf", ())]
        pending += [(child, trail) for child in children + ([node["items"]] if "items" in node else [])]
    if optional > 24 or unions > 16:
        yield "schema: too many optional or union fields"


def bill(seen, readable):
    """Fills in the request's token counts, and returns the cache entries that it writes."""
    key = _digest(
        [seen.model, seen.body.get("output_config", {}).get("effort"), seen.body.get("tool_choice")]
    )
    total, marks = 0, {}
    for block in _segments(seen.body):
        key = _digest([key, _unmarked(block)])
        total += count_tokens(block.get("text") or _unmarked(block))
        if key in readable:
            seen.cache_read = total
        if "cache_control" in block and total >= MIN_CACHED_TOKENS:
            marks[key] = total
    marked = max(marks.values(), default=0)
    seen.cache_read = min(seen.cache_read, marked)
    seen.cache_write = marked - seen.cache_read
    seen.uncached = total - marked
    return set(marks)


def _segments(body):
    """The input in the order that the cache reads it."""
    schema = body.get("output_config", {}).get("format") or body.get("response_format")
    yield from body.get("tools", ())
    yield from [schema] if schema else []
    yield from blocks_of(body.get("system") or body.get("instructions"))
    for message in body.get("messages") or body.get("input", ()):
        yield from blocks_of(message.get("content") or message.get("output"))


def _unmarked(block):
    return {key: value for key, value in block.items() if key != "cache_control"}


def _digest(value):
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
