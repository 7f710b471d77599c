"""Whether the judged content comes after the content that an entry was made on. Jobs run in any order."""

from collections.abc import Callable, Container
from dataclasses import dataclass

from harnessctl.ledger.entries import Fixed, Raised


@dataclass(frozen=True, kw_only=True)
class Lineage:
    head: str | None = None
    # The branch or pull request, whichever council sits. Tags share the default branch's.
    branch: str | None = None
    # The kind of event that started the job.
    event: str | None = None
    # The last of a commit's history that the content has too. None if that cannot be told.
    joined: Callable[[str], str | None] = lambda _: None
    # The default branch's commits that it may lack. One listing spares a fetch for each old fix.
    ahead: Callable[[], Container[str]] = frozenset

    @property
    def lasting_head(self) -> str | None:
        """A rebase or a squash takes any other commit out of the history of what builds on it."""
        return self.head if self.event in ("landed", "tag") else None

    def has(self, fixed: Fixed) -> bool:
        return not (fixed.head and (fixed.on_tag or fixed.head in self.ahead()) and self._lacks(fixed.head))

    def comes_after(self, raised: Raised) -> bool:
        """Not an old job that runs again, nor other work than a tag's. A rewritten branch does."""
        if not (raised.head and self._lacks(raised.head)):
            return True
        return self.joined(raised.head) != self.head and "tag" not in (self.event, raised.event)

    def _lacks(self, commit: str) -> bool:
        return self.joined(commit) not in (None, commit)
