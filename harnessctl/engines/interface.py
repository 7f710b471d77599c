"""What callers ask of a model, and what they get back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, NamedTuple, Protocol, TypeVar

from pydantic import BaseModel

from harnessctl.records.errors import IncompleteError
from harnessctl.records.models import ModelChoice
from harnessctl.records.usage import Usage
from harnessctl.records.votes import Problem

ReplyT = TypeVar("ReplyT", bound=BaseModel)
# Told who is being asked, and how far they have got.
Progress = Callable[[str, str], None]


def no_progress(name: str, state: str) -> None:
    pass


class Toolbox(Protocol):
    """Read-only tools. The same call on the same content gives the same text."""

    @property
    def definitions(self) -> Sequence[Mapping[str, Any]]:
        """Each tool's `name`, `description` and `input_schema`."""

    def call(self, name: str, arguments: Mapping[str, Any]) -> str:
        """The result, or a sentence saying what was wrong with the call."""


@dataclass(frozen=True)
class Request(Generic[ReplyT]):
    """`system`, `tools`, `reply` and `shared` are the cached prefix; `task` follows the cache mark."""

    label: str
    choice: ModelChoice
    system: str
    shared: str
    task: str
    reply: type[ReplyT]
    tools: Toolbox | None = None


@dataclass(frozen=True)
class Answer(Generic[ReplyT]):
    """`notices` belong in the report: a fallback model answered, or the model lacked its tools."""

    reply: ReplyT
    model: str
    usage: Usage
    replayed: bool = False
    notices: tuple[str, ...] = ()


class Message(NamedTuple):
    role: Literal["user", "assistant"]
    text: str


@dataclass(frozen=True)
class Source:
    """`text` is the fetched document, else the passages that the model cited."""

    url: str
    title: str
    text: str


@dataclass(frozen=True)
class Research:
    """`errors` names the searches and fetches that failed along the way."""

    text: str
    sources: list[Source]
    errors: list[str] = field(default_factory=list)


class Unanswered(IncompleteError):
    """No valid reply could be had."""

    def __init__(self, kind: str, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.problem = Problem(kind=kind, cause=cause, remedy=remedy)
