"""Which commits were made in this clone. What a pull brought in is other people's."""

from collections.abc import Iterator

from harnessctl.workspace.git.names import name_from_git, records
from harnessctl.workspace.git.repository import Repository

# How the reflog speaks of them.
_MADE_HERE = r"^(commit|cherry-pick|revert|am)|^[^:]*\((pick|reword|edit|squash|fixup|continue)\)"


def made_here(repository: Repository, since: str, until: str) -> list[str]:
    """Oldest first."""
    if not (commits := repository.run("rev-list", "--reverse", f"{since}..{until}").split()):
        return []
    log = repository.run("log", "--walk-reflogs", "--all", "-E", f"--grep-reflog={_MADE_HERE}", "--format=%H")
    own = {*log.split(), *_pushed(repository, since, set(commits))}
    return [commit.decode() for commit in commits if commit in own]


def _pushed(repository: Repository, since: str, among: set[bytes]) -> Iterator[bytes]:
    """A deleted branch or work tree takes its reflog with it."""
    options = (
        "--no-show-signature",
        "--walk-reflogs",
        "--remotes",
        "--grep-reflog=^update by push",
        "--format=%H %gD",
    )
    for commit, entry in map(bytes.split, repository.run("log", *options).splitlines()):
        ref, _, count = name_from_git(entry).removesuffix("}").rpartition("@{")
        if commit in among and ref == repository.default_branch():
            span = (commit.decode(), f"^{ref}@{{{int(count) + 1}}}", f"^{since}")
            yield from repository.run("rev-list", *span, ok=(0, 128)).split()


def edited_here(repository: Repository, since: str, until: str) -> set[str]:
    commits = "".join(f"{commit}\n" for commit in made_here(repository, since, until)).encode()
    options = ("--stdin", "-r", "-z", "--root", "--name-only", "--no-commit-id")
    return set(map(name_from_git, records(repository.run("diff-tree", *options, stdin=commits))))
