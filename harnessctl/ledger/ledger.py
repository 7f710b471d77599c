"""Reading and adding entries. A run reads only the shelves of its own topics, however many there are."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Literal, TypeVar

from harnessctl.ledger.entries import KINDS, Entry
from harnessctl.ledger.store import LedgerError, Lines, MemoryStore, Store

EntryT = TypeVar("EntryT", bound=Entry)
# Each maps a hash, such as that of a faulty line, to a few words.
Index = Literal["blockers", "waivers", "disputes", "passes", "versions"]
_KEY_DIGITS = 12


class Ledger:
    """Writes to `store`, and also believes `others`. What is added is read at once and kept on `save`."""

    def __init__(self, store: Store, others: Sequence[Store] = ()) -> None:
        self.store = store
        self.unsaved = MemoryStore()
        self._stores = (*others, store, self.unsaved)
        self._is_batching = False

    def about(self, topic: str, kind: type[EntryT], *, last: int | None = None) -> list[EntryT]:
        """Oldest first. With `last`, each store gives only that many entries of the topic."""
        key = _key(topic)
        found = [
            line for store in self._stores for line in reversed(list(islice(_starting(store, key), last)))
        ]
        entries = [entry for entry in map(parse_line, dict.fromkeys(found)) if entry.topic == topic]
        # A store's own order is the truth. Clocks are needed only to interleave two of them.
        if len(self._stores) > 2:
            entries.sort(key=lambda entry: entry.at)
        return [entry for entry in entries if isinstance(entry, kind)]

    def entries(self) -> list[Entry]:
        """All of them, oldest first."""
        return sorted(self.stream(), key=lambda entry: entry.at)

    def stream(self) -> Iterator[Entry]:
        """All of them, in no order, for a caller that keeps few. Parsed, they take ten times their size."""
        lines = (line for store in self._stores for line in _entry_lines(all_lines(store)))
        return map(parse_line, dict.fromkeys(lines))

    def marked(self, index: Index, marks: Iterable[str], *, pages: int | None = None) -> dict[str, list[str]]:
        """What each mark was filed with, oldest first. `pages` looks at that many of the newest only."""
        wanted = {_key(mark): mark for mark in marks}
        found: dict[str, list[str]] = defaultdict(list)
        for store in self._stores if wanted else ():
            for page in reversed(list(islice(store.pages(index), pages))):
                for line in page.splitlines():
                    if (mark := wanted.get(line[:_KEY_DIGITS])) is not None:
                        found[mark].append(line[_KEY_DIGITS + 1 :].decode())
        return dict(found)

    def add(self, *entries: Entry) -> None:
        for entry in entries:
            key = _key(entry.topic)
            self.unsaved.append({_shelf(key): [b"%s %s\n" % (key, _json(entry))]})

    def mark(self, index: Index, marks: Iterable[str], value: str) -> None:
        lines = [b"%s %s\n" % (_key(mark), value.encode()) for mark in dict.fromkeys(marks)]
        if lines:
            self.unsaved.append({index: lines})

    def merge(self, lines: Lines) -> int:
        """Adds those that the store lacks, and returns how many entries that was."""
        missing = {}
        for shelf, offered in lines.items():
            present = {line for page in self.store.pages(shelf) for line in page.splitlines(keepends=True)}
            if new := [line for line in dict.fromkeys(offered) if line not in present]:
                missing[shelf] = new
        self.unsaved.append(missing)
        return len(list(map(parse_line, _entry_lines(missing))))

    def save(self, *, now: bool = False) -> None:
        if self.unsaved.lines and (now or not self._is_batching):
            self.store.append(self.unsaved.lines)
            self.unsaved.lines.clear()

    @contextmanager
    def batch(self) -> Iterator[None]:
        """One push for a whole job. What it has found is saved even if it is cancelled."""
        self._is_batching = True
        try:
            yield
        finally:
            self._is_batching = False
            self.save()


def all_lines(store: Store) -> Lines:
    return {
        shelf: b"".join(reversed(list(store.pages(shelf)))).splitlines(keepends=True)
        for shelf in store.shelves()
    }


def parse_line(line: bytes) -> Entry:
    try:
        fields = json.loads(line[_KEY_DIGITS + 1 :])
        return KINDS[fields["kind"]].model_validate(fields)
    except (ValueError, LookupError, TypeError) as error:
        raise LedgerError(
            "The ledger has an entry that this version cannot read", "Upgrade harnessctl."
        ) from error


def _entry_lines(lines: Lines) -> Iterator[bytes]:
    return (line for shelf, own in lines.items() if shelf.startswith("entries/") for line in own)


def _starting(store: Store, key: bytes) -> Iterator[bytes]:
    for page in store.pages(_shelf(key)):
        if key in page:
            yield from (line for line in reversed(page.splitlines(keepends=True)) if line.startswith(key))


def _json(entry: Entry) -> bytes:
    # Most fields have their defaults. The kind and the time are written even so.
    always = entry.model_dump(include={"kind", "at"})
    fields = always | entry.model_dump(mode="json", exclude_defaults=True)
    return json.dumps(fields, separators=(",", ":")).encode()


def _key(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:_KEY_DIGITS].encode()


def _shelf(key: bytes) -> str:
    return f"entries/{key[:2].decode()}"
