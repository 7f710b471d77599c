"""Which commits were made in this clone. What a pull brought in is other people's."""

from collections.abc import Container, Iterator

from harnessctl.workspace.git.names import name_from_git, records
from harnessctl.workspace.git.repository import Repository

# How the reflog speaks of them.
_MADE_HERE = (
    r"^(commit|cherry-pick|revert|am)|^[^:]*\((pick|reword|edit|squash|fixup|continue)\)|: Merge made by"
)


def made_here(repository: Repository, since: str, until: str) -> dict[str, list[str]]:
    """Each with its parents, which come before it."""
    rows = repository.run("rev-list", "--reverse", "--topo-order", "--parents", until, f"^{since}").decode()
    if not (parents := {commit: rest for commit, *rest in map(str.split, rows.splitlines())}):
        return {}
    log = repository.run("log", "--walk-reflogs", "--all", "-E", f"--grep-reflog={_MADE_HERE}", "--format=%H")
    own = {*log.decode().split(), *_pushed(repository, since, parents)}
    return {commit: parents[commit] for commit in parents if commit in own}


def spans_made_here(repository: Repository, since: str, until: str) -> list[tuple[str, str]]:
    """Each unbroken run of them, oldest first: the last commit of others that it holds, and its tip."""
    own, bases = made_here(repository, since, until), dict[str, str]()
    for commit, parents in own.items():
        first, *merged = [bases.get(parent, parent) for parent in parents] or [repository.empty_tree]
        bases[commit] = next((base for base in merged if repository.merge_base(first, base) == first), first)
    continued = {parent for parents in own.values() for parent in parents}
    return [(base, commit) for commit, base in bases.items() if commit not in continued]


def _pushed(repository: Repository, since: str, among: Container[str]) -> Iterator[str]:
    """A deleted branch or work tree takes its reflog with it."""
    options = (
        "--no-show-signature",
        "--walk-reflogs",
        "--remotes",
        "--grep-reflog=^update by push",
        "--format=%H %gD",
    )
    for commit, entry in map(str.split, name_from_git(repository.run("log", *options)).splitlines()):
        ref, _, count = entry.removesuffix("}").rpartition("@{")
        if commit in among and ref == repository.default_branch():
            span = (commit, f"^{ref}@{{{int(count) + 1}}}", f"^{since}")
            # Syncing a fork pushes what another remote has.
            others = ("--not", f"--exclude={ref.split('/')[2]}/*", "--remotes")
            yield from repository.run("rev-list", *span, *others, ok=(0, 128)).decode().split()


def edited_here(repository: Repository, since: str, until: str) -> set[str]:
    commits = "".join(f"{commit}\n" for commit in made_here(repository, since, until)).encode()
    options = ("--stdin", "-r", "-z", "--root", "--name-only", "--no-commit-id", "--ignore-submodules=none")
    return set(map(name_from_git, records(repository.run("diff-tree", *options, stdin=commits))))
