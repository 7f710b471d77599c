"""What a command judges, the standard that it is held to, and the ledger."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from harnessctl.changes.change import Change
from harnessctl.changes.delta import Delta, deltas_between
from harnessctl.changes.exemptions import Exemptions, matching
from harnessctl.forges.interface import Event, Service
from harnessctl.ledger.entries import Ballot, Disputed, Judged, Noted
from harnessctl.ledger.ledger import Ledger
from harnessctl.ledger.local import LocalStore
from harnessctl.ledger.passes import Passes
from harnessctl.records.councils import RiskLevel
from harnessctl.records.errors import HarnessError
from harnessctl.records.evidence import SuiteRun
from harnessctl.records.models import ModelChoice
from harnessctl.records.verdicts import Loosening
from harnessctl.scope.base import Bases
from harnessctl.scope.position import Position
from harnessctl.scope.projects import nearest, only, projects_in
from harnessctl.secrets.masking import Masker
from harnessctl.workspace.epics import resolve_epic
from harnessctl.workspace.git.repository import TreeFiles
from harnessctl.workspace.links import refuse_links
from harnessctl.workspace.own_files import is_harness_data
from harnessctl.workspace.policy.loading import load_policy
from harnessctl.workspace.policy.model import Policy
from harnessctl.workspace.policy.tables import ModelSettings
from harnessctl.workspace.root import HARNESS_FOLDER, Workspace, find_workspace


@dataclass(frozen=True, kw_only=True)
class Scope:
    # The work tree, where results are written.
    local: Workspace
    # What is judged, and the side that sets the standard. On a laptop both are the work tree.
    content: Workspace
    trusted: Workspace
    policy: Policy
    position: Position
    ledger: Ledger
    masker: Masker
    # In a job whose policy moves the ledger or turns it off: the one on `origin`, if that can be read.
    usual_ledger: Ledger | None = None
    service: Service | None = None
    event: Event | None = None
    # The CI run, if this is one.
    pipeline: str | None = None
    notices: tuple[str, ...] = ()
    # For `review`; an epic's risk is in its state.
    risk_level: RiskLevel | None = None
    engine: str | None = None
    model: str | None = None
    fresh: bool = False
    # By the flag or by policy.
    report_only_flag: bool = False
    junit: tuple[Path, ...] = ()
    # Set once harnessctl has run the tests itself.
    own_tests: SuiteRun | None = None
    # Paths named in flags, which may be untracked without counting as unread.
    named_paths: tuple[str, ...] = ()
    run_programs: bool = True
    # The content is about to be released: a tag's job, or `attest`.
    is_releasing: bool = False
    in_hook: bool = False
    # Projects that review their own files in this run. None stands for the files that are in no project.
    left_to: frozenset[str | None] = frozenset()
    # Landed content is owed from here at the latest, as from the base of the run that it has a share in.
    owed_since: str | None = None
    # Loosenings on the base branch that keep its tip from being the standard.
    landed_unapproved: tuple[Loosening, ...] = ()
    _changes: dict[object, Change] = field(default_factory=dict, repr=False)

    @property
    def guarded(self) -> bool:
        """Whether the standard comes from a commit, so that the change cannot set its own."""
        return self.position.standard is not None

    @property
    def is_job(self) -> bool:
        return self.event is not None

    @property
    def is_shared(self) -> bool:
        return not isinstance(self.ledger.store, LocalStore)

    @property
    def report_only(self) -> bool:
        return self.report_only_flag or self.policy.report_only

    @property
    def accepts_rules(self) -> bool:
        return self.policy.engine == "rules"

    @property
    def passes(self) -> Passes:
        return Passes(self.ledger, self.local.harness, accepts_rules=self.accepts_rules)

    @property
    def bases(self) -> Bases:
        return Bases(self.position.repository, self.position.place, self.passes, self.owed_since)

    @property
    def project(self) -> str:
        return self.local.harness.removesuffix(HARNESS_FOLDER)

    @cached_property
    def projects(self) -> frozenset[str]:
        """Those of the trusted side. On a laptop, those that the change neither adds nor deletes."""
        position = self.position
        if position.standard:
            return projects_in(position.repository.tree(position.standard))
        if not (self.local.in_git and position.head and (found := projects_in(position.tree))):
            return frozenset()
        return found & projects_in(position.repository.tree(position.place.fork or position.head))

    def believes(self, entry: Ballot | Disputed) -> bool:
        """A job takes no laptop's word, nor that of a run which only said that it was some CI."""
        return not (self.pipeline and self.service) or (entry.pipeline or "").startswith(self.service.name)

    def covers(self, path: str) -> bool:
        """A file that is in no project is every project's, or jobs for each folder would leave it unread."""
        if not (self.project or self.left_to):
            return True
        owner = nearest(self.projects, path)
        return (owner is None or path.startswith(self.project)) and owner not in self.left_to

    def of_other_projects(self, paths: Iterable[str]) -> frozenset[str]:
        return frozenset(path for path in paths if nearest(self.projects, path) not in (None, self.project))

    def within(self, project: str, owed_since: str | None = None) -> "Scope":
        """A project's share of this run: its own files and standard, on the same ledger."""
        sides = (self.local, self.content, self.trusted)
        local, content, trusted = (replace(side, harness=project + HARNESS_FOLDER) for side in sides)
        for side in (trusted, content) if self.guarded else ():
            refuse_links(side, side.harness)
        own = replace(self, local=local, content=content, trusted=trusted, policy=load_policy(trusted))
        return replace(own, left_to=(self.projects | {None}) - {project}, owed_since=owed_since)

    def trusting(self, trusted: Workspace) -> "Scope":
        return replace(self, trusted=trusted, policy=load_policy(trusted), _changes={})

    def forked_at(self, commit: str) -> "Scope":
        return replace(self, position=self.position.forked_at(commit), _changes={})

    def owning(self, path: str) -> "Scope":
        owner = nearest(self.projects, path)
        return self.within(owner) if owner and owner.startswith(self.project) else self

    def deltas(self, base: str, tree: TreeFiles) -> list[Delta]:
        return only(self.covers, deltas_between(base, tree))

    def subject(self, epic_id: str | None) -> str:
        """The ledger's topic for rounds. An epic's are its own on every branch."""
        return subject_topic(self.local, f"epic {epic_id}" if epic_id else self.position.subject)

    def epic(self, name: str) -> str:
        if not self.position.is_commit:
            find_workspace(self.local.root / Path(self.local.harness).parent)
        return resolve_epic(self.content, name)

    def choice(self, settings: ModelSettings | None = None) -> ModelChoice:
        choice = self.policy.choice(settings, engine=self.engine, model=self.model)
        if choice.engine != "command" or not self.guarded:
            return choice
        from harnessctl.reviewers.command.files import trusted_words

        words = trusted_words(choice.engine_command, self.local, self.trusted)
        return choice.model_copy(update={"engine_command": words})

    def naming(self, paths: Iterable[Path]) -> "Scope":
        return replace(self, named_paths=(*self.named_paths, *in_repository(paths, self.local.root)))

    def go_unrecorded(self, error: HarnessError) -> str | None:
        """A notice, if the run may pass all the same. A model's unrecorded answer could be rerolled.

        What the shared ledger refused stays in this clone, for `ledger push`.
        """
        unsaved = self.ledger.unsaved
        if self.is_shared:
            with suppress(HarnessError):
                LocalStore(self.local.state_dir).append(unsaved.lines)
        runs = (entry for entry in Ledger(unsaved).stream() if isinstance(entry, Judged))
        if any(run.usage.requests for run in runs):
            return None
        is_a_forks = self.event and self.event.outside and not self.event.privileged
        return "This run is not on record" + (", since a fork cannot write." if is_a_forks else f". {error}")

    def change(self, base: str, reports: Sequence[str] = ()) -> Change:
        """`reports` are test reports, which may be untracked too."""
        position, names = self.position, (*self.named_paths, *reports)
        if (key := (base, names, self.project, self.left_to)) not in self._changes:
            loose = list(filter(self.covers, position.untracked))
            exemptions, place = self._exemptions(base), position.place
            own = {
                path for path in loose if path.startswith(f"{self.local.harness}/") or is_harness_data(path)
            }
            named = {path for path in loose if any(f"{path}/".startswith(f"{name}/") for name in names)}
            spared = own | named | matching(exemptions.globs, loose)
            self._changes[key] = Change(
                base,
                position.head,
                position.repository.tree(base),
                position.tree,
                self.deltas(base, position.tree),
                exemptions,
                merged=position.repository.tree(place.fork) if place.fork else None,
                untracked=[path for path in loose if path not in spared],
                named_in_flags=sorted(named - own),
                own_untracked=own,
            )
        return self._changes[key]

    def _exemptions(self, base: str) -> Exemptions:
        """Even on a laptop they come from before the change, unless a person approved the present ones."""
        if isinstance(self.trusted.files, TreeFiles):
            return Exemptions(self.policy.exclude, self.trusted.files)
        if self.ledger.about(self.own_exemptions.name, Noted):
            return self.own_exemptions
        before = self.position.repository.tree(self.position.place.fork or base)
        try:
            return Exemptions(load_policy(self.local.viewing(before)).exclude, before)
        except HarnessError:
            return Exemptions((), before)  # A broken policy must not stop its own repair.

    @property
    def own_exemptions(self) -> Exemptions:
        return Exemptions(self.policy.exclude, self.position.tree)


def subject_topic(workspace: Workspace, name: str) -> str:
    return f"{workspace.harness} {name}"


def in_repository(paths: Iterable[Path], root: Path) -> tuple[str, ...]:
    resolved = (Path(path).resolve() for path in paths)
    return tuple(path.relative_to(root).as_posix() for path in resolved if root in path.parents)
