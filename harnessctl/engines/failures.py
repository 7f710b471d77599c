"""Each way that a request fails: its kind, its remedy, and whether another try could help."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

# Attempts allowed for one turn. A whole reply that is unusable was paid for, so it gets fewer.
_ATTEMPTS = {
    # These pass by themselves, so they are tried for about three minutes.
    **dict.fromkeys(("rate-limit", "overloaded"), 12),
    **dict.fromkeys(("server", "timeout", "connection", "unreachable"), 4),
    **dict.fromkeys(("bad-response", "incomplete"), 4),
    **dict.fromkeys(("invalid-reply", "command"), 3),
    "truncated": 2,
}
OUTAGES = frozenset({"rate-limit", "overloaded", "server", "timeout", "connection", "unreachable"})
# These would meet every other request to the same model too.
FATAL = frozenset({"credentials", "billing", "permission", "model", "configuration", "unreachable"})

_AGAIN = "Run it again: finished replies are kept, so only the missing ones are paid for."
_SMALLER = "Lower limits.part_tokens or limits.max_output_tokens, or choose a model with a larger context."
_SETTINGS = "Check the policy's model settings, such as effort and limits.max_output_tokens."
_OVERFLOW = re.compile(r"(prompt|input) is too long|context[ _](length|size|window)|maximum context", re.I)
_NO_CREDIT = re.compile(
    r"credit.balance|insufficient_quota|(spend|usage)_limit_(reached|exceeded)|specified.* API usage limit",
    re.I,
)


@dataclass(eq=False)
class Failure(Exception):
    """`cause` completes a sentence that starts with the model's name; `detail` is the provider's text."""

    kind: str
    cause: str
    remedy: str = _AGAIN
    detail: str = ""
    retry_after: float | None = None

    @property
    def attempts(self) -> int:
        return _ATTEMPTS.get(self.kind, 1)

    @property
    def fatal(self) -> bool:
        return self.kind in FATAL


def from_status(status: int, detail: str, headers: Mapping[str, str], key_variable: str) -> Failure:
    if status == 402 or _NO_CREDIT.search(detail):
        kind, cause, remedy = (
            "billing",
            "is out of credit",
            "Add credit, or raise the provider's spend limit.",
        )
    elif status == 413 or (status != 429 and _OVERFLOW.search(detail)):
        kind, cause, remedy = "too-large", "was sent more than it can read", _SMALLER
    elif status == 401:
        kind, cause, remedy = "credentials", "refused the key", f"Set {key_variable} to a valid key."
    elif status == 403:
        kind, cause, remedy = "permission", "is closed to this key", "Check what the key may use."
    elif status == 404:
        kind, cause, remedy = "model", "was not found", "Check the model's name and the server's URL."
    elif status == 429:
        kind, cause, remedy = "rate-limit", "is rate limited", "Lower limits.concurrency, or run it later."
    elif status in (408, 504):
        kind, cause, remedy = "timeout", "timed out", _AGAIN
    elif status in (503, 529):
        kind, cause, remedy = "overloaded", "is overloaded", _AGAIN
    elif status == 409 or status >= 500:
        kind, cause, remedy = "server", "met a server error", _AGAIN
    else:
        kind, cause, remedy = "bad-request", "rejected the request", _SETTINGS
    return Failure(kind, f"{cause} (HTTP {status})", remedy, detail, _retry_after(headers))


def from_network(error: BaseException) -> Failure:
    import httpx2

    if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.UnsupportedProtocol):
        remedy = "Check the network and the server's URL."
        return Failure("unreachable", "could not be reached", remedy, str(error))
    if isinstance(error, httpx2.TimeoutException):
        return Failure("timeout", "stopped responding")
    return Failure("connection", "dropped the connection", detail=str(error))


def from_stop(stop: str | None, detail: str) -> Failure:
    """For a response that did not finish its turn."""
    if stop == "refusal":
        remedy = "Name another model in the policy's fallback_models, or have a person review it."
        return Failure("refusal", "declined to answer", remedy, detail)
    if stop == "model_context_window_exceeded":
        return Failure("too-large", "ran out of context", _SMALLER, detail)
    if stop == "max_tokens":
        remedy = "Raise limits.max_output_tokens in the policy, or lower effort."
        return Failure("truncated", "ran out of output tokens", remedy)
    if stop == "schema_enforcement_failed":
        return invalid_reply(stop)
    return Failure("incomplete", "stopped before it finished", detail=stop or "")


def invalid_reply(detail: str) -> Failure:
    remedy = "Run it again, or choose a model that supports structured output."
    return Failure("invalid-reply", "gave a reply that does not fit the schema", remedy, detail)


def bad_response(detail: str) -> Failure:
    remedy = "Check the server's URL and any proxy in front of it, then run it again."
    return Failure("bad-response", "sent a response that could not be read", remedy, detail)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None
