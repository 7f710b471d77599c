"""The content that a finding's text is looked for in, and finding it there."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Protocol

from harnessctl.changes.delta import Delta
from harnessctl.changes.file_kinds import is_lock_file
from harnessctl.documents.rules import is_guidance
from harnessctl.dossier.anchoring import EXCERPT_WIDTH, Quotes, excerpt_of, is_prose
from harnessctl.dossier.model import Dossier
from harnessctl.dossier.quotations import Passage
from harnessctl.dossier.visible import Side, VisibleFiles, clipped
from harnessctl.findings.merging import plain
from harnessctl.records.base import fingerprint
from harnessctl.records.findings import Finding
from harnessctl.workspace.own_files import is_harness_data

ELISION = "\n...\n"
_MOST_HOLDERS = 5
_WORD = re.compile(r"[A-Za-z0-9]+")
# What touches a placeholder may be part of a longer word in the unmasked text.
_AT_A_MASK = re.compile(r"\b\w+(?=\[MASKED)|\[MASKED[^\]]*\]\w*")


class Texts(Protocol):
    """A file keeps its present name on both sides."""

    @property
    def changed(self) -> Sequence[Delta]: ...

    @property
    def versions(self) -> Sequence[str]:
        """A hash of each file that the change itself writes or deletes, with its name. Lock files count."""

    @property
    def renamed(self) -> Mapping[str | None, str]:
        """Present names, by the old ones."""

    @property
    def documents(self) -> Mapping[str, str]:
        """An epic's spec and plan, as the seats see them."""

    def raw(self, path: str, side: Side) -> str:
        """Unmasked, so only for hashing and for ruling a file out."""

    def shown(self, path: str, side: Side) -> list[str]:
        """Each form in which a seat may have seen it."""

    def mode(self, path: str) -> str | None: ...

    def holding(self, line: str) -> list[str]:
        """A few files of the whole tree that have this text."""

    def is_merged(self, path: str) -> bool:
        """An epic's change also holds what has landed since it began."""

    def is_guidance(self, path: str) -> bool:
        """A rule file or a decision record, by its name or because the seats are given it as one."""


class DossierTexts:
    def __init__(self, dossier: Dossier) -> None:
        self._dossier = dossier
        self._files = VisibleFiles(dossier)
        self._unmasked = lru_cache(maxsize=16)(self._files.unmasked)
        deltas = dossier.change.deltas if dossier.change else ()
        self.changed = [one for one in deltas if not (is_harness_data(one.path) or is_lock_file(one.path))]
        own = (one for one in deltas if not (is_harness_data(one.path) or self.is_merged(one.path)))
        self.versions = [
            f"version {fingerprint(one.path, one.new.blob)[:16]}"
            if one.new
            else f"deleted {fingerprint(one.path)[:16]}"
            for one in own
        ]
        self.renamed = {delta.old_path: delta.path for delta in reversed(self.changed)}
        self.documents = {
            document.path: document.text
            for document in dossier.documents
            if document.kind not in ("rules", "decision", "history", "evidence")
        }

    def raw(self, path: str, side: Side) -> str:
        if side == "head" and path in self.documents:
            return self.documents[path]
        return self._unmasked(path, side) or ""

    def shown(self, path: str, side: Side) -> list[str]:
        if side == "base":
            return [self._files.text(path, side) or ""]
        rendered = [self._dossier.masker.mask(self.documents[path], path)] if path in self.documents else []
        return [self._quotes.text(path) or "", *rendered]

    def mode(self, path: str) -> str | None:
        entry = self._dossier.change.tree.entries.get(path) if self._dossier.change else None
        return entry.mode if entry else None

    def holding(self, line: str) -> list[str]:
        change = self._dossier.change
        return [match.path for match in change.tree.search([line], limit=_MOST_HOLDERS)] if change else []

    def is_merged(self, path: str) -> bool:
        return self._dossier.change is not None and self._dossier.change.is_merged(path)

    def is_guidance(self, path: str) -> bool:
        given = [each for each in self._dossier.documents if each.kind in ("rules", "decision")]
        # A rule file may be a link to it.
        return is_guidance(path) or any(
            each.path == path or each.text == self.raw(path, "base") for each in given
        )

    @cached_property
    def _quotes(self) -> Quotes:
        return Quotes(self._dossier)


class WordIndex:
    """Which changed files have each word, so that a quote is not looked for in every one."""

    def __init__(self, texts: Texts) -> None:
        self._texts = texts
        self._paths: dict[Side, dict[str, list[str]]] = {}

    def may_hold(self, quote: str, side: Side) -> list[str]:
        if not (words := _WORD.findall(_AT_A_MASK.sub(" ", quote))):
            return [delta.path for delta in self._texts.changed]
        if side not in self._paths:
            self._paths[side] = defaultdict(list)
            for delta in self._texts.changed:
                for word in set(_WORD.findall(self._texts.raw(delta.path, side))):
                    self._paths[side][word].append(delta.path)
        return min((self._paths[side][word] for word in words), key=len)


def occurrences(finding: Finding, texts: Texts, path: str, side: Side) -> list[Finding]:
    """The finding at each place in the file that has its quote."""
    for text in texts.shown(path, side):
        if places := _places(finding.quote, path, text):
            return [finding.model_copy(update=place) for place in places]
    return []


@lru_cache(maxsize=4096)
def _places(quote: str, path: str, text: str) -> list[Mapping[str, object]]:
    """A blocker is looked for before a round, after it, and again to be recorded."""
    passage, copies = _passage(text, is_prose(path)), text.count(quote)
    places: list[Mapping[str, object]] = []
    for span in passage.spans(tuple(quote.split(ELISION))):
        excerpt, start = excerpt_of(passage.lines, span.line, span.end_line)
        place = {"path": path, "line": span.line, "excerpt": excerpt, "excerpt_line": start}
        places.append(place | {"surroundings": " ".join(line_hashes(excerpt.split("\n"))), "copies": copies})
    return places


@lru_cache(maxsize=1024)
def _passage(text: str, prose: bool) -> Passage:
    """Many findings are looked for in one file, which is indexed once."""
    return Passage(text, prose=prose)


@lru_cache(maxsize=16)
def line_counts(text: str) -> Counter[str]:
    """By hash. Lines are cut as in an excerpt, which is where a proof's lines come from."""
    return Counter(line_hashes(clipped(line, EXCERPT_WIDTH) for line in text.split("\n")))


def likeness(then: Finding, now: Finding) -> float:
    """The share of the lines that were around the quote and still are."""
    neighbours = set(then.surroundings.split()) - set(line_hashes(then.quoted_lines))
    return len(neighbours.intersection(now.surroundings.split())) / len(neighbours) if neighbours else 1


def present_name(texts: Texts, path: str) -> str:
    return texts.renamed.get(path, path)


def relocated(finding: Finding, texts: Texts) -> Finding:
    """Where its quote is in its own file now. It has no line if the quote has gone."""
    found = occurrences(finding, texts, present_name(texts, finding.path), finding.side)
    return max(
        found, key=lambda now: likeness(finding, now), default=finding.model_copy(update={"line": None})
    )


def line_hashes(lines: Iterable[str]) -> list[str]:
    return [_line_hash(line) for line in lines if line.strip()]


@lru_cache(maxsize=8192)
def _line_hash(line: str) -> str:
    return fingerprint(plain(line))[:8]
