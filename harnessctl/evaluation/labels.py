"""The cases file: changes and plans that someone has labelled as buggy or clean."""

import json
import re
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from harnessctl.records.councils import ACCEPTANCE, Council, council_named
from harnessctl.records.errors import HarnessError
from harnessctl.workspace.files import DiskFiles, describe, read_text
from harnessctl.workspace.names import InsidePath, lowered

Kind = Literal["buggy", "clean"]
_SHAPE = 'Write a list of cases such as {"base": "abc1234^", "head": "abc1234", "kind": "buggy"}.'


class Place(BaseModel):
    """Where a defect is, in the lines of the head commit."""

    model_config = ConfigDict(str_strip_whitespace=True, defer_build=True)

    file: str | None = None
    line_range: tuple[int, int] | None = None

    @field_validator("file")
    @classmethod
    def _as_git_names_it(cls, file: str | None) -> str | None:
        return file and file.removeprefix("./")

    @field_validator("line_range", mode="before")
    @classmethod
    def _from_one_line_or_text(cls, given: object) -> object:
        lines = re.split(r"[-–:,]", str(given)) if isinstance(given, int | str) else given
        return lines * 2 if isinstance(lines, list) and len(lines) == 1 else lines

    @model_validator(mode="after")
    def _is_a_place(self) -> Self:
        if self.line_range and not (self.file and 1 <= self.line_range[0] <= self.line_range[1]):
            raise ValueError("line_range needs a file, and a first line that is not after the last")
        return self


class Label(Place):
    """Other keys, such as a description of the defect, are for people and are never read."""

    id: str = Field("", coerce_numbers_to_str=True)
    # None for a recent change, which nobody has labelled.
    kind: Kind | None
    repo: str | None = None
    council: Literal["review", "light", "plan", "acceptance"] = "review"
    # What an epic's council judges: an epic at the head, or a spec tool's folder there.
    epic: str | None = None
    spec: InsidePath | None = None
    base: str = ""
    head: str = Field(min_length=1)
    other_locations: list[Place] | None = None

    _any_case = field_validator("kind", mode="before")(lowered)

    @field_validator("council", mode="before")
    @classmethod
    def _without_its_suffix(cls, name: object) -> object:
        return name.strip().lower().removesuffix("_council") if isinstance(name, str) else name

    @model_validator(mode="after")
    def _names_what_is_judged(self) -> Self:
        if bool(self.epic) + bool(self.spec) != (self.council != "review"):
            raise ValueError("a `council` of light, plan or acceptance goes with one of `epic` and `spec`")
        if self.judge.judges_change and not self.base:
            raise ValueError("a change needs a `base`")
        return self

    @property
    def judge(self) -> Council:
        return ACCEPTANCE if self.council == "review" else council_named(self.council)

    @property
    def places(self) -> list[tuple[str, int, int]]:
        given = [self, *(self.other_locations or ())] if self.kind == "buggy" else []
        return [(at.file, at.line_range[0], at.line_range[1]) for at in given if at.file and at.line_range]


def load_labels(path: Path) -> list[Label]:
    real = path.resolve()
    text = read_text(DiskFiles(real.parent), real.name)
    if text is None:
        raise HarnessError("There is no such file", _SHAPE, str(path))
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise HarnessError(f"The file is not valid JSON: {error}", _SHAPE, str(path)) from error
    cases = document.get("cases", [document]) if isinstance(document, dict) else document
    if not cases or not isinstance(cases, list):
        raise HarnessError("The file holds no cases", _SHAPE, str(path))
    return [_label(case, number, path) for number, case in enumerate(cases, 1)]


def _label(case: Any, number: int, path: Path) -> Label:
    try:
        label = Label.model_validate(case)
    except ValidationError as error:
        faults = "; ".join(describe(fault) for fault in error.errors()[:3])
        raise HarnessError(f"Case {number}: {faults}", _SHAPE, str(path)) from error
    label.id = label.id or re.sub(r"^([0-9a-f]{12})[0-9a-f]+$", r"\1", label.head)
    return label
