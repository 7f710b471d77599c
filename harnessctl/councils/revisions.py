"""Which lines have changed since an earlier round, told from a short hash of each line."""

import base64
import zlib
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
        if since and place.path in since.lines and place.side == "head":
            return self._touches(place, self._changed_lines(place.path, since.lines[place.path]))
        if file := self._files.get(place.path):
            if place.side == "head":
                return self._touches(place, (number for number, _ in file.added))
            # Deleted text has no line in a snapshot, so it is new only if its file has changed.
            earlier = since and since.lines.get(place.path)
            edited = not earlier or bool(self._changed_lines(place.path, earlier))
            return edited and self._touches(place, (number for number, _ in file.removed))
        documents = (shown for shown in self._dossier.documents if shown.kind != "rules")
        return since is not None and any(shown.path == place.path for shown in documents)

    def was_reviewed(self, place: Finding, since: Snapshot) -> bool:
        return place.path in since.lines and not self.is_new_text(place, since)

    @staticmethod
    def _touches(place: Finding, lines: Iterable[int]) -> bool:
        return not set(place.lines).isdisjoint(lines)

    def _hashes(self, path: str) -> list[bytes]:
        lines = (self._quotes.text(path) or "").split("\n")
        sums = (zlib.crc32(line.rstrip().encode(errors="replace")) for line in lines)
        return [checksum.to_bytes(4)[:_HASH_BYTES] for checksum in sums]

    def _changed_lines(self, path: str, earlier: str) -> set[int]:
        if (path, earlier) not in self._changed:
            packed = base64.b64decode(earlier)
            old = [packed[start : start + _HASH_BYTES] for start in range(0, len(packed), _HASH_BYTES)]
            changed: set[int] = set()
            for kind, _, _, start, end in SequenceMatcher(None, old, self._hashes(path)).get_opcodes():
                if kind != "equal":
                    # A deletion leaves no line of its own, so its neighbours stand for it.
                    changed.update(range(start + 1, end + 1) if end > start else (start, start + 1))
            self._changed[path, earlier] = changed
        return self._changed[path, earlier]
