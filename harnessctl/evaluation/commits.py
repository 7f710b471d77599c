"""Finding each case's commits in a clone that is already on this machine."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from harnessctl.evaluation.labels import Label
from harnessctl.records.councils import CouncilType
from harnessctl.records.errors import HarnessError
from harnessctl.workspace.git.repository import SHALLOW_REMEDY, Repository
from harnessctl.workspace.root import Workspace


@dataclass(frozen=True)
class Commits:
    """All that a review is told of a case."""

    clone: Path
    base: str
    head: str
    council: CouncilType
    epic: str | None = None
    spec: str | None = None


@dataclass(frozen=True)
class Clones:
    """Where the repositories that cases name are: one by one, or together in a folder."""

    named: Mapping[str, Path] = field(default_factory=dict)
    folder: Path | None = None

    def find(self, repo: str) -> Path | None:
        for name, path in self.named.items():
            if name.casefold() == repo.casefold():
                return path
        if self.folder is None:
            return None
        names = (name + suffix for name in (repo, Path(repo).name) for suffix in ("", ".git"))
        return next((path for name in names if _is_clone(path := self.folder / name)), None)


def locate(labels: Sequence[Label], clones: Clones, team: Workspace) -> list[Commits]:
    """Every case is found before any is paid for."""
    found: dict[Commits, Label] = {}
    for label in labels:
        commits = _commits(label, _clone(label, clones, team))
        if commits in found:
            cause = f"The cases {found[commits].id} and {label.id} are the same change"
            raise HarnessError(cause, "Keep one, and list further defects under other_locations.")
        found[commits] = label
    return list(found)


def recent_changes(team: Workspace, count: int) -> list[Label]:
    """The default branch's last commits along its first parents, so a merge is one change."""
    repository = team.repository
    if not (team.in_git and repository.head):
        raise HarnessError("There are no commits here", "Run it in a clone.")
    options = ("--first-parent", "--min-parents=1", f"--max-count={count}")
    heads = repository.run("rev-list", *options, repository.default_branch() or "HEAD", "--").decode().split()
    if not heads:
        remedy = SHALLOW_REMEDY if repository.is_shallow else "Try again once a change has been merged."
        raise HarnessError("The default branch has no commit but its first", remedy)
    return [Label(id=head[:12], kind=None, base=f"{head}^", head=head) for head in heads]


def _is_clone(path: Path) -> bool:
    return (path / ".git").exists() or ((path / "HEAD").is_file() and (path / "objects").is_dir())


def _clone(label: Label, clones: Clones, team: Workspace) -> Path:
    if path := label.repo and clones.find(label.repo):
        if not _is_clone(path):
            raise HarnessError("This is not a git repository", "Name the top of a clone.", str(path))
        return path.resolve()
    if label.repo and _is_clone(Path(label.repo)):
        return Path(label.repo).resolve()
    if not label.repo:
        if not _is_clone(team.root):
            raise HarnessError(f"Case {label.id} names no repo, and there is none here", "Run it in a clone.")
        return team.root
    # A commit id means the same in any repository; a branch's name does not.
    commit = Repository(team.root).commit(label.head) if _is_clone(team.root) else None
    if commit and commit.startswith(label.head.lower()):
        return team.root
    remedy = f"Clone it, then pass `--repo {label.repo}=PATH` or `--repos FOLDER`."
    raise HarnessError(f"Case {label.id} needs a clone of {label.repo}", remedy)


def _commits(label: Label, clone: Path) -> Commits:
    repository = Repository(clone)

    def refusal(cause: str) -> HarnessError:
        remedy = SHALLOW_REMEDY if repository.is_shallow else "Correct the case, or fetch its commits."
        return HarnessError(f"Case {label.id}: {cause}", remedy, str(clone))

    base, head = repository.commit(label.base or label.head), repository.commit(label.head)
    if not base or not head:
        raise refusal(f"{label.base if head else label.head} is not a commit in this repository")
    fork = repository.merge_base(base, head)
    if fork is None or (fork == head and label.judge.judges_change):
        raise refusal(f"no change leads from the base {label.base} to the head {label.head}")
    spec = label.spec and label.spec.rstrip("/")
    if spec and not repository.tree(head).under(spec):
        raise refusal(f"the head has no folder {spec}")
    return Commits(clone, fork, head, label.judge.type, label.epic, spec)
