"""Code outside the patches that a reviewer needs, cut to a budget."""

from collections import defaultdict
from collections.abc import Sequence

from harnessctl.dossier.fencing import fence
from harnessctl.dossier.references import Patch, References
from harnessctl.dossier.source_code import MAX_LINE, family
from harnessctl.dossier.visible import VisibleFiles, clipped
from harnessctl.records.usage import estimate_tokens

_BLOCK_TOKENS = 50
# A search for each of more parts would take time that grows with both the change and the tree.
_SEARCHED_PARTS = 4


class CodeContext:
    def __init__(self, files: VisibleFiles, parts: int) -> None:
        self._files = files
        self._search = parts <= _SEARCHED_PARTS

    def blocks(self, patches: Sequence[Patch], budget: int) -> list[str]:
        """The most useful snippets that fit the budget, a block for each file."""
        by_family = defaultdict(list)
        for file, patch in patches:
            if suffixes := family(file.path):
                by_family[suffixes].append((file, patch))
        snippets = {
            snippet
            for group in by_family.values()
            for snippet in References(self._files, group, search=self._search).snippets()
        }
        chosen: dict[str, set[int]] = defaultdict(set)
        labels: dict[str, set[str]] = defaultdict(set)
        for snippet in sorted(snippets):
            if budget < 2 * _BLOCK_TOKENS:
                break
            fresh = set(snippet.lines) - chosen[snippet.path]
            cost = estimate_tokens(self._excerpt(snippet.path, fresh) + snippet.label + snippet.path)
            if fresh and cost + _BLOCK_TOKENS <= budget:
                budget -= cost + _BLOCK_TOKENS
                chosen[snippet.path] |= fresh
                labels[snippet.path].add(snippet.label)
        return [
            fence("context", self._excerpt(path, chosen[path]), path=path, about=", ".join(sorted(about)))
            for path, about in sorted(labels.items())
        ]

    def _excerpt(self, path: str, indexes: set[int]) -> str:
        """The masked lines, with `...` wherever some are left out."""
        lines = self._files.lines(path)
        rows = []
        for index in sorted(indexes):
            rows.append(clipped(lines[index], MAX_LINE))
            if index + 1 not in indexes and any(lines[index + 1 : index + 4]):
                rows.append("...")
        return "\n".join(rows)
