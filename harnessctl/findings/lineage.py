"""Whether the judged content comes after the content that an entry was made on. Jobs run in any order."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass

from harnessctl.ledger.entries import Fixed, Raised, Refuted


@dataclass(frozen=True, kw_only=True)
class Lineage:
    # None for work that is not committed.
    head: str | None = None
    # The branch or pull request, whichever council sits. Tags share the default branch's.
    branch: str | None = None
    # For a pull request, its branch, as that is named when it is judged by itself.
    source: str | None = None
    # The kind of event that started the job. On a laptop it may be `hook` or `tag`.
    event: str | None = None
    by_job: bool = False
    # The last of a commit's history that the content has too. None if the commit is lost. An outage raises.
    joined: Callable[[str], str | None] = lambda _: None
    # The default branch's commits that it may lack. One listing spares a fetch for each old fix.
    ahead: Callable[[], Container[str]] = frozenset

    @property
    def lasting_head(self) -> str | None:
        """A rebase or a squash takes any other commit out of the history of what builds on it."""
        return self.head if self.event in ("landed", "tag") else None

    def has(self, fixed: Fixed) -> bool:
        return not (
            fixed.head and (fixed.event == "tag" or fixed.head in self.ahead()) and self._lacks(fixed.head)
        )

    def believes(self, ruling: Fixed | Refuted, raised: Sequence[Raised]) -> bool:
        """A laptop's examiner goes by the author's own rules, so a job's blocker needs a job's ruling."""
        return ruling.by_job or not (self.by_job and any(each.by_job for each in raised))

    def is_before(self, raised: Raised) -> bool:
        """As an old job is that runs again."""
        return bool(raised.head and self._lacks(raised.head) and self.joined(raised.head) == self.head)

    def continues(self, raised: Raised) -> bool:
        """Of the same branch or epic. A branch may be rewritten, but a tag has only its own history."""
        if "tag" in (self.event, raised.event):
            return not (raised.head and self._lacks(raised.head))
        return not self.is_before(raised)

    def builds_on(self, raised: Raised) -> bool:
        return raised.head is not None and self.joined(raised.head) == raised.head

    def comes_from(self, raised: Raised) -> bool:
        """It was found by a job on this pull request's branch, which may be the only one to run the test."""
        return self.source is not None and raised.branch == self.source and raised.by_job

    def takes_over(self, failures: Sequence[Raised]) -> bool:
        """It must then keep them however it is rewritten. What a job found stays the job's."""
        is_own_kind = self.by_job or not all(each.by_job for each in failures)
        return is_own_kind and not any(
            each.branch == self.branch or self.comes_from(each) for each in failures
        )

    def _lacks(self, commit: str) -> bool:
        """Work that is not committed may hold what its commit lacks."""
        return self.head is not None and self.joined(commit) not in (None, commit)
