"""The lines around a finding that a check or a command has placed by its line number."""

from harnessctl.dossier.anchoring import Quotes, excerpt_of
from harnessctl.records.findings import Finding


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
        excerpt, start = excerpt_of(self.lines(finding.path), line, line)
        copies = (self._quotes.text(finding.path) or "").count(finding.quote) if finding.quote else 0
        return finding.model_copy(update={"excerpt": excerpt, "excerpt_line": start, "copies": copies})
