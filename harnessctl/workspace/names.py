"""Field types for the ids, paths and words that people type, and that end up in file names."""

import re
from bisect import bisect_left, bisect_right
from pathlib import PurePosixPath
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from harnessctl.records.councils import RiskLevel

COMMIT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_UNSAFE_NAME = re.compile(r'^[.-]|\.\.|[/\\:*?"<>|\s\x00-\x1f\x7f]')
_MAX_NAME_BYTES = 200


def safe_name(name: str) -> str:
    if not 0 < len(name.encode(errors="replace")) <= _MAX_NAME_BYTES or _UNSAFE_NAME.search(name):
        raise ValueError(f"{name!r} is not a safe file name; use letters, digits and hyphens")
    return name


def is_inside(path: str) -> bool:
    """Whether the path, read as text, stays below the folder that it is relative to."""
    return not path.startswith("/") and "\0" not in path and ".." not in path.split("/")


def _inside_path(path: str) -> str:
    if not path or not is_inside(path):
        raise ValueError(f"{path!r} must be a relative path without `..`")
    return str(PurePosixPath(path))


def lowered(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def natural_key(text: str) -> list[str | tuple[int, str]]:
    """Sorts `sh-2` before `sh-10`."""
    parts = re.split("([0-9]+)", text)
    return [(len(part), part) if index % 2 else part for index, part in enumerate(parts)]


def starting_with(prefix: str, names: list[str]) -> list[str]:
    """`names` is sorted."""
    end = bisect_right(names, prefix, key=lambda name: name[: len(prefix)])
    return names[bisect_left(names, prefix) : end]


Id = Annotated[str, AfterValidator(safe_name)]
InsidePath = Annotated[str, AfterValidator(_inside_path)]
AnyCaseRisk = Annotated[RiskLevel, BeforeValidator(lowered)]
