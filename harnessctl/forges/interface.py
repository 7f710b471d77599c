"""What `harnessctl ci` needs of a forge."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from harnessctl.records.errors import IncompleteError


class ForgeError(IncompleteError):
    """The forge refused a request, or could not be reached."""

    def __init__(self, cause: str, remedy: str = "", status: int | None = None) -> None:
        super().__init__(cause, remedy)
        self.status = status


class Comment(NamedTuple):
    id: int
    body: str
    # What the forge knows the comment by when it is asked who edited it; None if nobody has.
    edited: str | None = None


class Inline(NamedTuple):
    path: str
    line: int
    body: str


class Thread(Protocol):
    """One pull or merge request, as the token's own account sees it."""

    def head(self) -> str: ...

    def own_comments(self) -> list[Comment]:
        """Oldest first. Nobody else's are ever returned."""

    def other_editor(self, comment: Comment) -> str | None:
        """Who edited it last, if that is known to be somebody else."""

    def write(self, body: str, replacing: Comment | None = None) -> None: ...

    def own_inline_bodies(self) -> list[str]: ...

    def write_inline(self, head: str, comments: Sequence[Inline]) -> None: ...
