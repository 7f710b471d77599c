"""Which lines have changed since an earlier round, told from a short hash of each line."""

import base64
import zlib
from collections import Counter
from collections.abc import Iterable
from difflib import SequenceMatcher

from harnessctl.changes.content_kinds import text_of
from harnessctl.dossier.anchoring import Quotes
from harnessctl.dossier.model import Dossier
from harnessctl.ledger.entries import Snapshot
from harnessctl.records.findings import Finding
from harnessctl.records.votes import Vote
from harnessctl.workspace.git.repository import EXECUTABLE

_HASH_BYTES = 2


class Revisions:
    def __init__(self, dossier: Dossier, quotes: Quotes) -> None:
        self._dossier = dossier
        self._quotes = quotes
        files = dossier.change.files if dossier.change else ()
        self._files = {file.path: file for file in files if not (file.excluded or file.unread)}
        self._changed: dict[tuple[str, str], set[int]] = {}

    def snapshot(self, content: str, votes: Iterable[Vote]) -> Snapshot:
        paths = [*self._files, *(shown.path for shown in self._dossier.documents if shown.kind != "rules")]
        return Snapshot(
            topic=content,
            lines={path: _packed(self._hashes(path)) for path in paths},
            reviewed_by={vote.role: vote.model for vote in votes if vote.answered and vote.model},
            base=self._dossier.change.base if self._dossier.change else None,
            executable=list(filter(self._is_executable, self._files)),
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
        if since is None or any(shown.path == place.path for shown in documents):
            return since is not None
        before = self._at_base(place.path, since)
        return before is not None and self._touches(place, self._changed_lines(place.path, before))

    def has_shrunk(self, since: Snapshot | None) -> bool:
        """Whether a file of code has only lost lines. Those that came and went are in no diff."""
        earlier = since.lines if since else {}
        code = earlier.keys() - {shown.path for shown in self._dossier.documents}
        return any(Counter(self._hashes(path)) < Counter(_unpacked(earlier[path])) for path in code)

    def has_new_mode(self, path: str, since: Snapshot | None) -> bool:
        if not since or since.executable is None or path not in self._files:
            return False
        old = self._files[path].old
        was = path in since.executable if path in since.lines else old and old.mode == EXECUTABLE
        return was is not None and was != self._is_executable(path)

    def has_new_name(self, path: str, since: Snapshot | None) -> bool:
        is_named_by_change = path in self._files and self._files[path].kind in ("added", "renamed")
        return is_named_by_change and since is not None and path not in since.lines

    def is_empty(self, path: str) -> bool:
        return not self._quotes.text(path)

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

    def _is_executable(self, path: str) -> bool:
        entry = self._files[path].new
        return entry is not None and entry.mode == EXECUTABLE

    def _at_base(self, path: str, since: Snapshot) -> str | None:
        """The hashes that a file outside the change had then, if a rebase has altered it."""
        change = self._dossier.change
        if not (change and since.base and change.tree.repository.commit(since.base)):
            return None
        then = change.tree.repository.tree(since.base)
        if then.blob_id(path) == change.base_tree.blob_id(path):
            return None
        return _packed(_hashes_of(self._dossier.masker.mask(text_of(then.read(path)), path)))

    def _hashes(self, path: str) -> list[bytes]:
        return _hashes_of(self._quotes.text(path) or "")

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


def _hashes_of(text: str) -> list[bytes]:
    return list(map(_hash, text.split("\n")))


def _packed(hashes: Iterable[bytes]) -> str:
    return base64.b64encode(b"".join(hashes)).decode()


def _unpacked(hashes: str) -> list[bytes]:
    packed = base64.b64decode(hashes)
    return [packed[start : start + _HASH_BYTES] for start in range(0, len(packed), _HASH_BYTES)]
