"""A failed test has no text to follow, so each failure follows the work that it failed on."""

from collections.abc import Sequence
from dataclasses import dataclass

from harnessctl.findings.lineage import Lineage
from harnessctl.findings.marks import has_files_of, has_part_of, has_work_of
from harnessctl.ledger.entries import Fixed, Raised
from harnessctl.records.findings import Finding


def test_of(failure: Finding) -> str:
    return failure.quote.partition(" ")[2]


@dataclass(frozen=True, kw_only=True)
class Work:
    """The judged content, as failures know it."""

    lineage: Lineage
    epic_id: str | None
    content: str
    marks: frozenset[str]
    # The test has passed on it.
    passes: bool = False

    def unmended(self, failures: Sequence[Raised], fixes: Sequence[Fixed]) -> list[Raised]:
        return [
            failure
            for failure in failures
            if not any(self._mends(fixed, failure) for fixed in fixes) and self._holds(failure)
        ]

    def watches(self, failure: Raised) -> bool:
        """The test need not run again here, but must not be skipped."""
        is_near = has_work_of(failure, self.marks) or has_part_of(failure, self.marks)
        return is_near and not self._leaves_to_another_job(failure)

    def _holds(self, failure: Raised) -> bool:
        if self._leaves_to_another_job(failure):
            return False
        is_same_epic = self.epic_id is not None and failure.epic_id == self.epic_id
        is_same_line = (
            is_same_epic or failure.branch == self.lineage.branch or self.lineage.comes_from(failure)
        )
        if has_work_of(failure, self.marks):
            return True
        if is_same_line:
            return self.lineage.continues(failure)
        # A tag answers for its whole history, so a pass on the way to it has to count.
        return (self.lineage.event == "tag" or self.passes) and self.lineage.builds_on(failure)

    def _mends(self, fixed: Fixed, failure: Raised) -> bool:
        """The pass may have been of a part of the work, of its revert, or of a fix that is not here."""
        has_files_back = failure.at not in fixed.same_files and has_files_of(failure, self.marks)
        is_as_it_failed = has_files_back or failure.content == self.content != fixed.content
        is_elsewhere = failure.by_job and failure.branch == self.lineage.branch != fixed.branch
        is_too_early = failure.at in fixed.came_before and self.lineage.builds_on(failure)
        is_unmerged = failure.event == "queue" == self.lineage.event and fixed.event == "pull"
        is_void = is_as_it_failed or is_elsewhere or is_too_early or is_unmerged
        return failure.at in fixed.mends and not is_void and self.lineage.has(fixed)

    def _leaves_to_another_job(self, failure: Raised) -> bool:
        """Only that job may run the test, and an attempt to mend it has to get there."""
        events = (failure.event, self.lineage.event)
        is_on_its_way = events == ("queue", "pull") or (failure.by_job and self.lineage.event == "hook")
        return is_on_its_way and failure.content != self.content
