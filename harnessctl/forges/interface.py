"""What harnessctl needs of a CI service, and of the forge behind it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from harnessctl.forges.pipelines import Origin
from harnessctl.records.errors import IncompleteError
from harnessctl.workspace.pending_files import PendingFiles
from harnessctl.workspace.root import Workspace

_NEVER = "(?!)"


class ForgeError(IncompleteError):
    """The forge refused a request, or could not be reached."""

    def __init__(self, cause: str, remedy: str = "", status: int | None = None) -> None:
        super().__init__(cause, remedy)
        self.status = status


@dataclass(frozen=True, kw_only=True)
class Event:
    # `landed` is a push to the default branch, `branch` one to any other, and `push` one to either.
    kind: Literal["pull", "queue", "branch", "landed", "push", "tag"]
    # None where the job's checkout is what counts.
    head: str | None = None
    # The branch that the work is, or will be, merged into. None for the default branch.
    target: str | None = None
    # That branch's commit at the time of the event. A re-run reuses it, however old it is by then.
    before: str | None = None
    # Where the change starts, if the service has worked that out itself.
    base: str | None = None
    # Of the pull request.
    number: int | None = None
    title: str = ""
    description: str = ""
    # Who opened it, if the event says, and whether it is still a draft.
    author: str | None = None
    draft: bool = False
    # The branch that was pushed, or that a queue merges into.
    branch: str | None = None
    # The branch that a pull request comes from.
    source: str | None = None
    # The commits come from a fork or from Dependabot.
    outside: bool = False
    # The job may hold the repository's secrets although the commits are from outside.
    privileged: bool = False
    # The address of the repository that the work is for, if the job runs in a fork of it.
    upstream: str | None = None


class Comment(NamedTuple):
    id: int
    body: str
    by: str = ""
    at: str = ""
    # The id of the thread on the diff that it replies in.
    discussion: str = ""


class Discussion(NamedTuple):
    """A thread on the diff that the token's own account began."""

    id: str
    # What that account has written in it, oldest first.
    bodies: list[str]


class Suggestion(NamedTuple):
    """Text that can take the place of some whole lines. No line of it is a fence."""

    first: int
    last: int
    text: str


class Inline(NamedTuple):
    path: str
    old_path: str
    line: int
    is_added: bool
    body: str
    suggestion: Suggestion | None = None


class Thread(Protocol):
    """One pull or merge request."""

    def head(self) -> str: ...

    def author(self) -> str: ...

    def own_comments(self) -> list[Comment]:
        """Those of the token's own account, oldest first."""

    def waiting_comments(self) -> list[Comment]:
        """People's unedited comments, where a comment starts no job and the next one must look."""

    def can_write(self, login: str) -> bool: ...

    def write(self, body: str, replacing: Comment | None = None) -> None: ...

    def own_discussions(self) -> list[Discussion]: ...

    def reply(self, discussion: str, body: str, *, settled: bool) -> None:
        """`settled`: nothing is left to do in that thread."""

    def write_inline(self, head: str, comments: Sequence[Inline]) -> None: ...


class Pipeline(NamedTuple):
    """What `init --FLAG` writes."""

    flag: str
    help: str
    add: Callable[[PendingFiles, Origin | None], None]


@dataclass(frozen=True, kw_only=True)
class Service:
    name: str
    # Set in each of its jobs.
    variable: str
    # None for an event that names no change, and in any repository but the event's own.
    event: Callable[[Workspace], Event | None]
    # How to let a job push the ledger.
    ledger_access: str
    run_variable: str = ""
    # Holds the login of whoever started the job.
    actor_variable: str = ""
    # The page of the running job.
    run_url: Callable[[], str | None] = lambda: None
    # Opens a pull request by its number. None where harnessctl posts no comments.
    thread: Callable[[int], Thread] | None = None
    # What a person must do after a comment for it to be obeyed.
    after_command: str = ""
    # A pattern for the names of the variables that are kept from any program that policy names.
    own_variables: str = _NEVER
    # A pattern for the logins, in lower case, that are no person's.
    bots: str = _NEVER
    # A pattern for the e-mail address that it gives a user. The first group is the login.
    user_address: str = _NEVER
    pipeline: Pipeline | None = None
