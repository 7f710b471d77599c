"""Turning a finding's replacement into an edit that a forge can apply with one click."""

import re

from harnessctl.changes.change import Change, ChangedFile
from harnessctl.findings.merging import plain
from harnessctl.forges.interface import Suggestion
from harnessctl.records.findings import Finding
from harnessctl.records.text import inert
from harnessctl.reviewers.checks.syntax import parses

_MOST_LINES = 20
_LONGEST = 4000
# A fence would close the suggestion's own, and GitLab obeys a line such as `/merge`.
_NOT_TEXT = re.compile(r"^\s*(?:```|~~~)|^/[a-z_]+(?:\s|$)", re.MULTILINE)


def suggestion_for(finding: Finding, file: ChangedFile, change: Change) -> Suggestion | None:
    lines, new = finding.lines, finding.replacement.replace("\r\n", "\n").strip("\n")
    if not (lines and _is_fit_to_offer(new)) or len(lines) > _MOST_LINES:
        return None
    # GitHub refuses the whole review for a range that leaves its hunk.
    if not any(first <= lines[0] and lines[-1] <= last for first, last in file.hunks):
        return None
    text = (change.tree.read(file.path) or b"").decode("utf-8-sig", errors="replace")
    rows = text.replace("\r\n", "\n").split("\n")
    old = "\n".join(rows[lines[0] - 1 : lines[-1]])
    # A forge replaces whole lines, so the rest of a line that is quoted in part would be lost.
    if plain(old) != plain(finding.quote) or "\ufffd" in old:
        return None
    if (indent := old.removesuffix(old.lstrip())) and not new[0].isspace():
        # Models strip the indentation, and whether from later lines too cannot be told.
        if "\n" in new:
            return None
        new = indent + new
    is_sound = parses(file.path, "\n".join([*rows[: lines[0] - 1], new, *rows[lines[-1] :]]))
    if is_sound is None:
        is_sound = _open_brackets(new) == _open_brackets(old)
    return Suggestion(lines[0], lines[-1], new) if is_sound and new != old else None


def _is_fit_to_offer(text: str) -> bool:
    is_short = len(text) <= _LONGEST and text.count("\n") < _MOST_LINES
    # A reader must see all that one click would commit.
    is_visible = all(inert(f" x{row}") == f" x{row}" for row in text.split("\n"))
    return (
        bool(text.strip()) and is_short and is_visible and not ("[MASKED:" in text or _NOT_TEXT.search(text))
    )


def _open_brackets(text: str) -> list[int]:
    """All that can be checked in a language that has no parser here."""
    return [text.count(opening) - text.count(closing) for opening, closing in ("()", "[]", "{}")]
