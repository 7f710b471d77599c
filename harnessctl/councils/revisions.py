"""Which lines have changed since an earlier round, told from a short hash of each line."""

import base64
import zlib
from collections import Counter
from collections.abc import Iterable
from difflib import SequenceMatcher

from harnessctl.dossier.anchoring import Quotes
from harnessctl.dossier.model import Dossier
from harnessctl.records.findings import Finding
from harnessctl.records.history import Snapshot
from harnessctl.records.votes import Vote

_HASH_BYTES = 2


class Revisions:
    def __init__(self, dossier: Dossier, quotes: Quotes) -> None:
        self._dossier = dossier
        self._quotes = quotes
        self._files = {file.path: file for file in dossier.change.readable} if dossier.change else {}
        self._changed: dict[tuple[str, str], set[int]] = {}

    def snapshot(self, votes: Iterable[Vote]) -> Snapshot:
        paths = [*self._files, *(shown.path for shown in self._dossier.documents if shown.kind != "rules")]
        return Snapshot(
            lines={path: base64.b64encode(b"".join(self._hashes(path))).decode() for path in paths},
            reviewed_by={vote.role: vote.model for vote in votes if vote.answered and vote.model},
            base=self._dossier.change.base if self._dossier.change else None,
        )

    def is_new_text(self, place: Finding, since: Snapshot | None) -> bool:
        """Whether the quoted text is known to have changed."""
        earlier, file = since.lines if since else {}, self._files.get(place.path)
        if place.side == "base":
            return bool(file) and self._is_newly_deleted(place, earlier.get(place.path))
        if place.path in earlier:
            return self._touches(place, self._changed_lines(place.path, earlier[place.path]))
        if file:
            added = {number for number, _ in file.added}
            # A file that has since gone may be this one under its old name.
            for path in earlier.keys() - self._files.keys():
                if self._quotes.text(path) is None:
                    added &= self._changed_lines(place.path, earlier[path])
            return self._touches(place, added)
        documents = (shown for shown in self._dossier.documents if shown.kind != "rules")
        return since is not None and any(shown.path == place.path for shown in documents)

    def was_reviewed(self, place: Finding, since: Snapshot) -> bool:
        return place.path in since.lines and not self.is_new_text(place, since)

    @staticmethod
    def _touches(place: Finding, lines: Iterable[int]) -> bool:
        return not set(place.lines).isdisjoint(lines)

    def _is_newly_deleted(self, place: Finding, earlier: str | None) -> bool:
        deleted = [_hash(text) for number, text in self._files[place.path].removed if number in place.lines]
        if earlier is None:
            return bool(deleted)
        gone = Counter(_unpacked(earlier)) - Counter(self._hashes(place.path))
        return any(line in gone for line in deleted)

    def _hashes(self, path: str) -> list[bytes]:
        return list(map(_hash, (self._quotes.text(path) or "").split("\n")))

    def _changed_lines(self, path: str, earlier: str) -> set[int]:
        if (path, earlier) not in self._changed:
            old = _unpacked(earlier)
            changed: set[int] = set()
            for kind, _, _, start, end in SequenceMatcher(None, old, self._hashes(path)).get_opcodes():
                if kind != "equal":
                    # A deletion leaves no line of its own, so its neighbours stand for it.
                    changed.update(range(start + 1, end + 1) if end > start else (start, start + 1))
            self._changed[path, earlier] = changed
        return self._changed[path, earlier]


def _hash(line: str) -> bytes:
    return zlib.crc32(line.rstrip().encode(errors="replace")).to_bytes(4)[:_HASH_BYTES]


def _unpacked(hashes: str) -> list[bytes]:
    packed = base64.b64decode(hashes)
    return [packed[start : start + _HASH_BYTES] for start in range(0, len(packed), _HASH_BYTES)]
