"""The hashes under which a blocker is filed, so that any content that may hold it finds it again. Pure."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, timedelta

from harnessctl.findings.merging import plain
from harnessctl.findings.texts import Texts
from harnessctl.ledger.entries import Raised
from harnessctl.records.base import fingerprint
from harnessctl.records.findings import Finding

# A line such as `return None` is everywhere, so it marks nothing without its neighbours.
_TELLING_LENGTH = 14
_COMPARED_LENGTH = 200
_FILES_MARKED = 20


def is_telling(text: str) -> bool:
    return len(plain(text)) >= _TELLING_LENGTH


def marks_of(raised: Raised, texts: Texts) -> list[str]:
    """A fault in text that the change left alone is told by the files that the change did write."""
    is_own = raised.brought or raised.in_documents
    paths = [raised.finding.path] if is_own else [delta.path for delta in texts.changed][:_FILES_MARKED]
    return [*line_marks_of(raised.finding), *file_marks(texts, paths), *day_marks(raised.at)[:1]]


def line_marks_of(finding: Finding) -> list[str]:
    lines = (finding.excerpt or finding.quote).split("\n")
    first = (finding.excerpt_line if finding.excerpt else finding.line) or 0
    quoted = (number - first for number in finding.lines)
    return [mark for index in quoted if 0 <= index < len(lines) for mark in _line_marks(lines, index)]


def text_marks(texts: Texts) -> Iterator[str]:
    """Of every line that the change adds or removes, and every line of the documents."""
    for delta in texts.changed:
        old, new = (texts.raw(delta.path, side).split("\n") for side in ("base", "head"))
        for lines, others in ((old, Counter(new)), (new, Counter(old))):
            surplus = Counter(lines) - others
            yield from (
                mark for at, line in enumerate(lines) if line in surplus for mark in _line_marks(lines, at)
            )
    for text in texts.documents.values():
        lines = text.split("\n")
        yield from (mark for index in range(len(lines)) for mark in _line_marks(lines, index))


def file_marks(texts: Texts, paths: Iterable[str]) -> list[str]:
    contents = (texts.raw(path, "head") for path in paths)
    return [f"file {fingerprint(text)}" for text in contents if is_telling(text)]


def day_marks(since: str) -> list[str]:
    first = date.fromisoformat(since[:10])
    days = (datetime.now(UTC).date() - first).days
    return [f"day {first + timedelta(count)}" for count in range(max(days, 0) + 1)]


def _line_marks(lines: list[str], index: int) -> list[str]:
    def key(at: int) -> str:
        return plain(lines[at][:_COMPARED_LENGTH]) if 0 <= at < len(lines) else ""

    if is_telling(own := key(index)):
        return [f"line {own}"]
    return [f"lines {key(index - 1)} {own}", f"lines {own} {key(index + 1)}"] if own else []
