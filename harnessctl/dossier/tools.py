"""The read-only tools with which reviewers look beyond the dossier."""

import json
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from fnmatch import translate
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from harnessctl.dossier.fencing import fence, listed, quoted
from harnessctl.dossier.model import Dossier
from harnessctl.dossier.outline import folded
from harnessctl.dossier.visible import Side, VisibleFiles, clipped
from harnessctl.records.base import fingerprint
from harnessctl.secrets.values import MASK
from harnessctl.workspace.git.names import name_for_git
from harnessctl.workspace.git.repository import Match
from harnessctl.workspace.git.runner import GitError

MAX_LINES = 400
MAX_MATCHES = 60
MAX_PATHS = 300
MAX_COMMITS = 4
_MESSAGE_CHARACTERS = 1_500
_MAX_CHARACTERS = 32_000
_MAX_LINE_WIDTH = 2_000
_MATCH_WIDTH = 240
_MAX_ARGUMENT = 1_000
# Well above what is shown, so that matches in hidden files cannot crowd out the others.
_SEARCH_LIMIT = 5_000


def _tool(name: str, description: str, required: list[str], **fields: tuple[str, str]) -> dict[str, Any]:
    properties = {field: {"type": kind, "description": text} for field, (kind, text) in fields.items()}
    schema = {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
    return {"name": name, "description": description, "input_schema": schema}


_GLOB = ("string", "A folder, a file or a glob, such as src/api, *.go or tests/**/test_*.py.")
DEFINITIONS = (
    _tool(
        "read_file",
        f"Read up to {MAX_LINES} numbered lines of a tracked file. Leave the numbers out of quotes.",
        ["path"],
        path=("string", "Relative to the repository root."),
        start_line=("integer", "The first line to read; 1 by default."),
        end_line=("integer", "The last line to read."),
        base=("boolean", "True for the file as it was before the change."),
    ),
    _tool(
        "search",
        "Find the lines of tracked files that hold a text, with letter case as given. "
        "Use it to find callers and definitions, and before you claim that something is missing.",
        ["pattern"],
        pattern=("string", "Text within one line."),
        regex=(
            "boolean",
            "True if the pattern is a POSIX extended regular expression, which skips masked lines.",
        ),
        glob=_GLOB,
    ),
    _tool("list_files", f"List up to {MAX_PATHS} tracked files.", [], glob=_GLOB),
    _tool(
        "history",
        f"The messages of the last {MAX_COMMITS} commits that touched a line, before this change. "
        "Use it to learn what a removed or altered line was for.",
        ["path", "line"],
        path=("string", "Relative to the repository root."),
        line=("string", "Text within one line, as the file had it before the change."),
    ),
)


class _Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", str_max_length=_MAX_ARGUMENT, defer_build=True)


class _Read(_Arguments):
    path: str
    start_line: int = 1
    end_line: int | None = None
    base: bool = False


class _List(_Arguments):
    glob: str = ""


class _Search(_List):
    pattern: str
    regex: bool = False


class _History(_Arguments):
    path: str
    line: str


class RepositoryTools:
    """A `Toolbox` over the reviewed tree. Results hold no id or date, since they decide what replays."""

    definitions: Sequence[Mapping[str, Any]] = DEFINITIONS

    def __init__(self, dossier: Dossier) -> None:
        self._dossier = dossier
        self._files = VisibleFiles(dossier)
        # A fingerprint of each result, by the tool's name and its arguments as JSON.
        self.calls: dict[tuple[str, str], str] = {}

    def call(self, name: str, arguments: Mapping[str, Any]) -> str:
        result = self._result(name, arguments)
        self.calls[name, json.dumps(arguments, sort_keys=True)] = fingerprint(result)
        return result

    def _result(self, name: str, arguments: Mapping[str, Any]) -> str:
        tools: dict[str, tuple[type[_Arguments], Callable[[Any], str]]] = {
            "read_file": (_Read, self._read),
            "search": (_Search, self._search),
            "list_files": (_List, self._list),
            "history": (_History, self._history),
        }
        if name not in tools:
            return f"There is no such tool. Use {', '.join(tools)}."
        model, run = tools[name]
        given = {key: value for key, value in arguments.items() if value is not None}
        if any("\0" in value or "\n" in value for value in given.values() if isinstance(value, str)):
            return "An argument may not hold a line break or a NUL character."
        try:
            return self._dossier.masker.mask_known(run(model.model_validate(given)))
        except ValidationError as error:
            problem = error.errors()[0]
            return f"The argument {quoted('.'.join(map(str, problem['loc'])))} is wrong: {problem['msg']}."

    def _read(self, call: _Read) -> str:
        path = self._files.real_name(_relative(call.path))
        side: Side = "base" if call.base else "head"
        if call.base and not self._dossier.change:
            return "No change is under review, so there is no base version."
        lines = self._files.lines(path, side)
        if not lines:
            if any(document.path == path for document in self._dossier.documents):
                return "That document is shown in the dossier; the tools have no other copy."
            return f"No tracked text file has that path in the {side} version. Try list_files."
        first = max(call.start_line, 1)
        last = len(lines) if call.end_line is None else min(call.end_line, len(lines))
        if first > last:
            return f"That range is empty; the file has lines 1 to {len(lines)}."
        numbered = (f"{n}\t{clipped(lines[n - 1], _MAX_LINE_WIDTH)}" for n in range(first, last + 1))
        rows = _bounded(numbered, MAX_LINES)
        block = fence("file", "\n".join(rows), path=path, version=side)
        following = first + len(rows)
        return block if following > last else f"{block}\nThere is more: read on from line {following}."

    def _search(self, call: _Search) -> str:
        if not call.pattern.strip():
            return "The pattern is empty."
        if self._files.tree is None:
            return "This project is not in git, so there are no tracked files to search."
        # Git's syntax lacks these two, and would quietly match nothing.
        pattern = call.pattern.replace("\\d", "[0-9]").replace("(?:", "(") if call.regex else call.pattern
        try:
            found = self._files.tree.search(
                [pattern], regex=call.regex, paths=_globs(call.glob), limit=_SEARCH_LIMIT
            )
        except GitError:
            return "The search failed: the expression or glob is not valid, or it took too long."
        matches = [match for match in found if self._files.allows(match.path)]
        rows = _bounded(self._shown_matches(matches, call), MAX_MATCHES + 1)
        is_cut = len(found) >= _SEARCH_LIMIT or len(rows) > MAX_MATCHES
        notice = "There are more matches than are shown: narrow the pattern or the glob."
        if not rows:
            return notice if is_cut else "No line matches."
        block = fence("matches", "\n".join(rows[:MAX_MATCHES]))
        return f"{block}\n{notice}" if is_cut else block

    def _shown_matches(self, matches: Iterable[Match], call: _Search) -> Iterable[str]:
        for match in matches:
            lines = self._files.lines(match.path)
            if match.line > len(lines):
                continue
            line = lines[match.line - 1]
            # If a match could depend on a masked secret, it could be guessed one letter at a time.
            in_sight = not call.regex and any(call.pattern in piece for piece in MASK.split(line))
            if in_sight or line.strip() == match.text.strip():
                yield f"{listed(match.path)}:{match.line}: {clipped(line.strip(), _MATCH_WIDTH)}"

    def _history(self, call: _History) -> str:
        change, path = self._dossier.change, self._files.real_name(_relative(call.path))
        if not change:
            return "No change is under review, so there is no base version."
        # Sought in the masked text, so that a secret cannot be guessed.
        lines = enumerate(self._files.lines(path, "base"), 1)
        numbers = [number for number, line in lines if call.line.strip() in line]
        if not (numbers and call.line.strip()):
            return "No line of that file had that text before the change."
        file = self._files.changed.get(path)
        name = os.fsdecode(name_for_git((file and file.old_path) or path))
        spans = [f"-L{number},{number}:{name}" for number in numbers[:MAX_COMMITS]]
        repository = change.tree.repository
        masked = map(self._dossier.masker.mask, repository.messages(change.base, MAX_COMMITS, *spans))
        blocks = [fence("commit", clipped(message, _MESSAGE_CHARACTERS)) for message in masked]
        if repository.is_shallow:
            blocks.append("The clone is shallow, so the oldest commit here may not be the one that wrote it.")
        return "\n".join(blocks) or "No history could be had for that line."

    def _list(self, call: _List) -> str:
        globs = _globs(call.glob)
        wanted = re.compile("|".join(f"{translate(glob)}|{re.escape(glob)}(?:/|$)" for glob in globs))
        paths = [path for path in self._files.paths if wanted.match(path)]
        if not paths:
            return "No tracked file matches."
        entries = paths
        depth = max(path.count("/") for path in paths)
        while len(entries) > MAX_PATHS and depth > call.glob.strip("/").count("/") + bool(call.glob):
            entries = list(dict.fromkeys(folded(path, depth) for path in paths))
            depth -= 1
        rows = _bounded(map(listed, entries), MAX_PATHS)
        block = fence("files", "\n".join(rows))
        return block if rows == list(map(listed, paths)) else f"{block}\nThere are more: list one folder."


def _bounded(rows: Iterable[str], limit: int) -> list[str]:
    kept: list[str] = []
    room = _MAX_CHARACTERS
    for row in rows:
        room -= len(row) + 1
        if len(kept) == limit or room < 0:
            break
        kept.append(row)
    return kept


def _relative(path: str) -> str:
    return path.removeprefix("./").strip("/")


def _globs(glob: str) -> list[str]:
    """As git reads them: `*` crosses folders and there are no braces. A bare name matches at any depth."""
    glob = _relative(glob).replace("**/", "*")
    braces = re.fullmatch(r"(.*)\{(.*)\}(.*)", glob)
    globs = [f"{braces[1]}{choice}{braces[3]}" for choice in braces[2].split(",")] if braces else [glob]
    globs = [glob for glob in globs if glob not in ("", ".")]
    return globs + [f"*/{glob}" for glob in globs if "/" not in glob]
