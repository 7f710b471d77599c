"""Reading a repository's files, whether they are on disk or in a git tree."""

import json
import os
import re
from pathlib import Path, PurePosixPath
from typing import Any, Protocol, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from harnessctl.records.errors import HarnessError

MAX_DOCUMENT_BYTES = 2_000_000
MAX_RECORD_BYTES = 100_000_000
MAX_NESTING = 100
_DEEP_TOML_KEY = re.compile(
    rf"""^[ \t\[]*+(?:(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+){{{MAX_NESTING}}}""", re.MULTILINE
)
_TOO_DEEP = f"it is nested past the limit of {MAX_NESTING} levels"
_MEND = "Mend the file, or restore it from git."

Model = TypeVar("Model", bound=BaseModel)


class Files(Protocol):
    """Paths are POSIX and relative to the repository."""

    def read(self, path: str) -> bytes | None:
        """The file's bytes, or None if there is no such file."""

    def under(self, folder: str) -> list[str]:
        """Every file below the folder, sorted; "" is the whole repository."""


class DiskFiles:
    """The files below `root`. Reading a path or a link that leads out of it is a HarnessError."""

    def __init__(self, root: Path) -> None:
        self._root = os.path.realpath(root).rstrip(os.sep) + os.sep

    def read(self, path: str) -> bytes | None:
        real = self._resolve(path)
        try:
            return real.read_bytes() if real.is_file() else None
        except OSError as error:
            raise _unreadable(error, path) from error

    def under(self, folder: str) -> list[str]:
        top = self._resolve(folder)
        if not top.is_dir():
            return []

        def refuse(error: OSError) -> None:
            raise _unreadable(error, folder) from error

        found: list[str] = []
        for parent, folders, names in os.walk(top, onerror=refuse):
            folders[:] = [name for name in folders if name != ".git"]
            below = PurePosixPath(folder, Path(parent).relative_to(top))
            prefix = f"{below}/" if below.parts else ""
            found.extend(prefix + name for name in names if name != ".git")
        return sorted(found)

    def _resolve(self, path: str) -> Path:
        if "\0" not in path and not path.startswith("/"):
            real = os.path.realpath(self._root + path)
            if (real + os.sep).startswith(self._root):
                return Path(real)
        raise HarnessError("This path leads out of the repository", "Use a file that is inside it.", path)


def _unreadable(error: OSError, path: str) -> HarnessError:
    return HarnessError(f"Cannot read it: {error.strerror}", "Check its name and permissions.", path)


def has_file(files: Files, text: str) -> bool:
    """Whether text that may be anything at all is the path of one of the files."""
    try:
        return files.read(text) is not None
    except HarnessError:
        return False


def decode(data: bytes) -> str:
    return data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")


def read_text(files: Files, path: str) -> str | None:
    """A document that a person wrote, or None if there is no such file."""
    data = files.read(path)
    return None if data is None else _text(data, path, MAX_DOCUMENT_BYTES)


def _text(data: bytes, path: str, limit: int) -> str:
    if len(data) > limit:
        cause = f"The file has {len(data):,} bytes, over the limit of {limit:,}"
        raise HarnessError(cause, "Shorten it or split it.", path)
    if b"\0" in data:
        raise HarnessError("The file has NUL bytes, so it is UTF-16 or binary", "Save it as UTF-8.", path)
    return decode(data)


def parse_toml(text: str) -> dict[str, Any]:
    """Raises RecursionError for deep dotted keys too, which take the parser quadratic time and memory."""
    import tomllib

    if _DEEP_TOML_KEY.search(text):
        raise RecursionError(_TOO_DEEP)
    return tomllib.loads(text)


def _require_shallow(document: object) -> None:
    """What can be parsed may still be too deep to write back."""
    level = [document]
    for _ in range(MAX_NESTING + 1):
        groups = [one.values() if type(one) is dict else one for one in level if isinstance(one, dict | list)]
        if not groups:
            return
        level = [value for group in groups for value in group]
    raise RecursionError(_TOO_DEEP)


def parse_record(data: bytes, model: type[Model], path: str) -> Model:
    try:
        document = json.loads(_text(data, path, MAX_RECORD_BYTES))
        _require_shallow(document)
    except (ValueError, RecursionError) as error:
        raise HarnessError(f"The file is not valid JSON: {error}", _MEND, path) from error
    if not isinstance(document, dict):
        raise HarnessError("The file does not hold a JSON object", _MEND, path)
    _refuse_newer(document.get("schema_version"), model, path)
    try:
        return model.model_validate(document)
    except ValidationError as error:
        faults = "; ".join(describe(fault) for fault in error.errors()[:3])
        raise HarnessError(faults, _MEND, path) from error


def read_record(files: Files, path: str, model: type[Model]) -> Model | None:
    data = files.read(path)
    return None if data is None else parse_record(data, model, path)


def describe(fault: ErrorDetails) -> str:
    """One validation fault as `key: what is wrong`."""
    key = ".".join(str(part) for part in fault["loc"])
    message = fault["msg"].removeprefix("Value error, ")
    return f"{key}: {message}" if key else message


def _refuse_newer(version: object, model: type[BaseModel], path: str) -> None:
    field = model.model_fields.get("schema_version")
    if field and isinstance(version, int) and isinstance(field.default, int) and version > field.default:
        cause = f"The file has schema_version {version}, and this harnessctl reads up to {field.default}"
        raise HarnessError(cause, "Upgrade harnessctl.", path)
