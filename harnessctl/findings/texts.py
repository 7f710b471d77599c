"""The content that a finding's text is looked for in, and finding it there."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Protocol

from harnessctl.changes.delta import Delta
from harnessctl.changes.file_kinds import is_lock_file
from harnessctl.dossier.anchoring import Quotes, excerpt_of, is_prose
from harnessctl.dossier.model import Dossier
from harnessctl.dossier.quotations import Passage
from harnessctl.dossier.visible import Side, VisibleFiles
from harnessctl.findings.merging import plain
from harnessctl.records.base import fingerprint
from harnessctl.records.findings import Finding
from harnessctl.workspace.own_files import is_harness_data

ELISION = "\n...\n"


class Texts(Protocol):
    """A file keeps its present name on both sides."""

    @property
    def changed(self) -> Sequence[Delta]: ...

    @property
    def documents(self) -> Mapping[str, str]:
        """An epic's spec and plan, as the seats see them."""

    def raw(self, path: str, side: Side) -> str:
        """Unmasked, so only for hashing and for ruling a file out."""

    def shown(self, path: str, side: Side) -> list[str]:
        """Each form in which a seat may have seen it."""

    def mode(self, path: str) -> str | None: ...


class DossierTexts:
    def __init__(self, dossier: Dossier) -> None:
        self._dossier = dossier
        self._files = VisibleFiles(dossier)
        self.changed = [
            delta
            for delta in (dossier.change.deltas if dossier.change else ())
            if not (is_harness_data(delta.path) or is_lock_file(delta.path))
        ]
        self.documents = {
            document.path: document.text
            for document in dossier.documents
            if document.kind not in ("rules", "decision", "history", "evidence")
        }

    def raw(self, path: str, side: Side) -> str:
        if side == "head" and path in self.documents:
            return self.documents[path]
        return self._files.unmasked(path, side) or ""

    def shown(self, path: str, side: Side) -> list[str]:
        if side == "base":
            return [self._files.text(path, side) or ""]
        rendered = [self._dossier.masker.mask(self.documents[path], path)] if path in self.documents else []
        return [self._quotes.text(path) or "", *rendered]

    def mode(self, path: str) -> str | None:
        entry = self._dossier.change.tree.entries.get(path) if self._dossier.change else None
        return entry.mode if entry else None

    @cached_property
    def _quotes(self) -> Quotes:
        return Quotes(self._dossier)


def occurrences(finding: Finding, texts: Texts, path: str, side: Side) -> list[Finding]:
    """The finding at each place in the file that has its quote."""
    for text in texts.shown(path, side):
        passage = _passage(text, is_prose(path))
        places = []
        for span in passage.spans(tuple(finding.quote.split(ELISION))):
            excerpt, start = excerpt_of(passage.lines, span.line, span.end_line)
            place = {"path": path, "line": span.line, "excerpt": excerpt, "excerpt_line": start}
            places.append(place | {"surroundings": " ".join(line_hashes(excerpt.split("\n")))})
        if places:
            return [
                finding.model_copy(update=place | {"copies": text.count(finding.quote)}) for place in places
            ]
    return []


@lru_cache(maxsize=1024)
def _passage(text: str, prose: bool) -> Passage:
    """Each finding is looked for in many files, and each file is indexed once."""
    return Passage(text, prose=prose)


def likeness(then: Finding, now: Finding) -> float:
    """The share of the lines that were around the quote and still are."""
    neighbours = set(then.surroundings.split()) - set(line_hashes(then.quoted_lines))
    return len(neighbours.intersection(now.surroundings.split())) / len(neighbours) if neighbours else 1


def present_name(texts: Texts, path: str) -> str:
    return next((delta.path for delta in texts.changed if delta.old_path == path), path)


def relocated(finding: Finding, texts: Texts) -> Finding:
    """Where its quote is in its own file now. It has no line if the quote has gone."""
    found = occurrences(finding, texts, present_name(texts, finding.path), finding.side)
    return max(
        found, key=lambda now: likeness(finding, now), default=finding.model_copy(update={"line": None})
    )


def line_hashes(lines: Iterable[str]) -> list[str]:
    return [fingerprint(plain(line))[:8] for line in lines if line.strip()]
