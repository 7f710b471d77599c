"""A job's one summary comment on a pull request."""

import re
from collections.abc import Callable
from functools import cached_property

from harnessctl.ci.threads import MARKER, FindingThreads
from harnessctl.forges.interface import Comment, Thread

COMMENT_LIMIT = 65_000
_NOTE = re.compile(r"<!-- (\w+):([\w:+/=]+) -->")


class SummaryComment:
    def __init__(self, thread: Thread, job: str) -> None:
        self.thread = thread
        self.threads = FindingThreads(thread, job)
        self._marker = f"{MARKER}:{job} -->"

    def note(self, name: str) -> str | None:
        """A value hidden on the second line, which nothing that the report quotes can reach."""
        lines = self._first_read.body.splitlines() if self._first_read else []
        found = _NOTE.fullmatch("".join(lines[1:2]))
        return found[2] if found and found[1] == name else None

    def write(self, ledger_size: int, text: Callable[[int], str]) -> None:
        """`text` is given the room. The size lets a fresh runner see that the ledger has shrunk."""
        opening = f"{self._marker}\n<!-- ledger:{ledger_size} -->\n\n"
        room = COMMENT_LIMIT - len(opening)
        self.thread.write(opening + text(room)[:room], self._find())

    @cached_property
    def _first_read(self) -> Comment | None:
        return self._find()

    def _find(self) -> Comment | None:
        return next((own for own in self.thread.own_comments() if own.body.startswith(self._marker)), None)
