"""Which earlier tag a new one is measured from. A tag that was refused has released nothing."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from harnessctl.dossier.base import SHALLOW_REMEDY
from harnessctl.records.errors import IncompleteError
from harnessctl.workspace.git import Repository

# Given a tag and its commit, whether the gate's latest run on it succeeded; None if there was none.
Passed = Callable[[str, str], bool | None]

# After this many in a row with no run, the rest are taken to be from before the gate.
_UNJUDGED_LIMIT = 10


class LastRelease(NamedTuple):
    commit: str | None
    refused_since: bool


def last_released(repository: Repository, head: str, passed: Passed) -> LastRelease:
    """The last tag that passed. If none has, the tag before the first refusal."""
    unjudged: list[str] = []
    refused = False
    for commit, tags in _tagged_before(repository, head):
        results = {passed(tag, commit) for tag in tags}
        if True in results:
            return LastRelease(commit, refused)
        refused = refused or False in results
        unjudged = [] if False in results else [*unjudged, commit]
        if len(unjudged) == _UNJUDGED_LIMIT:
            break
    return LastRelease(unjudged[0] if unjudged else None, refused)


def _tagged_before(repository: Repository, commit: str) -> Iterator[tuple[str, list[str]]]:
    whole = ["--unshallow"] if repository.is_shallow else []
    repository.run("fetch", "--quiet", "--tags", "--no-recurse-submodules", *whole, "origin", ok=(0, 1, 128))
    # The status says little, since git also fails when the checkout has rewritten the present tag.
    if repository.is_shallow:
        raise IncompleteError("The earlier tags could not be fetched", SHALLOW_REMEDY)
    while tag := repository.run("describe", "--tags", "--abbrev=0", f"{commit}^", ok=(0, 128)).strip():
        commit = str(repository.commit(f"refs/tags/{tag.decode()}"))
        names = repository.run(
            "for-each-ref", "--format=%(refname:lstrip=2)", f"--points-at={commit}", "refs/tags"
        )
        yield commit, names.decode().split()
