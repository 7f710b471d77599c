"""Test results as reviewers see them."""

from collections import Counter
from collections.abc import Sequence

from harnessctl.records.base import fingerprint
from harnessctl.records.documents import Document
from harnessctl.records.evidence import TestResult

# No file's name, so that it makes no difference where a pipeline writes its reports.
EVIDENCE_PATH = "test-results"
_LISTED_CHARACTERS = 20_000


def evidence_documents(tests: Sequence[TestResult]) -> list[Document]:
    """Without messages, which hold times and temporary paths that differ from run to run."""
    if not tests:
        return []
    counts = Counter(test.status for test in tests)
    totals = ", ".join(f"{counts[status]} {status}" for status in ("failed", "skipped", "passed"))
    lines = [f"Test results from the pipeline: {totals}."]
    rows = [result_line(test) for test in sorted(tests, key=lambda test: test.status == "passed")]
    room = _LISTED_CHARACTERS
    for number, row in enumerate(rows):
        if (room := room - len(row)) < 0:
            lines.append(f"... and {len(rows) - number} more ({fingerprint(rows)[:16]})")
            break
        lines.append(row)
    return [Document(EVIDENCE_PATH, "evidence", "\n".join(lines) + "\n")]


def result_line(test: TestResult) -> str:
    return f"{test.status.upper()} {test.name}"
