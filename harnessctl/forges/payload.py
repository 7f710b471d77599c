"""Reading what a CI service sends. It is untrusted: only validated fields are kept."""

import os
import re
from pathlib import Path
from typing import Any, TypeVar

from harnessctl.records.errors import HarnessError
from harnessctl.workspace.names import COMMIT_ID
from harnessctl.workspace.root import Workspace

_BRANCH = re.compile(r"(?!.*\.\.|.*@\{)[^\x00-\x20\x7f~^:?*\[\\\ud800-\udfff]{1,255}")
_Value = TypeVar("_Value")


def variables() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if value}


def is_checkout(workspace: Workspace, folder_variable: str, name_variable: str) -> bool:
    """The job's own folder, or a clone of the event's repository that is checked out below it."""
    folder, name = os.environ.get(folder_variable), os.environ.get(name_variable)
    if not (workspace.in_git and folder):
        return False
    if workspace.root == Path(folder).resolve():
        return True
    if not name or Path(folder).resolve() not in workspace.root.parents:
        return False
    origin = (workspace.repository.config("remote.origin.url") or "").lower().removesuffix(".git")
    return origin.endswith((f"/{name.lower()}", f":{name.lower()}"))


def lookup(data: Any, path: str) -> Any:
    for key in path.split("."):
        data = data.get(key) if isinstance(data, dict) else None
    return data


def field(data: object, path: str, kind: type[_Value]) -> _Value:
    value = lookup(data, path)
    if type(value) is not kind:
        raise _invalid(path)
    return value


def commit(data: object, path: str) -> str:
    return _matching(COMMIT_ID, data, path)


def commit_if_any(data: object, path: str) -> str | None:
    """All zeros stands for no commit."""
    found = commit(data, path)
    return found if found.strip("0") else None


def branch(data: object, path: str) -> str:
    return _matching(_BRANCH, data, path).removeprefix("refs/heads/")


def number(data: object, path: str) -> int:
    return int(_matching(re.compile(r"[0-9]{1,9}"), data, path))


def _matching(pattern: re.Pattern[str], data: object, path: str) -> str:
    if not pattern.fullmatch(value := field(data, path, str)):
        raise _invalid(path)
    return value


def _invalid(path: str) -> HarnessError:
    return HarnessError(f"The CI event has no valid `{path}`", "Check the event that starts this job.")
