"""The prompts, which are kept as Markdown, and the one reply shape that every round shares."""

from functools import cache
from pathlib import Path
from typing import ClassVar, Self

from pydantic import BaseModel, ConfigDict, model_validator

from harnessctl.records.decisions import Response, Synthesis, View


@cache
def prompt(name: str) -> str:
    return (Path(__file__).with_name("prompts") / f"{name}.md").read_text(encoding="utf-8").strip()


# A different schema would lose the cached prefix, so the subclasses differ only in the part they insist on.
class Turn(BaseModel):
    model_config = ConfigDict(defer_build=True)
    part: ClassVar[str]

    view: View | None = None
    response: Response | None = None
    synthesis: Synthesis | None = None
    answer: str | None = None

    @model_validator(mode="after")
    def _has_its_part(self) -> Self:
        if not getattr(self, self.part):
            raise ValueError(f"`{self.part}` is empty")
        return self


class ViewTurn(Turn):
    part = "view"


class ResponseTurn(Turn):
    part = "response"


class SynthesisTurn(Turn):
    part = "synthesis"


class AnswerTurn(Turn):
    part = "answer"
