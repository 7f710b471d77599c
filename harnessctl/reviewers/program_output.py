"""From a command seat's output to its vote, with findings placed in the files and limited to the change."""

import json
import os
from functools import cached_property
from pathlib import Path

from harnessctl.dossier.anchoring import EXCERPT_WIDTH
from harnessctl.dossier.visible import clipped
from harnessctl.records.councils import INCOMPLETE, STANCES, Stance
from harnessctl.records.findings import Finding, Severity, rank, worst
from harnessctl.records.text import one_line
from harnessctl.records.votes import Vote
from harnessctl.reviewers.excerpts import Excerpts
from harnessctl.reviewers.hearing import Hearing
from harnessctl.reviewers.sarif import Reported, read_sarif
from harnessctl.reviewers.vote_files import read_vote

MAX_FINDINGS = 1000
_EXPLANATION_WIDTH = 2000
# The least severity that accounts for a stated verdict.
_GROUNDS: dict[Stance, Severity] = {
    Stance.PASS: "none",
    Stance.CONDITIONS: "medium",
    Stance.REVISE: "medium",
    Stance.BLOCK: "high",
}


def vote_from(output: bytes, code: int, role: str, folder: Path, hearing: Hearing) -> Vote:
    """`folder` is where the program ran. Output that is no answer is a ValueError."""
    try:
        document = json.loads(output)
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"its output is not JSON: {error}" if output.strip() else "it printed nothing"
        ) from error
    if isinstance(document, dict) and "runs" in document and "verdict" not in map(str.lower, document):
        vote, reported = Vote(role=role), read_sarif(document)
    else:
        vote, reported = _stated(output, role, hearing)
    # Linters exit 1 when they find something, and so does a script that dies.
    if code and not reported and STANCES.get(vote.verdict, Stance.PASS) is Stance.PASS:
        raise ValueError("it reported nothing that accounts for that")
    places = _Places(folder, hearing)
    found = [finding for finding in map(places.in_change, reported) if finding]
    found.sort(key=lambda finding: (-rank(finding.severity), finding.path, finding.line or 0))
    vote.findings = [_finished(finding, role, hearing) for finding in found[:MAX_FINDINGS]]
    remarks = [vote.summary]
    if elsewhere := len(reported) - len(found):
        remarks.append(f"Left out {elsewhere:,} outside what is reviewed.")
    if len(found) > MAX_FINDINGS:
        remarks.append(f"Listed the worst {MAX_FINDINGS:,} of {len(found):,}.")
    vote.summary = " ".join(filter(None, remarks))
    return vote


def _stated(output: bytes, role: str, hearing: Hearing) -> tuple[Vote, list[Reported]]:
    """Keeps a verdict or severity only if the findings do not explain it, so that waivers work."""
    given = read_vote(output, hearing.dossier.council, name=role, source="its output")
    if given.problem:
        raise ValueError(given.problem.cause)
    findings = [finding for finding in given.findings if finding.stands]
    shown = rank(worst(finding.severity for finding in findings))
    stance = STANCES[given.verdict]
    is_explained = shown >= rank(_GROUNDS[stance]) and not (stance is Stance.CONDITIONS and given.conditions)
    mask = hearing.dossier.masker.mask
    vote = Vote(
        role=role,
        verdict=INCOMPLETE if is_explained else given.verdict,
        severity="none" if shown >= rank(given.severity) else given.severity,
        summary=mask(given.summary) or ("" if is_explained else f"It voted {given.verdict}."),
        conditions=list(map(mask, given.conditions)),
    )
    return vote, [Reported(finding, max(finding.lines, default=None)) for finding in findings]


def _finished(finding: Finding, role: str, hearing: Hearing) -> Finding:
    """Built afresh, since a program has no say in ids, status or waivers."""
    mask = hearing.dossier.masker.mask
    title = mask(finding.title)
    return Finding(
        severity=finding.severity,
        title=one_line(f"{finding.check}: {title}" if finding.check else title),
        explanation=clipped(mask(finding.explanation), _EXPLANATION_WIDTH),
        recommendation=clipped(mask(finding.recommendation), _EXPLANATION_WIDTH),
        check=f"{role}/{one_line(finding.check)}" if finding.check else role,
        **finding.model_dump(include={"path", "line", "quote", "excerpt", "excerpt_line"}),
    )


class _Places:
    def __init__(self, folder: Path, hearing: Hearing) -> None:
        self._folder = folder
        self._hearing = hearing
        self._excerpts = Excerpts(hearing.quotes)

    @cached_property
    def _reviewed(self) -> dict[str, set[int] | None]:
        """The changed lines of each changed file. With no change, the whole of each document."""
        dossier = self._hearing.dossier
        if dossier.change:
            return {file.path: {number for number, _ in file.added} for file in dossier.change.files}
        return {document.path: None for document in dossier.documents if document.kind != "rules"}

    def in_change(self, reported: Reported) -> Finding | None:
        """None only if it is certainly about something else: what cannot be placed still counts."""
        finding = reported.finding
        if not finding.path:
            return _placed(finding, "")
        path = self._relative(finding.path)
        if path not in self._reviewed:
            is_there = not path.startswith("../") and os.path.isfile(self._folder / path)  # noqa: PTH113
            if is_there:
                return None
            where = f"Reported at {finding.location}, which is not a file of this repository."
            return _placed(finding, "", explanation=f"{finding.explanation} {where}".strip())
        first, last = finding.line, reported.end_line
        if first is None and finding.quote:
            anchor = self._hearing.quotes.find(path, finding.quote)
            if anchor and (anchor.path, anchor.side) == (path, "head"):
                first, last = anchor.line, anchor.end_line
        if first is None:
            return _placed(finding, path)
        return self._on_lines(finding, path, first, last or first)

    def _on_lines(self, finding: Finding, path: str, first: int, last: int) -> Finding | None:
        lines, changed = self._excerpts.lines(path), self._reviewed[path]
        if not lines:
            return _placed(finding, path)
        first = min(max(first, 1), len(lines))
        if changed is not None and changed.isdisjoint(range(first, min(max(first, last), len(lines)) + 1)):
            return None
        quote = lines[first - 1].strip()[:EXCERPT_WIDTH]
        return self._excerpts.around(_placed(finding, path, line=first, quote=quote), first)

    def _relative(self, given: str) -> str:
        # Only the folders are resolved: a changed link is reviewed under its own name.
        named = self._folder / given.replace("\0", "")
        return os.path.relpath(Path(os.path.realpath(named.parent), named.name), self._folder)


def _placed(finding: Finding, path: str, **place: object) -> Finding:
    nowhere = {"path": path, "line": None, "quote": "", "excerpt": "", "excerpt_line": None}
    return finding.model_copy(update=nowhere | place)
