"""The files that an epic is made of, and their text. Nothing here parses Markdown."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from harnessctl.records.councils import CouncilType
from harnessctl.records.documents import DocumentKind
from harnessctl.records.errors import HarnessError
from harnessctl.workspace.files import Files, read_text

Fields = dict[str, Any]


@dataclass(frozen=True)
class Source:
    """A file that councils see, from the council `since` onwards. It need not exist unless `required`."""

    path: str
    kind: DocumentKind
    since: CouncilType
    required: bool = False
    # Shown as typed even if it is JSON.
    verbatim: bool = False
    # For JSON: the fields to show, given whether the council sees progress.
    select: Callable[[Fields, bool], Fields] = lambda fields, with_progress: fields


def source_text(files: Files, path: str) -> str:
    """The text of a file that may be absent. Markdown ends a line at a lone carriage return too."""
    return (read_text(files, path) or "").replace("\r", "\n")


def spec_text(files: Files, path: str) -> str:
    text = source_text(files, path)
    if not text.strip():
        cause = "The spec is missing" if files.read(path) is None else "The spec is empty"
        raise HarnessError(cause, "Write the goal and the acceptance criteria in this file.", path)
    return text
