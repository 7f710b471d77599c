"""What an engine implements: one prompt out, one turn back. All the rest is shared."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

from harnessctl.engines.interface import Message
from harnessctl.records.base import fingerprint
from harnessctl.records.models import ModelChoice
from harnessctl.records.usage import Usage

Json = Mapping[str, Any]


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: Json


@dataclass(frozen=True)
class Turn:
    """One response. `stop` is in the Messages API's words; `content` is sent back untouched."""

    text: str
    stop: str | None
    stop_detail: str = ""
    calls: Sequence[ToolCall] = ()
    content: Any = None
    model: str = ""
    # For the report: what the request had to do without.
    notice: str = ""


@dataclass(frozen=True)
class ToolResults:
    """The text for each call id, and anything that the model is told after them."""

    results: Sequence[tuple[str, str]]
    note: str = ""


@dataclass(frozen=True)
class Prompt:
    """`shared` opens the first message and ends the cached prefix."""

    choice: ModelChoice
    system: str
    history: Sequence[Message | Turn | ToolResults]
    max_tokens: int
    shared: str = ""
    schema: Json | None = None
    tools: Sequence[Json] = ()

    @cached_property
    def prefix(self) -> str:
        return fingerprint(self.choice.model_dump(), self.system, self.shared, self.schema, self.tools)


class Abandoned(Exception):
    """Nobody waits for this response any more."""


@dataclass
class Attempt:
    """One request in flight. The transport reports here as it goes, so a failure is paid for too."""

    timeout: float
    on_start: Callable[[], None]
    on_text: Callable[[str], None] | None = None
    model: str = ""
    usage: Usage = field(default_factory=Usage)
    searches: int = 0
    started: bool = False
    shown: bool = False
    abandoned: bool = False
    on_abandon: Callable[[], None] | None = None

    def received(self, text: str = "") -> None:
        """The model is answering, so the prefix that it read is in the provider's cache."""
        if self.abandoned:
            raise Abandoned
        if not self.started:
            self.started = True
            self.on_start()
        if text and self.on_text:
            self.shown = True
            self.on_text(text)

    def abandon(self) -> None:
        self.abandoned = True
        if self.on_abandon:
            self.on_abandon()


class Transport(Protocol):
    def send(self, prompt: Prompt, attempt: Attempt) -> Turn:
        """Makes one attempt, and raises `Failure` if no whole response came."""


def encodable(text: str) -> str:
    """A file name that is not UTF-8 leaves lone surrogates, which no request can carry."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return text.encode(errors="replace").decode()
    # Not a copy, since every waiting request holds its part's text.
    return text
