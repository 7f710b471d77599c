"""Where the judged content stands in the repository."""

import re
from copy import copy
from dataclasses import replace
from functools import cached_property

from harnessctl.changes.delta import deltas_between, paths_in
from harnessctl.forges.interface import Event
from harnessctl.records.errors import HarnessError
from harnessctl.scope.base import Place
from harnessctl.scope.options import Options
from harnessctl.scope.target import fetched_target
from harnessctl.workspace.git.repository import SHALLOW_REMEDY, TreeFiles
from harnessctl.workspace.own_files import is_harness_data
from harnessctl.workspace.root import Workspace
from harnessctl.workspace.snapshot import content_id, snapshot, untracked

DEFAULT_BRANCH = "the default branch"


def branch_subject(name: str) -> str:
    return f"branch {name}"


class Position:
    """Each answer is worked out when it is first needed, since a plan on a laptop needs none of them."""

    def __init__(self, workspace: Workspace, options: Options, event: Event | None, *, in_ci: bool) -> None:
        if options.staged and options.head is not None:
            raise HarnessError("`--staged` and `--head` name different content", "Pass only one of them.")
        self._workspace, self._options, self._event, self._in_ci = workspace, options, event, in_ci
        self.repository = workspace.repository
        self.staged, self.asked_head = options.staged, options.head
        is_on_disk = options.staged or options.work_tree
        self._head_name = options.head or (event.head if event and not is_on_disk else None)

    @property
    def is_commit(self) -> bool:
        """False for the work tree and the index."""
        return self._head_name is not None

    @cached_property
    def on_tag(self) -> bool:
        if self._event:
            return self._event.kind == "tag"
        name = self._options.head if self._workspace.in_git else None
        tag = name and f"refs/tags/{name.removeprefix('refs/tags/')}"
        return bool(tag and not re.search(r"[~^]", tag) and self.repository.commit(tag) == self.head)

    @cached_property
    def head(self) -> str | None:
        """The commit judged, or the one under the work tree. None before the first commit."""
        if self._head_name is None:
            return self.repository.head if self._workspace.in_git else None
        self._require_git()
        if self._in_ci:
            _ = self._target_name  # The event's head comes with that fetch.
            if self.repository.commit(self._head_name) is None:
                self.repository.fetch(self._head_name)
        return self._commit(self._head_name, "The head")

    @cached_property
    def tree(self) -> TreeFiles:
        self._require_git()
        if self.is_commit:
            return self.repository.tree(str(self.head))
        return snapshot(self._workspace, staged=self.staged)

    @cached_property
    def code(self) -> str:
        """A fingerprint of the tree, less bookkeeping."""
        return content_id(self.tree)

    @cached_property
    def code_commit(self) -> str | None:
        """The head, unless more than bookkeeping has been edited since."""
        if self.is_commit or not self.head:
            return self.head
        paths = paths_in(deltas_between(self.head, self.tree))
        return self.head if all(map(is_harness_data, paths)) else None

    @cached_property
    def untracked(self) -> list[str]:
        return [] if self.is_commit or self.staged else untracked(self._workspace, self.tree)

    @cached_property
    def standard(self) -> str | None:
        """The commit that policy comes from. None on a laptop, where the person's own files are trusted."""
        if named := self._options.policy_ref:
            self._require_git()
            return self._reached(named, "The policy ref")
        if not (self._in_ci and self.head):
            return None
        if found := self.target or (self._event and self._event.kind == "landed" and self.head):
            return found
        raise HarnessError(
            "In CI the policy comes from the branch that the change is for, and there is none in this clone",
            "Fetch that branch, and name it with `--policy-ref REF`.",
        )

    @cached_property
    def subject(self) -> str:
        """Whose rounds a review counts among."""
        event = self._event
        if self._options.memory or (event and event.number):
            return self._options.memory or f"pull request {event and event.number}"
        if self.is_landed:
            return DEFAULT_BRANCH
        return branch_subject((event and event.branch) or self._branch)

    @cached_property
    def place(self) -> Place:
        self._require_git()
        event, asked, head = self._event, self._options.base, self.head
        if head is None:
            return Place(head=None, tree=self.tree.id, fork=self.repository.empty_tree)
        if asked and self._in_ci and not self.repository.commit(asked):
            self.repository.fetch(
                f"refs/tags/{asked.removeprefix('refs/tags/')}"
            )  # A job checks out no others.
        # A person's own default branch is measured from what they have pushed, if they have a remote.
        has_fork = not self.is_landed or (not (self._in_ci or self.on_tag) and self.default_is_remote)
        target = self._reached(event.base, "The base") if event and event.base else self.target
        return Place(
            head=head,
            tree=self.tree.id,
            fork=self._fork(target) if has_fork and target else None,
            asked=self._left(self._reached(asked, "The base"), asked) if asked else None,
            staged=self.staged,
            is_landed=self.is_landed,
            on_tag=self.on_tag,
            before=self._before(head) if self.is_landed else None,
            may_fetch=self._in_ci,
        )

    def forked_at(self, commit: str) -> "Position":
        moved = copy(self)
        moved.place = replace(self.place, fork=commit)
        return moved

    def name_of(self, base: str) -> str:
        name = self._options.base or (self._target_name or "").split("/", 2)[-1]
        is_named = name and base in (self.place.asked, self.place.fork, self.target)
        return f"{name} ({base[:12]})" if is_named else base[:12]

    @cached_property
    def starting_point(self) -> str | None:
        """For an epic. It is on the default branch, since a branch's commits do not survive a squash."""
        return (self.head and self.target and self.repository.merge_base(self.target, self.head)) or self.head

    @cached_property
    def is_landed(self) -> bool:
        if self.on_tag or (self._event and self._event.kind != "push"):
            return self.on_tag or (self._event is not None and self._event.kind == "landed")
        if not (self.head and self.target and self._target_name):
            return False
        if self._in_ci and self._options.work_tree and not self.code_commit:
            return False
        # A new branch's work tree starts on the default branch's commit, and is not landed for that.
        if self._in_ci or self.is_commit:
            is_merged = self.repository.merge_base(self.target, self.head) == self.head
            if is_merged or self._in_ci:
                return is_merged
        return self.target_branch == self._branch

    @property
    def default_is_remote(self) -> bool:
        return (self._target_name or "").startswith("refs/remotes/")

    def _fork(self, target: str) -> str:
        """With no history in common all of it is owed, and `--base` can still say what to read."""
        if self._options.base and not self.repository.merge_base(target, str(self.head)):
            return self.repository.empty_tree
        return self._left(target, self._target_name or target)

    def _before(self, head: str) -> str:
        """What the default branch is measured from while the ledger is empty."""
        if self.on_tag and self._in_ci:
            return self.repository.empty_tree
        if self._event and self._event.kind != "push":
            return self._left(self.target, self.target) if self.target else self.repository.empty_tree
        if not self._in_ci:
            return (self.on_tag and self.target and self.repository.merge_base(self.target, head)) or head
        if self.repository.is_shallow:
            self.repository.fetch(head)
        # In a new process: the open reader still takes the head for the start of history.
        parent = self.repository.run("rev-parse", "--verify", "--quiet", f"{head}^", ok=(0, 1))
        return parent.decode().strip() or head

    @property
    def target_branch(self) -> str:
        """The name of the branch that the work is on or is for. Empty if the CI does not say."""
        if name := self._target_name:
            return name.split("/", 2 + self.default_is_remote)[-1]
        return (self._event and self._event.branch) or ""

    @cached_property
    def _target_name(self) -> str | None:
        if not self._in_ci:
            return self.repository.default_branch()
        head = self.repository.commit(self._head_name or "HEAD")
        return fetched_target(self.repository, self._event, self._options.base or "", head)

    @cached_property
    def tip(self) -> str | None:
        """The latest commit of the branch that the work is for."""
        name, commit = self._target_name, self.repository.commit
        return name and (commit(name) or commit(name.replace("remotes/origin", "heads", 1)))

    @cached_property
    def target(self) -> str | None:
        """That branch, as it was without the work."""
        event, head, tip, repository = self._event, self.head, self.tip, self.repository
        if not (self._in_ci and head):
            return tip
        if tip:
            repository.deepen(head, tip)
        # Once it is merged, the tip holds the change and its edits to policy.
        if event and event.before and (not tip or repository.merge_base(tip, head) == head):
            repository.deepen(head, event.before)
            # A force push can leave a commit that the forge no longer has.
            is_lost = event.kind == "landed" and not repository.commit(event.before)
            return repository.commit(f"{head}^") if is_lost else self._commit(event.before, "The base")
        return tip

    @cached_property
    def _branch(self) -> str:
        """However a commit is named, it belongs to the branch whose tip it is."""
        repository, current = self.repository, self.repository.branch
        if not self.is_commit and (current or not self._in_ci):
            return current or f"HEAD in {self._workspace.root}"
        options = ("--format=%(refname:lstrip=2)", f"--points-at={self.head}", "refs/heads")
        branches = repository.run("for-each-ref", *options).decode(errors="replace").split()
        named = (self._head_name or "HEAD").removeprefix("refs/heads/")
        if found := next((name for name in (named, current, *branches) if name in branches), None):
            return found
        # Work trees share a ledger, but each has a HEAD of its own.
        return f"at {self._first_commit()}" if self._in_ci else f"{named} in {self._workspace.root}"

    def _first_commit(self) -> str | None:
        """Of the work. It stands for a branch that the CI does not name, since later pushes keep it."""
        if not (self.head and self.target):
            return self.head
        options = ("--no-merges", "--topo-order", "--reverse", f"{self.target}..{self.head}")
        return next(iter(self.repository.run("rev-list", *options).decode().split()), self.head)

    def _reached(self, ref: str, what: str) -> str:
        if ref == self.repository.empty_tree:
            return ref
        if self._in_ci and self.head:
            self.repository.deepen(self.head, ref)
        return self._commit(ref, what)

    def _commit(self, ref: str, what: str) -> str:
        if commit := self.repository.commit(ref):
            return commit
        raise self._unreachable(f"{what} {ref} is not a commit in this repository")

    def _left(self, commit: str, name: str | None) -> str:
        """Where the change left that commit. In a merge, the work tree already holds the other side."""
        if commit == self.repository.empty_tree:
            return commit
        merging = None if self.is_commit else self.repository.commit("MERGE_HEAD")
        if fork := self.repository.merge_base(commit, str(self.head), *filter(None, [merging])):
            return fork
        raise self._unreachable(f"The base {name} has no history in common with the change")

    def _unreachable(self, cause: str) -> HarnessError:
        return HarnessError(
            cause, SHALLOW_REMEDY if self.repository.is_shallow else "Check the name, or fetch it."
        )

    def _require_git(self) -> None:
        if not self._workspace.in_git:
            raise HarnessError("There is no git repository here, so no change to review", "Run `git init`.")
