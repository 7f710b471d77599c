"""The Messages API, streamed through any of the SDK's clients."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import httpx2
from anthropic import APIConnectionError, APIError, APIStatusError, types

from harnessctl.engines.endpoints import key_variable, no_credentials
from harnessctl.engines.failures import Failure, bad_response, from_network, from_status
from harnessctl.engines.interface import Message
from harnessctl.engines.transport import Attempt, Json, Prompt, ToolCall, ToolResults, Turn
from harnessctl.records.models import ModelChoice
from harnessctl.records.usage import Usage

_IDLE_SECONDS = 300.0
_CONNECT_SECONDS = 5.0
_CACHE_MARK = {"cache_control": {"type": "ephemeral"}}
# An error event arrives inside a 200, so its type stands in for the status.
_EVENT_STATUS = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "rate_limit_error": 429,
    "timeout_error": 504,
    "overloaded_error": 529,
}
# The SDK does not validate a stream: a body that is not the Messages protocol surfaces as one of these.
_MALFORMED = (AssertionError, AttributeError, LookupError, RuntimeError, TypeError, ValueError)


class MessagesTransport:
    def __init__(self, choice: ModelChoice, model_id: str, client: Callable[[ModelChoice], Any]) -> None:
        self._model = model_id
        try:
            self._messages = client(choice).messages
        except Failure:
            raise
        except httpx2.InvalidURL as error:
            raise Failure(
                "configuration", "has a bad URL", "Check the engine's BASE_URL variable."
            ) from error
        except Exception as error:
            raise _not_signed_in(choice, error) from error

    def send(self, prompt: Prompt, attempt: Attempt) -> Turn:
        body = {"model": self._model, **_body(prompt)}
        timeout = httpx2.Timeout(min(attempt.timeout, _IDLE_SECONDS), connect=_CONNECT_SECONDS)
        try:
            with ExitStack() as stack:
                try:
                    stream = stack.enter_context(self._messages.stream(**body, timeout=timeout))
                except (APIError, httpx2.HTTPError):
                    raise
                except Exception as error:
                    raise _not_signed_in(prompt.choice, error) from error
                for event in stream:
                    if event.type != "message_start":
                        attempt.received(event.text if event.type == "text" else "")
                    if event.type in ("message_start", "message_delta"):
                        _note_usage(stream.current_message_snapshot, attempt)
                return _turn(stream.get_final_message())
        except APIStatusError as error:
            status = _EVENT_STATUS.get(error.type or "", 500) if error.status_code == 200 else None
            code = f" ({error.error_code})" if error.error_code else ""
            raise from_status(
                status or error.status_code,
                f"{error.api_message or error.message}{code}",
                error.response.headers,
                key_variable(prompt.choice),
            ) from error
        except (APIConnectionError, httpx2.HTTPError) as error:
            cause = error.__cause__ if isinstance(error, APIError) else None
            raise from_network(cause or error) from error
        except (APIError, *_MALFORMED) as error:
            raise bad_response(str(error)) from error


def _not_signed_in(choice: ModelChoice, error: Exception) -> Failure:
    """Before a request goes, the SDK only signs in, and each cloud's library has exceptions of its own."""
    return no_credentials(choice, str(error), otherwise="correct the login that the message names")


def _body(prompt: Prompt) -> dict[str, Any]:
    """No sampling, thinking or tool_choice settings: current models reject them."""
    messages = [_message(entry) for entry in prompt.history]
    system = [_text(prompt.system)] if prompt.system.strip() else []
    if prompt.shared.strip():
        messages[0]["content"].insert(0, _text(prompt.shared) | _CACHE_MARK)
    elif system:
        system[0] |= _CACHE_MARK
    # The newest mark keeps the conversation for the next turn. The one before it reads what the last turn
    # kept, which the service would not look back for past 20 blocks.
    for message in [message for message in messages[1:] if message["role"] == "user"][-2:]:
        message["content"][-1] |= _CACHE_MARK
    output: dict[str, Any] = {}
    if prompt.choice.effort:
        output["effort"] = prompt.choice.effort
    if prompt.schema:
        output["format"] = {"type": "json_schema", "schema": prompt.schema}
    optional = {"system": system, "tools": prompt.tools, "output_config": output}
    required = {"max_tokens": prompt.max_tokens, "messages": messages}
    return required | {name: value for name, value in optional.items() if value}


def _message(entry: Message | Turn | ToolResults) -> dict[str, Any]:
    if isinstance(entry, Message):
        return {"role": entry.role, "content": [_text(entry.text)]}
    if isinstance(entry, Turn):
        return {"role": "assistant", "content": entry.content}
    results = [{"type": "tool_result", "tool_use_id": id_, "content": text} for id_, text in entry.results]
    return {"role": "user", "content": results + ([_text(entry.note)] if entry.note else [])}


def _text(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text}


def _note_usage(message: types.Message, attempt: Attempt) -> None:
    usage = message.usage
    attempt.model = str(message.model or "")
    attempt.searches = usage.server_tool_use.web_search_requests if usage.server_tool_use else 0
    attempt.usage = Usage(
        input_tokens=usage.input_tokens or 0,
        cache_write_tokens=usage.cache_creation_input_tokens or 0,
        cache_read_tokens=usage.cache_read_input_tokens or 0,
        output_tokens=usage.output_tokens or 0,
    )


def _turn(message: types.Message) -> Turn:
    blocks: list[Json] = [
        block.model_dump(mode="json", exclude_unset=True, exclude={"parsed_output"}, warnings=False)
        for block in message.content
    ]
    return Turn(
        text="".join(block["text"] for block in blocks if block["type"] == "text"),
        stop=message.stop_reason,
        stop_detail=getattr(message.stop_details, "category", None) or "",
        calls=[ToolCall(b["id"], b["name"], dict(b["input"])) for b in blocks if b["type"] == "tool_use"],
        content=blocks,
    )
