"""The lines around a finding that a check or a command has placed by its line number."""

from harnessctl.dossier.anchoring import Quotes
from harnessctl.dossier.visible import clipped
from harnessctl.records.findings import Finding

WIDTH = 300
_MARGIN = 3


class Excerpts:
    def __init__(self, quotes: Quotes) -> None:
        self._quotes = quotes
        self._lines: dict[str, list[str]] = {}

    def lines(self, path: str) -> list[str]:
        """Masked, and none for a file that reviewers may not see."""
        if path not in self._lines:
            text = self._quotes.text(path)
            self._lines[path] = text.removesuffix("\n").split("\n") if text else []
        return self._lines[path]

    def around(self, finding: Finding, line: int) -> Finding:
        start = max(1, line - _MARGIN)
        rows = self.lines(finding.path)[start - 1 : line + _MARGIN]
        excerpt = "\n".join(clipped(row, WIDTH) for row in rows)
        return finding.model_copy(update={"excerpt": excerpt, "excerpt_line": start})
