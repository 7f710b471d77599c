"""Noting what fixed a finding, and telling later whether that has been undone."""

from collections import Counter

from harnessctl.councils.waiving import line_hashes
from harnessctl.dossier.anchoring import EXCERPT_WIDTH
from harnessctl.dossier.visible import clipped
from harnessctl.records.findings import Finding, Fix
from harnessctl.reviewers.hearing import Hearing


def fix_at(path: str, proof: Finding | None, hearing: Hearing) -> Fix:
    """With no `proof`, the fix is the file itself or its mode."""
    fix = Fix(path=path, mode=_mode(path, hearing))
    if proof:
        counts = _line_counts(path, hearing)
        fix.side, fix.lines = proof.side, {line: counts[line] for line in line_hashes(proof.quoted_lines)}
    return fix


def is_undone(fix: Fix, hearing: Hearing) -> bool:
    """Whole lines are counted, so neither a twin elsewhere nor a commented-out copy passes for the fix."""
    now = _line_counts(fix.path, hearing)
    return _mode(fix.path, hearing) != fix.mode or any(
        now[line] > then if fix.side == "base" else now[line] < then for line, then in fix.lines.items()
    )


def _line_counts(path: str, hearing: Hearing) -> Counter[str]:
    # Cut as in an excerpt, which is where a proof's lines come from.
    lines = (hearing.quotes.text(path) or "").split("\n")
    return Counter(line_hashes(clipped(line, EXCERPT_WIDTH) for line in lines))


def _mode(path: str, hearing: Hearing) -> str | None:
    change = hearing.dossier.change
    entry = change.tree.entries.get(path) if change else None
    return entry.mode if entry else None
