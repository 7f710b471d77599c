"""Where a council sits: the content under review, and the side that is trusted to set the standard."""

from dataclasses import dataclass, replace
from pathlib import Path

from harnessctl.councils.options import Options
from harnessctl.dossier.base import SHALLOW_REMEDY
from harnessctl.records.base import fingerprint
from harnessctl.records.councils import Council
from harnessctl.records.errors import HarnessError
from harnessctl.records.text import slugify
from harnessctl.workspace.epics import resolve_epic
from harnessctl.workspace.event import COMMIT_ID, Event, current_event
from harnessctl.workspace.files import read_record
from harnessctl.workspace.git import Repository
from harnessctl.workspace.links import refuse_links
from harnessctl.workspace.policy import Policy, load_policy
from harnessctl.workspace.root import Workspace, find_workspace, workspace_at
from harnessctl.workspace.state import State, state_path


@dataclass(frozen=True)
class Venue:
    council: Council
    # None for `review`.
    epic_id: str | None
    options: Options
    # The work tree, where results are written.
    local: Workspace
    # The work tree or `--head`.
    content: Workspace
    # The work tree or `--policy-ref`.
    trusted: Workspace
    policy: Policy
    # Outside the work tree, so that no commit can plant anything in it.
    private: Path

    @property
    def guarded(self) -> bool:
        """Whether the records in the work tree are part of a change that must not judge itself."""
        return self.options.policy_ref is not None

    def of(self, council: Council) -> "Venue":
        return replace(self, council=council)

    def path(self, name: str) -> str:
        """A file or folder of this council's, such as `verdict-{}.json`."""
        assert self.epic_id
        return self.local.path("features", self.epic_id, "councils", name.format(self.council.type))


def open_venue(council: Council, epic: str | None, options: Options) -> Venue:
    local = find_workspace(Path(options.directory), required=False)
    event, asked = current_event(local), options
    if event:
        options = options_for(event, local, options)
    if epic is not None and options.head is None:
        find_workspace(Path(options.directory))
    local = _trusted_home(local, options)
    content, trusted = _at(local, options.head), _at(local, options.policy_ref)
    if options.policy_ref:
        for side in (trusted, content):
            refuse_links(side, side.harness)
    epic_id = None if epic is None else resolve_epic(content, epic)
    if event and epic_id and asked.base is None and event.kind in ("landed", "tag"):
        # Work that has landed is measured from where the epic began, not from the last push.
        began = recorded_base(content, epic_id, options.head or "HEAD")
        options = replace(options, base=None) if began or event.kind == "tag" else options
    # An epic's own files remember for it on every branch.
    memory = (
        "work-tree" if epic_id and options.policy_ref is None else options.memory or _branch(local, options)
    )
    private = memory_folder(local, memory)
    return Venue(council, epic_id, options, local, content, trusted, load_policy(trusted), private)


def options_for(event: Event, local: Workspace, options: Options) -> Options:
    """Fills in from the event what no flag gave, and fetches what a shallow clone lacks."""
    if options.memory == event.memory and options.policy_ref:
        return options  # They have been through here already.
    repository = Repository(local.root)
    present = event.base if options.base and options.policy_ref else _present_base(repository, event)
    head = None if options.staged else options.head or event.head
    base = options.base or (None if options.staged else present)
    policy_ref = options.policy_ref or event.target or present or event.head
    if options.policy_ref is None and policy_ref.startswith("origin/"):
        _refresh(repository, policy_ref)
    _fetch(repository, head or "HEAD", [ref for ref in dict.fromkeys((base, policy_ref)) if ref])
    if event.kind == "tag" and options.policy_ref is None:
        # A tag is held to the standard that was merged when it was cut.
        policy_ref = repository.merge_base(policy_ref, event.head) or policy_ref
    return replace(
        options,
        base=base,
        head=head,
        policy_ref=policy_ref,
        memory=options.memory or event.memory,
        run_programs=options.run_programs and not (event.outside and event.privileged),
    )


def recorded_base(side: Workspace, epic_id: str, head: str) -> str | None:
    """The commit that the epic's work started from, fetched if need be."""
    state = read_record(side.files, state_path(side, epic_id), State)
    if not (state and state.base_commit and COMMIT_ID.fullmatch(state.base_commit)):
        return None
    Repository(side.root).deepen(head, state.base_commit)
    return state.base_commit


def memory_folder(workspace: Workspace, memory: str) -> Path:
    return workspace.state_dir / "memory" / f"{slugify(memory)}-{fingerprint(memory, workspace.harness)[:12]}"


def _present_base(repository: Repository, event: Event) -> str | None:
    """GitHub's payload can name an old commit of the base branch, and a re-run always reuses it."""
    if not (event.base_branch and event.base):
        return event.base
    _refresh(repository, event.base_branch)
    repository.deepen(event.head, event.base, event.base_branch)
    tip = repository.commit(event.base_branch)
    if tip is None or tip == event.base or repository.merge_base(event.base, tip) != event.base:
        return event.base
    # Once it is merged, the tip holds the change and its edits to policy.
    return event.base if repository.merge_base(event.head, tip) == event.head else tip


def _refresh(repository: Repository, ref: str) -> None:
    """A runner may reuse its clone, where the branch and its policy are as an earlier job left them."""
    if repository.commit(ref):
        refspec = f"+refs/heads/{ref.removeprefix('origin/')}:refs/remotes/{ref}"
        repository.run(
            "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "origin", refspec, ok=(0, 1, 128)
        )


def _fetch(repository: Repository, head: str, others: list[str]) -> None:
    missing = [ref for ref in others if not repository.merge_base(ref, head) and ref != repository.empty_tree]
    if not missing:
        return
    repository.deepen(head, *missing)
    for ref in (head, *missing):
        if repository.commit(ref) is None:
            remedy = SHALLOW_REMEDY if repository.is_shallow else "Fetch it before this step."
            raise HarnessError(f"{ref} is not in this clone and could not be fetched", remedy)


def _trusted_home(local: Workspace, options: Options) -> Workspace:
    """Adding or deleting a nested `.harness/` must not choose which policy applies."""
    start = Path(options.directory).resolve()
    if options.policy_ref is None or start == local.root:
        return local
    trusted = _at(local, options.policy_ref).files
    for folder in (start, *start.parents):
        if folder.is_relative_to(local.root):
            home = workspace_at(folder)
            if trusted.under(home.harness):
                return home
    return local


def _at(workspace: Workspace, ref: str | None) -> Workspace:
    if ref is None:
        return workspace
    if not workspace.in_git:
        raise HarnessError(f"There is no git repository here to find {ref} in", "Run `git init`.")
    return workspace.viewing(Repository(workspace.root).tree(ref))


def _branch(workspace: Workspace, options: Options) -> str:
    """However a commit is named, it has the memory of the branch whose tip it is."""
    if not workspace.in_git:
        return "HEAD"
    repository = Repository(workspace.root)
    if options.head is None and repository.branch:
        return repository.branch
    named = (options.head or "HEAD").removeprefix("refs/heads/")
    tip = repository.commit(options.head or "HEAD")
    listing = tip and repository.run(
        "for-each-ref", "--format=%(refname:lstrip=2)", f"--points-at={tip}", "refs/heads"
    )
    branches = (listing or b"").decode(errors="replace").split()
    # Work trees share a state folder, but each has a HEAD of its own.
    unnamed = f"{named} in {workspace.root}" if named.startswith("HEAD") else named
    return next((name for name in (named, repository.branch, *branches) if name in branches), unnamed)
