"""Which of a program's complaints are new: those that it does not make of the same text at the base."""

import json
import os
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from harnessctl.changes.content_kinds import text_of
from harnessctl.records.base import fingerprint
from harnessctl.reviewers.command.sarif import Reported
from harnessctl.workspace.git.repository import TreeFiles

# A file, under its name at the head, and the text that is complained of.
Subject = tuple[str, str]
# Absolute paths, numbers, versions and hashes. The digits within a name, such as an advisory's, stay.
_SHIFTING = re.compile(r"(?<![\w./])/\S+|(?<![\w-])(?:[A-Za-z]?\d|[0-9a-f]{7,}\b)[\w.-]*")


class Side:
    """The base or the head, as the files that a program's results point into."""

    def __init__(self, tree: TreeFiles, renamed: Mapping[str, str] | None = None) -> None:
        self._tree = tree
        self._renamed = renamed or {}
        self._old_names = {new: old for old, new in self._renamed.items()}
        self._cells: dict[str, list[list[str]]] = {}

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._tree.entries:
            found[posixpath.basename(path)].append(path)
        return found

    def files_at(self, path: str) -> list[str]:
        """A tool in a container puts folders before a path, and one in a subfolder leaves some off."""
        if self._tree.blob_id(path):
            return [path]
        named = self._by_name.get(posixpath.basename(path), [])
        if within := [each for each in named if path.endswith(f"/{each}")]:
            return [max(within, key=len)]
        parts = path.split("/")
        tails = ("/".join(parts[start:]) for start in range(len(parts)))
        return next(
            filter(None, ([each for each in named if each.endswith(f"/{tail}")] for tail in tails)), []
        )

    def subjects(self, reported: Reported) -> list[Subject]:
        """Several where the result could mean several files or cells."""
        path = reported.finding.path
        found = [
            (self._renamed.get(file, file), text)
            for file in self.files_at(path)
            for text in self._texts(file, reported)
        ]
        return found or [(path, "")]

    def may_hold(self, subject: Subject) -> bool:
        path, text = self._old_names.get(subject[0], subject[0]), subject[1]
        if not (blob := self._tree.blob_id(path)):
            return not text
        return text == blob or any(text in "".join(cell) for cell in self._lines(path))

    def _texts(self, path: str, reported: Reported) -> list[str]:
        finding = reported.finding
        if finding.line:
            # A notebook's lines are counted within a cell, and SARIF does not say which.
            *cells, whole = self._lines(path)
            at = max(finding.line, 1) - 1
            return [cell[at] for cell in cells if at < len(cell)] or [whole[min(at, len(whole) - 1)]]
        return [_squeezed(finding.quote) or self._tree.blob_id(path) or ""]

    def _lines(self, path: str) -> list[list[str]]:
        """Those of each code cell, and last those of the whole file."""
        if path not in self._cells:
            text = text_of(self._tree.read(path))
            sources = [*(_code_cells(text) if path.endswith(".ipynb") else ()), text]
            self._cells[path] = [list(map(_squeezed, source.split("\n"))) for source in sources]
        return self._cells[path]


def relative_to(folder: Path, reported: Reported) -> Reported:
    """Without the folder that the program ran in, which differs between the sides."""
    finding, path = reported.finding, reported.finding.path.replace("\0", "").replace("\\", "/")
    if path:
        # Only the folders are resolved: a changed link is reviewed under its own name.
        named = Path(os.path.realpath((folder / path).parent), posixpath.basename(path))
        path = named.relative_to(folder).as_posix() if folder in named.parents else posixpath.normpath(path)
    update = {name: getattr(finding, name).replace(f"{folder}/", "") for name in ("title", "explanation")}
    update["path"] = path
    return reported._replace(finding=finding.model_copy(update=update))


def new_complaints(
    now: Sequence[Reported], head: Side, before: Sequence[Reported], base: Side
) -> list[Reported]:
    """Each old complaint forgives one of today's, so a second copy of it is new. Earlier ones go first."""
    room = Counter(map(_kind, before))
    old = Counter((_kind(each), subject) for each in before for subject in base.subjects(each))
    new = []
    for reported in now:
        kind = _kind(reported)
        twin = next((subject for subject in head.subjects(reported) if old[kind, subject]), None)
        # What has no place may be about the change as a whole.
        if twin and room[kind] and reported.finding.path:
            old[kind, twin] -= 1
            room[kind] -= 1
        else:
            new.append(reported)
    return new


def message_hash(message: str) -> str:
    """The same for a complaint that is made again after its line has moved."""
    return fingerprint(re.findall(r"\w+", _SHIFTING.sub("", message)))[:8]


def _kind(reported: Reported) -> tuple[str | None, str, str]:
    """A message may cite its file, which may be renamed."""
    finding = reported.finding
    return finding.check, finding.severity, message_hash(finding.title.replace(finding.path, ""))


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _code_cells(text: str) -> list[str]:
    try:
        return ["".join(cell["source"]) for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return []
