"""A failed test has no text to follow, so each failure follows the work that it failed on."""

from collections.abc import Sequence
from dataclasses import dataclass

from harnessctl.findings.lineage import Lineage
from harnessctl.findings.marks import has_part_of, has_work_of
from harnessctl.ledger.entries import Fixed, Raised


@dataclass(frozen=True, kw_only=True)
class Work:
    """The judged content, as failures know it."""

    lineage: Lineage
    epic_id: str | None
    content: str
    marks: frozenset[str]

    def unmended(self, failures: Sequence[Raised], fixes: Sequence[Fixed]) -> list[Raised]:
        return [
            failure
            for failure in failures
            if not any(self._mends(fixed, failure) for fixed in fixes) and self._holds(failure)
        ]

    def watches(self, failure: Raised) -> bool:
        """The test need not run again here, but must not be skipped."""
        is_near = has_work_of(failure, self.marks) or has_part_of(failure, self.marks)
        return is_near and not self._leaves_to_the_queue(failure)

    def _holds(self, failure: Raised) -> bool:
        if self._leaves_to_the_queue(failure):
            return False
        is_same_epic = self.epic_id is not None and failure.epic_id == self.epic_id
        is_same_line = is_same_epic or failure.branch == self.lineage.branch
        return has_work_of(failure, self.marks) or (is_same_line and self.lineage.comes_after(failure))

    def _mends(self, fixed: Fixed, failure: Raised) -> bool:
        is_as_it_failed = failure.content == self.content != fixed.content
        return failure.at in fixed.mends and not is_as_it_failed and self.lineage.has(fixed)

    def _leaves_to_the_queue(self, failure: Raised) -> bool:
        """Only the queue may run that test, and a red pull request cannot get back into it."""
        return (failure.event, self.lineage.event) == ("queue", "pull") and failure.content != self.content
