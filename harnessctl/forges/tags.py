"""Which earlier tag a new one is measured from. A tag that was refused has released nothing."""

from collections.abc import Callable, Iterator

from harnessctl.workspace.git import Repository

# Given a tag and its commit, whether the gate's latest run on it succeeded; None if there was none.
Passed = Callable[[str, str], bool | None]

# After this many in a row with no run, the rest are taken to be from before the gate.
_UNJUDGED_LIMIT = 10


def last_released(repository: Repository, head: str, passed: Passed) -> str | None:
    """The commit of the last tag that passed. If none has, that of the tag before the first refusal."""
    unjudged: list[str] = []
    for commit, tags in _tagged_before(repository, head):
        results = {passed(tag, commit) for tag in tags}
        if True in results:
            return commit
        unjudged = [] if False in results else [*unjudged, commit]
        if len(unjudged) == _UNJUDGED_LIMIT:
            break
    return unjudged[0] if unjudged else None


def _tagged_before(repository: Repository, commit: str) -> Iterator[tuple[str, list[str]]]:
    whole = ["--unshallow"] if repository.is_shallow else []
    repository.run("fetch", "--quiet", "--tags", "--no-recurse-submodules", *whole, "origin", ok=(0, 1, 128))
    while tag := repository.run("describe", "--tags", "--abbrev=0", f"{commit}^", ok=(0, 128)).strip():
        commit = str(repository.commit(f"refs/tags/{tag.decode()}"))
        names = repository.run(
            "for-each-ref", "--format=%(refname:lstrip=2)", f"--points-at={commit}", "refs/tags"
        )
        yield commit, names.decode().split()
