"""Noting what fixed a finding, and reopening the finding when that is undone."""

from collections import Counter
from collections.abc import Callable

from harnessctl.councils.memory import Memory
from harnessctl.councils.waiving import line_hashes
from harnessctl.dossier.anchoring import EXCERPT_WIDTH, Quotes
from harnessctl.dossier.model import Dossier
from harnessctl.dossier.visible import clipped
from harnessctl.records.findings import Finding, Fix

_REOPENED = {"status": "open", "examined": False, "fix": None}


class Fixes:
    def __init__(self, dossier: Dossier, quotes: Quotes) -> None:
        self._change = dossier.change
        self._quotes = quotes
        self._counts: dict[str, Counter[str]] = {}

    def at(self, path: str, proof: Finding | None) -> Fix:
        """With no `proof`, the fix is the file itself or its mode."""
        fix = Fix(path=path, mode=self._mode(path))
        if proof:
            counts = self._line_counts(path)
            fix.side, fix.lines = proof.side, {line: counts[line] for line in line_hashes(proof.quoted_lines)}
        return fix

    def reopened(self, memory: Memory, relocated: Callable[[Finding], Finding | None]) -> list[Finding]:
        """Findings whose text is there and whose fix has gone. They are to be examined afresh."""
        undone = (
            old
            for old in memory.fixed_earlier()
            if not old.line or memory.was_raised_on_this(old.id) or (old.fix and self._has_gone(old.fix))
        )
        return [now.model_copy(update=_REOPENED) for now in map(relocated, undone) if now and now.line]

    def _has_gone(self, fix: Fix) -> bool:
        """Whole lines are counted, so neither a twin elsewhere nor a commented-out copy passes for it."""
        now = self._line_counts(fix.path)
        return self._mode(fix.path) != fix.mode or any(
            now[line] > then if fix.side == "base" else now[line] < then for line, then in fix.lines.items()
        )

    def _line_counts(self, path: str) -> Counter[str]:
        if path not in self._counts:
            # Cut as in an excerpt, which is where a proof's lines come from.
            lines = (clipped(line, EXCERPT_WIDTH) for line in (self._quotes.text(path) or "").split("\n"))
            self._counts[path] = Counter(line_hashes(lines))
        return self._counts[path]

    def _mode(self, path: str) -> str | None:
        entry = self._change.tree.entries.get(path) if self._change else None
        return entry.mode if entry else None
