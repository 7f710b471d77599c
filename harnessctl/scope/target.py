"""Which branch a job's work is for. Its policy is the standard, so the clone's copy must be current."""

import re

from harnessctl.forges.interface import Event
from harnessctl.records.errors import IncompleteError
from harnessctl.workspace.git.repository import Repository

_ORIGIN = "refs/remotes/origin/"


def fetched_target(repository: Repository, event: Event | None, base: str, head: str | None) -> str | None:
    """Its full ref, or None if the event gives only a commit. `base` is from `--base`."""
    name = _name(repository, event, base, head)
    if name and name.startswith(_ORIGIN):
        _fetch(repository, name, event)
    return name


def _name(repository: Repository, event: Event | None, base: str, head: str | None) -> str | None:
    named = _ORIGIN + event.target if event and event.target else None
    if event and event.kind != "push" and (named or event.before or event.kind == "landed"):
        return named
    # With no event, `--base` can name the branch that the work is for, which is never its own.
    is_branch = not named and re.fullmatch(r"origin/[^~^:@]+", base)
    if is_branch and repository.commit(f"refs/remotes/{base}") not in (None, head):
        return f"refs/remotes/{base}"
    guess = named or repository.default_branch()
    # Only the default branch may set its own standard, and a clone may not show which that is.
    is_own = guess and head and repository.merge_base(guess, head) == head
    said = repository.origin_default() if is_own or not named else None
    return said or guess or f"{_ORIGIN}HEAD"


def _fetch(repository: Repository, name: str, event: Event | None) -> None:
    """A runner may reuse its clone, where the branch is as an earlier job left it."""
    is_fetched = (event and event.head and repository.fetch(name, event.head)) or repository.fetch(name)
    tip = repository.commit(name)
    if event and event.upstream and repository.remote_tip(event.upstream, name) != tip:
        cause = "This job runs in a fork, whose copy of the target branch and its policy may be old"
        raise IncompleteError(cause, "Update the fork, or run the pipeline in the parent project.")
    # Without credentials the clone's copy must do.
    if not is_fetched and repository.remote_tip("origin", name) not in (None, tip):
        cause = f"{name} could not be brought up to date, so the policy here may be an old one"
        raise IncompleteError(cause, "Run `git fetch origin` in the job to see why.")
