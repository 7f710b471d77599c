"""What OpenAI's two protocols share: the HTTP request, and doing without what a server refuses."""

import json
import re
from abc import ABC, abstractmethod
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any, ClassVar

import httpx2

from harnessctl.engines.endpoints import key_variable
from harnessctl.engines.failures import Failure, bad_response, from_network, from_status, from_stop
from harnessctl.engines.replies import schema_instruction
from harnessctl.engines.transport import Attempt, Json, Prompt, Turn
from harnessctl.records.models import SERVERS_MODEL
from harnessctl.records.usage import Usage, estimate_tokens

ABOUT_TOOLS = r"(?<![a-z])tools?(?![a-z])|function.call"
ABOUT_SCHEMA = r"response.format|text\.format|json.(schema|mode)|structured.output|mime.type"
ABOUT_STREAMING = r"(?<![a-z])stream(ing)?(?![a-z_])"
_CONNECT_SECONDS = 5.0
_SMALLEST_CONTEXT = 2_000


class OpenAITransport(ABC):
    path: ClassVar[str]
    # The fields and forms that a request can do without, each with the words by which a server refuses it.
    optional: ClassVar[dict[str, str]]

    def __init__(self, server: str, key: str) -> None:
        self._url = server + self.path
        self._client = httpx2.Client(headers={"Authorization": f"Bearer {key}"} if key else {})
        self.refused: set[str] = set()

    @abstractmethod
    def body(self, prompt: Prompt, refused: set[str]) -> dict[str, Any]:
        """With every optional field, less the model. A field with no value is not sent."""

    @abstractmethod
    def read(self, events: Iterator[Json], body: Json, attempt: Attempt) -> Turn: ...

    def send(self, prompt: Prompt, attempt: Attempt) -> Turn:
        while True:
            refused = set(self.refused)
            body = self._request(prompt, refused)
            try:
                turn = self._post(prompt, body, attempt)
                break
            except Failure as failure:
                named = () if attempt.started else self._named_in(failure)
                used = (name for name in named if self._request(prompt, {*refused, name}) != body)
                if not (feature := next(used, None)):
                    raise
                self.refused.add(feature)
        _check_usage(prompt, body, turn, attempt)
        if prompt.tools and "tools" not in body:
            notice = (
                f"{prompt.choice.model} refused tool calls, so it could only ask for look-ups in its reply."
            )
            return replace(turn, notice=notice)
        return turn

    def _request(self, prompt: Prompt, refused: set[str]) -> Json:
        model = None if prompt.choice.model == SERVERS_MODEL else prompt.choice.model
        fields = {"model": model, **self.body(prompt, refused)}
        return {name: value for name, value in fields.items() if _is_set(value) and name not in refused}

    def _named_in(self, failure: Failure) -> list[str]:
        if failure.kind not in ("bad-request", "server", "model"):
            return []
        return [name for name, words in self.optional.items() if re.search(words, failure.detail, re.I)]

    def _post(self, prompt: Prompt, body: Json, attempt: Attempt) -> Turn:
        timeout = httpx2.Timeout(attempt.timeout, connect=_CONNECT_SECONDS)
        try:
            with self._client.stream("POST", self._url, json=body, timeout=timeout) as response:
                if response.status_code != 200:
                    response.read()
                    variable = key_variable(prompt.choice)
                    raise from_status(response.status_code, _complaint(response), response.headers, variable)
                return self.read(_events(response), body, attempt)
        except httpx2.InvalidURL as error:
            raise Failure("configuration", "has a bad URL", "Check base_url or OPENAI_BASE_URL.") from error
        except httpx2.HTTPError as error:
            raise from_network(error) from error
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise bad_response(str(error)) from error


def instructions(prompt: Prompt) -> str:
    """Some servers enforce the schema without showing it to the model, and some do neither."""
    return f"{prompt.system}\n\n{schema_instruction(prompt.schema)}" if prompt.schema else prompt.system


def function_of(tool: Json) -> Json:
    return {"name": tool["name"], "description": tool["description"], "parameters": tool["input_schema"]}


def usage_in(counts: Json, sent: str, received: str) -> Usage:
    cached = (counts.get(f"{sent}_details") or {}).get("cached_tokens") or 0
    return Usage(
        input_tokens=(counts.get(sent) or 0) - cached,
        cache_read_tokens=cached,
        output_tokens=counts.get(received) or 0,
    )


def reported_error(error: Any) -> Failure:
    """For an error inside a 200. Its words may show that another try is of no use."""
    return replace(from_status(500, json.dumps(error), {}, ""), cause="reported an error")


def _is_set(value: Any) -> bool:
    return bool(value) or value is False


def _check_usage(prompt: Prompt, body: Json, turn: Turn, attempt: Attempt) -> None:
    # Some servers drop what does not fit and answer anyway. No tokenizer needs under half a token a word.
    read = attempt.usage.total_input
    if _SMALLEST_CONTEXT <= read < len(prompt.shared.split()) / 2:
        raise from_stop("model_context_window_exceeded", f"the server read only {read} tokens")
    if not read:
        attempt.usage = Usage(
            input_tokens=estimate_tokens(str(body)), output_tokens=estimate_tokens(turn.text)
        )


def _complaint(response: httpx2.Response) -> str:
    with suppress(AttributeError, LookupError, TypeError, ValueError):
        error = response.json()["error"]
        # A gateway such as OpenRouter keeps the provider's own words under `metadata`.
        facts = filter(None, map(error.get, ("type", "code", "param", "metadata")))
        return f"{error['message']} ({', '.join(map(str, facts))})".removesuffix(" ()")
    return response.text


def _events(response: httpx2.Response) -> Iterator[Json]:
    """Those of a stream, or else the whole body. Gateways get the content type wrong."""
    # Lines end at a newline only: iter_lines would also split at U+2028 inside a reply.
    pending, others, is_stream = b"", [], False
    for data in chain(response.iter_bytes(), [b"\n"]):
        *lines, pending = (pending + data).split(b"\n")
        for line in lines:
            if not line.removeprefix(BOM_UTF8).startswith(b"data:"):
                others.append(line)
            elif (payload := line.partition(b":")[2].strip()) not in (b"", b"[DONE]"):
                is_stream = True
                yield json.loads(payload)
    if not is_stream:
        yield json.loads(b"\n".join(others))
