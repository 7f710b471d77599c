"""A scripted reply in each protocol: as one document, or as the opening, body and ending of a stream."""

import json

from tests.support.model_rules import signature
from tests.support.model_script import Block, ToolUse, count_tokens

_THINKING = "Reading the input."
_FINISH = {"end_turn": "stop", "max_tokens": "length", "tool_use": "tool_calls", "refusal": "content_filter"}


def event(data, name=None):
    return (f"event: {name}\n" if name else "") + f"data: {json.dumps(data)}\n\n"


def _blocks(seen, reply):
    items = reply.content if isinstance(reply.content, list) else [reply.content]
    blocks = []
    for index, item in enumerate(items):
        if isinstance(item, ToolUse):
            id_ = f"toolu_{len(seen.messages)}_{index}"
            blocks.append({"type": "tool_use", "id": id_, "name": item.name, "input": item.input})
        elif isinstance(item, Block):
            blocks.append(item.value)
        else:
            blocks.append({"type": "text", "text": item if isinstance(item, str) else json.dumps(item)})
    calls = any(block["type"] == "tool_use" for block in blocks)
    return blocks, reply.stop or ("tool_use" if calls else "end_turn")


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


class Messages:
    keep_alive = event({"type": "ping"}, "ping")
    error = event({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded."}}, "error")

    @staticmethod
    def document(seen, reply):
        blocks, stop = _blocks(seen, reply)
        signed = signature(seen.body, _THINKING, len(seen.messages))
        searches = sum(block["type"] == "web_search_tool_result" for block in blocks)
        return {
            "id": "msg_loopback",
            "type": "message",
            "role": "assistant",
            "model": reply.model or seen.model,
            "content": [{"type": "thinking", "thinking": _THINKING, "signature": signed}, *blocks],
            "stop_reason": stop,
            "stop_sequence": None,
            "stop_details": {"type": "refusal", "category": reply.category} if stop == "refusal" else None,
            "usage": {
                "input_tokens": seen.uncached,
                "cache_creation_input_tokens": seen.cache_write,
                "cache_read_input_tokens": seen.cache_read,
                "output_tokens": count_tokens(blocks),
                "server_tool_use": {"web_search_requests": searches, "web_fetch_requests": 0},
            },
        }

    @classmethod
    def stream(cls, seen, reply):
        message = cls.document(seen, reply)
        ending = {key: message[key] for key in ("stop_reason", "stop_sequence", "stop_details")}
        usage = {**message["usage"], "output_tokens": 1}
        opening = {**message, **dict.fromkeys(ending), "content": [], "usage": usage}
        events = [{"type": "message_start", "message": opening}]
        for index, block in enumerate(message["content"]):
            empty, deltas = cls._pieces(block)
            events.append({"type": "content_block_start", "index": index, "content_block": block | empty})
            events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
            events.append({"type": "content_block_stop", "index": index})
        events += [
            {"type": "message_delta", "delta": ending, "usage": message["usage"]},
            {"type": "message_stop"},
        ]
        lines = [event(data, data["type"]) for data in events]
        return "".join(lines[:2]), "".join(lines[2:-2]), "".join(lines[-2:])

    @staticmethod
    def _pieces(block):
        if block["type"] == "text":
            return {"text": ""}, [{"type": "text_delta", "text": half} for half in _halves(block["text"])]
        if block["type"] == "thinking":
            deltas = [{"type": f"{key}_delta", key: block[key]} for key in ("thinking", "signature")]
            return {"thinking": "", "signature": ""}, deltas
        if "input" in block:
            halves = _halves(json.dumps(block["input"]))
            return {"input": {}}, [{"type": "input_json_delta", "partial_json": half} for half in halves]
        return {}, []


class ChatCompletions:
    keep_alive = ": still working\n\n"
    error = event({"error": {"type": "server_error", "message": "Overloaded."}})

    @staticmethod
    def document(seen, reply):
        blocks, stop = _blocks(seen, reply)
        message = {"role": "assistant", "content": "".join(block.get("text", "") for block in blocks)}
        for block in blocks:
            if block["type"] == "tool_use":
                function = {"name": block["name"], "arguments": json.dumps(block["input"])}
                call = {"id": block["id"], "type": "function", "function": function}
                message.setdefault("tool_calls", []).append(call)
        sent, received = seen.input_tokens, count_tokens(blocks)
        return {
            "id": "chatcmpl-loopback",
            "object": "chat.completion",
            "created": 0,
            "model": reply.model or seen.model,
            "choices": [{"index": 0, "message": message, "finish_reason": _FINISH.get(stop, stop)}],
            "usage": {"prompt_tokens": sent, "completion_tokens": received, "total_tokens": sent + received},
        }

    @classmethod
    def stream(cls, seen, reply):
        document = cls.document(seen, reply)
        (choice,) = document["choices"]
        envelope = {**document, "object": "chat.completion.chunk", "usage": None}

        def chunk(delta, finish=None):
            return event({**envelope, "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]})

        body = [chunk({"content": half}) for half in _halves(choice["message"]["content"])]
        for index, call in enumerate(choice["message"].get("tool_calls", ())):
            first, second = _halves(call["function"]["arguments"])
            opening = {**call, "index": index, "function": {**call["function"], "arguments": first}}
            rest = {"index": index, "function": {"arguments": second}}
            body += [chunk({"tool_calls": [opening]}), chunk({"tool_calls": [rest]})]
        usage = event({**envelope, "choices": [], "usage": document["usage"]})
        ending = chunk({}, choice["finish_reason"]) + usage + "data: [DONE]\n\n"
        return chunk({"role": "assistant"}), "".join(body), ending


class Responses:
    keep_alive = ChatCompletions.keep_alive
    error = event({"type": "error", "code": "server_error", "message": "Overloaded."}, "error")

    @staticmethod
    def document(seen, reply):
        blocks, stop = _blocks(seen, reply)
        output = [{"type": "reasoning", "id": "rs_loopback", "summary": [], "encrypted_content": "sealed"}]
        for block in blocks:
            if block["type"] == "tool_use":
                call = {
                    "call_id": block["id"],
                    "name": block["name"],
                    "arguments": json.dumps(block["input"]),
                }
                output.append({"type": "function_call", **call})
            else:
                content = [{"type": "output_text", "text": block["text"]}]
                output.append({"type": "message", "role": "assistant", "content": content})
        is_whole = stop in ("end_turn", "tool_use")
        reason = {"max_tokens": "max_output_tokens", "refusal": "content_filter"}.get(stop, stop)
        return {
            "object": "response",
            "model": reply.model or seen.model,
            "status": "completed" if is_whole else "incomplete",
            "incomplete_details": None if is_whole else {"reason": reason},
            "error": None,
            "output": output,
            "usage": {"input_tokens": seen.input_tokens, "output_tokens": count_tokens(blocks)},
        }

    @classmethod
    def stream(cls, seen, reply):
        response = cls.document(seen, reply)
        started = {
            **response,
            "status": "in_progress",
            "incomplete_details": None,
            "output": [],
            "usage": None,
        }
        texts = [part["text"] for item in response["output"] for part in item.get("content", ())]
        events = [
            {"type": "response.created", "response": started},
            {"type": "response.output_item.added", "item": response["output"][0]},
            *({"type": "response.output_text.delta", "delta": half} for half in _halves("".join(texts))),
            {"type": f"response.{response['status']}", "response": response},
        ]
        lines = [event(data, data["type"]) for data in events]
        return "".join(lines[:2]), "".join(lines[2:-1]), lines[-1]


def wire_for(path):
    """None for a path that no service has."""
    endings = {
        "/v1/messages": Messages,
        ":streamRawPredict": Messages,
        "/chat/completions": ChatCompletions,
        "/responses": Responses,
    }
    return next((wire for ending, wire in endings.items() if path.endswith(ending)), None)
