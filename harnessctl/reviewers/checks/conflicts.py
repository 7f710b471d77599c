"""The check for what an unfinished merge leaves behind."""

import re
from collections.abc import Container, Iterator

from harnessctl.changes.content_kinds import text_of
from harnessctl.changes.path_kinds import is_fixture, is_illustration
from harnessctl.dossier.model import Dossier
from harnessctl.records.findings import Finding
from harnessctl.reviewers.checks.parsers import python_error
from harnessctl.reviewers.checks.reporting import finding
from harnessctl.specs.markdown import Outline
from harnessctl.specs.plan import Place

# SEARCH and REPLACE blocks, in prompts for coding agents, borrow the marks.
_MARKER = re.compile(r"^(?:<{7}|>{7}) (?!(?:SEARCH|REPLACE|ORIGINAL|UPDATED)\b)(?!.*[<>]{3})\S", re.MULTILINE)
_ABOUT_CONFLICTS = re.compile(
    r"merge[ _-]?conflict|conflict[ _-]?(?:marker|resol)|resolv\w* (?:\w+ )?conflict", re.I
)
_RECORDED_OUTPUT = (".diff", ".patch", ".rej", ".snap", ".golden", ".out", ".expected", ".log")


def conflict_markers(dossier: Dossier) -> Iterator[Finding]:
    if dossier.change is None:
        for document in dossier.documents:
            if document.kind in ("spec", "plan", "task") and _MARKER.search(document.text):
                yield from _findings(
                    document.path, document.text, range(len(document.text)), on_purpose=False
                )
        return
    for file in dossier.change.files:
        marked = {number for number, line in file.added if _MARKER.match(line)}
        if marked or file.is_too_large_to_compare:
            text = text_of(dossier.change.tree.read(file.path))
            before = text_of(dossier.change.base_tree.read(file.old_path or file.path))
            lines = marked or range(len(text))
            yield from _findings(file.path, text, lines, _is_on_purpose(file.path, text, before))


def _is_on_purpose(path: str, text: str, before: str) -> bool:
    if is_fixture(path) or path.endswith(_RECORDED_OUTPUT):
        return True
    if path.endswith(".py"):
        return python_error(text) is None
    if not is_illustration(path):
        return bool(_MARKER.search(before))
    return bool(
        _MARKER.search(before)
        or re.search("conflict|merge|rebase", path, re.I)
        or _ABOUT_CONFLICTS.search(text)
    )


def _findings(path: str, text: str, new_lines: Container[int], on_purpose: bool) -> Iterator[Finding]:
    lines = text.split("\n")
    examples = _code_lines(path, text) if path.lower().endswith((".md", ".mdx")) else set()
    opened = False
    for number, line in enumerate(lines, 1):
        if number not in new_lines or not _MARKER.match(line):
            continue
        closes_reported = opened and line.startswith(">")
        opened = line.startswith("<")
        if not closes_reported:
            # The next lines tell one conflict from another.
            quote = "\n".join(lines[number - 1 : number + 3 if opened else number]).rstrip()
            yield finding(
                "low" if on_purpose or number in examples else "high",
                "A merge conflict marker is left in the file",
                Place(path=path, line=number, quote=quote),
                "The merge was not finished, so the file holds both versions or a stray mark.",
                "Keep the right lines and delete the markers.",
            )


def _code_lines(path: str, text: str) -> set[int]:
    return {
        number
        for block in Outline(path, text).blocks
        if block.kind == "code"
        for number in range(block.line, block.line + block.text.count("\n") + 3)
    }
