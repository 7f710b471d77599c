"""The hashes under which a blocker is filed, so that any content that may hold it finds it again. Pure."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from heapq import nsmallest

from harnessctl.changes.delta import Delta
from harnessctl.findings.merging import plain
from harnessctl.findings.texts import Texts
from harnessctl.ledger.entries import Raised
from harnessctl.records.base import fingerprint
from harnessctl.records.findings import Finding

# A line such as `return None` is everywhere, so it marks nothing without its neighbours.
_TELLING_LENGTH = 14
_COMPARED_LENGTH = 200
_EDITS_MARKED, _VERSIONS_MARKED = 40, 200
_TRAILING_COMMENT = re.compile(r"(?<=\S)\s+(#|//|--\s|/\*).*")


def is_telling(text: str) -> bool:
    return len(plain(text)) >= _TELLING_LENGTH


def marks_of(raised: Raised, texts: Texts) -> list[str]:
    """A fault in text that the change left alone is told by the lines that the change did write."""
    own_file = file_marks(texts, [raised.finding.path] * (raised.brought or raised.in_documents))
    return [
        *line_marks_of(raised.finding),
        *own_file,
        *raised.edits,
        *raised.versions,
        *branch_marks(raised.branch if raised.finding.check else None),
        *day_marks(raised.at)[:1],
    ]


def has_work_of(raised: Raised, marks: frozenset[str]) -> bool:
    """Most of its edits, or all of the files that it wrote. A rename or a lock file has no edits to go by."""
    files = [mark for mark in raised.versions if mark.startswith("version")] or raised.versions
    has_files = bool(files) and marks.issuperset(files)
    return has_files or 2 * len(marks.intersection(raised.edits)) > len(raised.edits)


def has_files_of(raised: Raised, marks: frozenset[str]) -> bool:
    return bool(raised.versions) and marks.issuperset(raised.versions)


def has_part_of(raised: Raised, marks: frozenset[str]) -> bool:
    return not marks.isdisjoint(raised.versions)


def edit_marks(texts: Texts) -> list[str]:
    """The smallest hashes are an even sample, in whatever order the files come."""
    own = (delta for delta in texts.changed if not texts.is_merged(delta.path))
    return nsmallest(_EDITS_MARKED, set(_edited(texts, own)))


def version_marks(texts: Texts) -> list[str]:
    return list(texts.versions[:_VERSIONS_MARKED])


def line_marks_of(finding: Finding) -> list[str]:
    lines = (finding.excerpt or finding.quote).split("\n")
    first = (finding.excerpt_line if finding.excerpt else finding.line) or 0
    quoted = (number - first for number in finding.lines)
    return [mark for index in quoted if 0 <= index < len(lines) for mark in _line_marks(lines, index)]


def text_marks(texts: Texts) -> list[str]:
    """Of every line that the change adds or removes, and every line of the documents."""
    documents = (text.split("\n") for text in texts.documents.values())
    return [
        *texts.versions,
        *_edited(texts, texts.changed),
        *(m for lines in documents for at in range(len(lines)) for m in _line_marks(lines, at)),
    ]


def _edited(texts: Texts, deltas: Iterable[Delta]) -> Iterator[str]:
    for delta in deltas:
        old, new = (texts.raw(delta.path, side).split("\n") for side in ("base", "head"))
        for lines, others in ((old, Counter(new)), (new, Counter(old))):
            surplus = Counter(lines) - others
            yield from (
                mark for at, line in enumerate(lines) if line in surplus for mark in _line_marks(lines, at)
            )


def file_marks(texts: Texts, paths: Iterable[str]) -> list[str]:
    return [mark for path in paths if (mark := _file_mark(texts.raw(path, "head")))]


@lru_cache(maxsize=16)
def _file_mark(text: str) -> str | None:
    """Each finding in a file is filed under it."""
    return f"file {fingerprint(text)}" if is_telling(text) else None


def branch_marks(*branches: str | None) -> list[str]:
    return [f"on {fingerprint(branch)[:16]}" for branch in branches if branch]


def fix_marks(paths: Iterable[str]) -> list[str]:
    """A change that undoes a fix need not touch the faulty text."""
    return [f"fix {fingerprint(path)[:16]}" for path in paths]


def day_marks(since: str) -> list[str]:
    first = date.fromisoformat(since[:10])
    days = (datetime.now(UTC).date() - first).days
    return [f"day {first + timedelta(count)}" for count in range(max(days, 0) + 1)]


def _line_marks(lines: list[str], index: int) -> list[str]:
    def key(at: int) -> str:
        line = lines[at][:_COMPARED_LENGTH] if 0 <= at < len(lines) else ""
        return plain(_TRAILING_COMMENT.sub("", line))

    own = key(index)
    texts = [own] if is_telling(own) else [f"{key(index - 1)} {own}", f"{own} {key(index + 1)}"]
    return [f"line {fingerprint(text)[:16]}" for text in texts if own]
