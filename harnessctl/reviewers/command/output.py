"""From a command seat's output to its vote, with the findings that are new, placed in the files."""

import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path

from harnessctl.changes.change import Change
from harnessctl.dossier.anchoring import EXCERPT_WIDTH
from harnessctl.dossier.visible import clipped
from harnessctl.records.councils import INCOMPLETE, STANCES, Stance
from harnessctl.records.findings import Finding, Severity, rank, worst
from harnessctl.records.text import one_line
from harnessctl.records.votes import Vote
from harnessctl.reviewers.command.complaints import Side, message_hash, new_complaints, relative_to
from harnessctl.reviewers.command.sarif import Reported, read_sarif
from harnessctl.reviewers.context import ReviewContext
from harnessctl.reviewers.excerpts import Excerpts
from harnessctl.reviewers.vote_files import read_vote
from harnessctl.workspace.files import has_file
from harnessctl.workspace.names import is_inside

MAX_FINDINGS = 1000
_EXPLANATION_WIDTH = 2000
# The least severity that accounts for a stated verdict.
_GROUNDS: dict[Stance, Severity] = {
    Stance.PASS: "none",
    Stance.CONDITIONS: "medium",
    Stance.REVISE: "medium",
    Stance.BLOCK: "high",
}


def read_output(
    output: bytes, code: int, role: str, folder: Path, context: ReviewContext
) -> tuple[Vote, list[Reported]]:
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
        vote, reported = _stated(output, role, context)
    # Linters exit 1 when they find something, and so does a script that dies.
    if code and not reported and STANCES.get(vote.verdict, Stance.PASS) is Stance.PASS:
        raise ValueError("it reported nothing that accounts for that")
    return vote, [relative_to(folder, each) for each in reported]


def with_findings(
    vote: Vote,
    reported: list[Reported],
    folder: Path,
    at_base: Callable[[], list[Reported]],
    context: ReviewContext,
) -> Vote:
    """`at_base` runs the program on the base. A ValueError, its or ours, means that there is no answer."""
    dossier, role = context.dossier, vote.role
    change, head = dossier.change, Side(dossier.tree) if dossier.tree else None

    def files_at(path: str) -> list[str]:
        # A spec need not be tracked.
        is_there = not change and has_file(dossier.workspace.files, path)
        return [path] if is_there else head.files_at(path) if head else []

    if change and head:
        tracked = [each for each in reported if not _is_untracked(each.finding.path, folder, change)]
        kept = _new(tracked, change, head, at_base)
    else:
        shown = {document.path for document in dossier.documents if document.kind != "rules"}
        kept = [
            each for each in reported if not (at := files_at(each.finding.path)) or shown.intersection(at)
        ]
    if unread := next((each.finding for each in kept if each.is_unread), None):
        raise ValueError(f"could not read {unread.path}: {unread.title}")
    excerpts = Excerpts(context.quotes)
    found = [_in_place(each.finding, files_at(each.finding.path), excerpts, context) for each in kept]
    found.sort(key=lambda finding: (-rank(finding.severity), finding.path, finding.line or 0))
    vote.findings = [_finished(finding, role, context) for finding in found[:MAX_FINDINGS]]
    remarks = [vote.summary]
    if left_out := len(reported) - len(found):
        why = "on text that the change leaves alone" if change else "outside what is reviewed"
        remarks.append(f"Left out {left_out:,} {why}.")
    if len(found) > MAX_FINDINGS:
        remarks.append(f"Listed the worst {MAX_FINDINGS:,} of {len(found):,}.")
    vote.summary = " ".join(filter(None, remarks))
    return vote


def _is_untracked(path: str, folder: Path, change: Change) -> bool:
    """An ignored file, or one in a submodule."""
    return is_inside(path) and not change.tree.blob_id(path) and os.path.isfile(folder / path)  # noqa: PTH113


