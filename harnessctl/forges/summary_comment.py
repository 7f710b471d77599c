"""The one summary comment of a job on a pull request, and the memory that is hidden in it."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from harnessctl.forges.interface import Comment, Inline, Thread
from harnessctl.forges.memory import PACKED_LIMIT, Memory, pack, unpack
from harnessctl.records.errors import HarnessError, IncompleteError

COMMENT_LIMIT = 65_000
_BLOCK = re.compile(r"<!-- memory:([\w:+/=]+) -->")
_INLINE_PER_RUN = 30


class Forgotten(IncompleteError):
    """There was a memory, and it cannot be believed."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"{cause}, so earlier blocking findings may be forgotten",
            "On GitHub, someone with write access can start afresh with `/harness retry REASON`. "
            "On GitLab, delete the note.",
        )


class Stored(NamedTuple):
    comment: Comment | None
    memory: Memory
    text: str = ""
    damage: Forgotten | None = None


class SummaryComment:
    def __init__(self, thread: Thread, number: int, job: str, warn: Callable[[str], None]) -> None:
        self.thread = thread
        self._job = job
        self._place = f"{number}/{job}"
        self._marker = f"<!-- harnessctl:{job} -->"
        self._warn = warn

    def read(self) -> Stored:
        """Only the first two lines count, so nothing that the report quotes can pass for them."""
        comment = next((own for own in self.thread.own_comments() if own.body.startswith(self._marker)), None)
        if comment is None:
            # Inline comments are written only after a summary.
            gone = any(body.startswith(self._inline_marker("")) for body in self.thread.own_inline_bodies())
            return Stored(None, Memory(), damage=Forgotten("The summary comment is gone") if gone else None)
        _, second, text = [*comment.body.replace("\r\n", "\n").split("\n", 2), "", ""][:3]
        block = _BLOCK.fullmatch(second)
        memory = unpack(block[1], self._place) if block else None
        if memory is None:
            return Stored(comment, Memory(), damage=Forgotten("The summary comment's memory is damaged"))
        if editor := self._other_editor(comment):
            return Stored(comment, Memory(), damage=Forgotten(f"The summary comment was edited by {editor}"))
        return Stored(comment, memory, text.strip())

    def write(self, memory: Memory, text: Callable[[int], str], replacing: Comment | None) -> None:
        """`text` is given the room that the memory leaves."""
        opening = f"{self._marker}\n<!-- memory:{pack(memory, self._place)} -->\n\n"
        assert len(opening) < PACKED_LIMIT + 200
        room = COMMENT_LIMIT - len(opening)
        self.thread.write(opening + text(room)[:room], replacing)

    def write_inline(self, head: str, by_finding: Iterable[tuple[str, Inline]]) -> None:
        """Each finding once, however many pushes it lasts."""
        posted = {body.partition(" -->")[0] for body in self.thread.own_inline_bodies()}
        new = {
            name: inline._replace(body=f"{self._inline_marker(name)} -->\n{inline.body}")
            for name, inline in by_finding
            if self._inline_marker(name) not in posted
        }
        if new:
            self.thread.write_inline(head, list(new.values())[:_INLINE_PER_RUN])

    def _inline_marker(self, finding: str) -> str:
        return f"<!-- harnessctl:{self._job}:{finding}"

    def _other_editor(self, comment: Comment) -> str | None:
        # Only people who may override can edit it, so an outage here is no reason to block everyone.
        try:
            return self.thread.other_editor(comment)
        except HarnessError as error:
            self._warn(f"Could not ask who last edited the summary comment. {error}")
            return None