def _new(
    reported: list[Reported], change: Change, head: Side, at_base: Callable[[], list[Reported]]
) -> list[Reported]:
    base = Side(change.base_tree, {file.old_path: file.path for file in change.files if file.old_path})

    def may_be_old(each: Reported) -> bool:
        return bool(each.finding.path) and any(map(base.may_hold, head.subjects(each)))

    if not any(map(may_be_old, reported)):
        return reported
    try:
        before = at_base()
    except ValueError:
        # The base's answer is needed only if the vote turns on it.
        new = [each for each in reported if not may_be_old(each)]
        if any(map(_blocks, reported)) and not any(map(_blocks, new)):
            raise
        return new
    added = {(file.path, number) for file in change.files for number, _ in file.added}
    # Of two copies of a line, the one that was there before is the one to forgive.
    in_order = sorted(reported, key=lambda each: (each.finding.path, each.finding.line) in added)
    return new_complaints(in_order, head, before, base)


def _blocks(reported: Reported) -> bool:
    return rank(reported.finding.severity) >= rank("high")


def _stated(output: bytes, role: str, context: ReviewContext) -> tuple[Vote, list[Reported]]:
    """Keeps a verdict or severity only if the findings do not explain it, so that waivers work."""
    given = read_vote(output, context.dossier.council, name=role, source="its output")
    if given.problem:
        raise ValueError(given.problem.cause)
    findings = [finding for finding in given.findings if finding.stands]
    shown = rank(worst(finding.severity for finding in findings))
    stance = STANCES[given.verdict]
    is_explained = shown >= rank(_GROUNDS[stance]) and not (stance is Stance.CONDITIONS and given.conditions)
    mask = context.dossier.masker.mask
    vote = Vote(
        role=role,
        verdict=INCOMPLETE if is_explained else given.verdict,
        severity="none" if shown >= rank(given.severity) else given.severity,
        summary=mask(given.summary) or ("" if is_explained else f"It voted {given.verdict}."),
        conditions=list(map(mask, given.conditions)),
    )
    return vote, list(map(Reported, findings))


def _finished(finding: Finding, role: str, context: ReviewContext) -> Finding:
    """Built afresh, since a program has no say in ids, status or waivers."""
    mask = context.dossier.masker.mask
    title, explanation = mask(finding.title), mask(finding.explanation)
    return Finding(
        severity=finding.severity,
        title=one_line(f"{finding.check}: {title}" if finding.check else title),
        explanation=clipped(explanation, _EXPLANATION_WIDTH),
        recommendation=clipped(mask(finding.recommendation), _EXPLANATION_WIDTH),
        check=f"{role}/{one_line(finding.check)}" if finding.check else role,
        # One line can draw many complaints. With no line, only the details tell them apart.
        surroundings=message_hash(title if finding.line else f"{title} {explanation}"),
        **finding.model_dump(include={"path", "line", "quote", "excerpt", "excerpt_line", "copies"}),
    )


def _in_place(finding: Finding, files: Sequence[str], excerpts: Excerpts, context: ReviewContext) -> Finding:
    """`files` are those that its path may mean."""
    if len(files) != 1:
        where = f"Reported at {finding.location}, which is no one file of this repository." * bool(
            finding.path
        )
        return _placed(finding, "", explanation=f"{finding.explanation} {where}".strip())
    path, line = files[0], finding.line
    if line and path.endswith(".ipynb"):
        return _placed(finding, path, explanation=f"{finding.explanation} At line {line} of a cell.".strip())
    if line is None and finding.quote:
        anchor = context.quotes.find(path, finding.quote)
        line = anchor.line if anchor and (anchor.path, anchor.side) == (path, "head") else None
    if line is None or not (lines := excerpts.lines(path)):
        return _placed(finding, path)
    line = min(max(line, 1), len(lines))
    quote = lines[line - 1].strip()[:EXCERPT_WIDTH]
    return excerpts.around(_placed(finding, path, line=line, quote=quote), line)


def _placed(finding: Finding, path: str, **place: object) -> Finding:
    nowhere = {"path": path, "line": None, "quote": "", "excerpt": "", "excerpt_line": None, "copies": 0}
    return finding.model_copy(update=nowhere | place)
