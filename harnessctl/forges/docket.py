"""Which councils a change calls for."""

import posixpath
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

from harnessctl.councils.earlier import earlier_verdicts
from harnessctl.councils.epic_base import base_of_merged_work
from harnessctl.councils.ledger import REVIEW, Ledger
from harnessctl.councils.options import Options
from harnessctl.councils.venue import Venue, recorded_base
from harnessctl.dossier.base import BaseFinder
from harnessctl.dossier.change import Change, NoChange
from harnessctl.dossier.delta import deltas_between
from harnessctl.dossier.documents import plan_documents
from harnessctl.dossier.specs.discovery import find_spec_folders
from harnessctl.forges import stand_ins
from harnessctl.forges.soundness import require_sound_standard
from harnessctl.forges.stages import councils_at, councils_for_move, gates_crossed, is_past
from harnessctl.forges.tags import LastRelease
from harnessctl.records.base import fingerprint
from harnessctl.records.councils import COUNCILS, Council, CouncilType, RiskLevel, highest_risk
from harnessctl.records.errors import HarnessError
from harnessctl.workspace.epics import epic_ids, epic_path, load_epic, resolve_epic, spec_path
from harnessctl.workspace.git import Repository
from harnessctl.workspace.own_files import is_harness_data
from harnessctl.workspace.root import Workspace
from harnessctl.workspace.state import load_state
from harnessctl.workspace.tasks import TaskFiles

_ACCEPTANCE, _RELEASE = COUNCILS["acceptance_council"], COUNCILS["release_council"]


@dataclass(frozen=True)
class Item:
    council: Council
    # None for `review`.
    epic_id: str | None
    options: Options

    @property
    def subject(self) -> str:
        return self.epic_id or REVIEW

    @property
    def key(self) -> str:
        return f"{self.subject}/{self.council.type}"


@dataclass
class Docket:
    change: Change
    # The same for the same edits under the same policy, on any base.
    identity: str
    options: Options
    # The head, with the stand-in epics.
    content: Workspace
    # `review` as it would sit, and whether the change has anything for it to read.
    review: Item
    needs_reading: bool = False
    # Those at the head, and those that the change deletes, which are judged as the base has them.
    epics: set[str] = field(default_factory=set)
    deleted: set[str] = field(default_factory=set)
    items: list[Item] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    _read: dict[tuple[str, CouncilType], dict[str, str]] = field(default_factory=dict)

    def documents(self, subject: str, council: Council) -> dict[str, str]:
        key = (subject, council.type)
        if key not in self._read:
            self._read[key] = dict(_documents(self.content, *key) or ())
        return self._read[key]


def docket_for(venue: Venue) -> Docket:
    """`venue` is that of `review`."""
    docket = _empty_docket(venue, str(venue.options.base))
    if not docket.change.deltas:
        cause = f"There is no change to review between the base {docket.change.base[:12]} and the head"
        raise NoChange(cause, "Push a change, or name an earlier commit with `--base REF`.")
    _Planner(venue, docket).plan()
    return docket


def release_docket(venue: Venue, last: LastRelease, named: Collection[str] = ()) -> Docket:
    """For a tag: the `named` epics and the accepted ones changed since `last`, or else `review`."""
    head = str(venue.options.head)
    docket = _empty_docket(venue, last.commit or Repository(venue.local.root).empty_tree)
    paths = [delta.path for delta in docket.change.deltas]
    released = [resolve_epic(venue.content, name) for name in named] + [
        epic_id
        for epic_id in _touched(venue.content, paths)
        if is_past(load_state(venue.content, epic_id).current_stage, "VERIFY")
    ]
    for epic_id in dict.fromkeys(released):
        began = recorded_base(venue.content, epic_id, head)
        options = replace(docket.options, base=began or docket.options.base)
        release = replace(venue, council=_RELEASE, epic_id=epic_id)
        said = earlier_verdicts(release, "rules", Ledger(release).waivers()).get(_ACCEPTANCE.type)
        # The release council may refuse to build on the checks alone.
        is_accepted = said and said.passed and (said.override or said.engine != "rules")
        councils = [_RELEASE] if is_accepted else [_ACCEPTANCE, _RELEASE]
        docket.items += [Item(council, epic_id, options) for council in councils]
    # An epic is measured from its own base, which may be later than what a tag was refused for.
    may_hide_it = last.refused_since and not any(_reads_it_all(item, docket) for item in docket.items)
    if may_hide_it or not docket.items:
        docket.items.append(docket.review)
    return docket


def _reads_it_all(item: Item, docket: Docket) -> bool:
    base, change = str(item.options.base), docket.change
    return item.council is _ACCEPTANCE and (
        base == change.base or change.tree.repository.merge_base(base, change.base) == base
    )


def _empty_docket(venue: Venue, base: str) -> Docket:
    repository = Repository(venue.local.root)
    head = str(repository.commit(str(venue.options.head)))
    fork, tree = BaseFinder(repository, head, work_tree=False).named(base).commit, repository.tree(head)
    deltas = deltas_between(fork, tree)
    edits = sorted((half.path, half.old, half.new) for delta in deltas for half in delta.halves())
    identity = fingerprint(edits, venue.policy.model_dump(mode="json", exclude_defaults=True))
    change = Change(fork, head, repository.tree(fork), tree, deltas, venue.policy.exclude)
    options = replace(venue.options, base=fork, head=head)
    return Docket(change, identity, options, venue.content, Item(_ACCEPTANCE, None, options))


class _Planner:
    def __init__(self, venue: Venue, docket: Docket) -> None:
        self._venue, self._docket = venue, docket
        self._base, self._head = venue.local.viewing(docket.change.base_tree), venue.content
        self._before, self._after = set(epic_ids(self._base)), set(epic_ids(self._head))
        self._paths = [half.path for delta in docket.change.deltas for half in delta.halves()]
        self._due: dict[str, set[CouncilType]] = {}
        # Epics that the change takes past acceptance, which must be judged even if it has no code.
        self._accepting: set[str] = set()
        self._stand_ins: dict[str, bytes] = {}
        self._merged = set(epic_ids(venue.trusted))
        self._risks: dict[str, RiskLevel] = {}

    def plan(self) -> None:
        require_sound_standard(self._venue, self._base, self._paths)
        for epic_id in dict.fromkeys(_touched(self._head, self._paths) + _touched(self._base, self._paths)):
            self._due[epic_id] = self._kept(epic_id) if epic_id in self._after else self._deleted(epic_id)
        repository, docket = Repository(self._head.root), self._docket
        docket.epics, docket.deleted = self._after, self._due.keys() - self._after
        for epic_id in sorted(docket.deleted):
            self._stand_ins |= stand_ins.for_deleted_epic(self._base, self._head, epic_id)
        self._add_spec_folders()
        head = stand_ins.commit_with(repository, str(docket.options.head), self._stand_ins)
        docket.content = self._head.viewing(repository.tree(head))
        docket.options = replace(docket.options, head=head)

        items = [
            Item(council, epic_id, docket.options)
            for epic_id, due in self._due.items()
            for council in COUNCILS.values()
            if council.type in due
        ]
        read = {
            path
            for item in items
            if not item.council.judges_change
            for path in docket.documents(item.subject, item.council)
        }
        unread = {path for path in self._paths if not is_harness_data(path) and path not in read}
        docket.needs_reading = bool(unread)
        docket.items = [
            self._with_merged_work(item) if item.council.judges_change else item
            for item in items
            if unread or not item.council.judges_change or item.epic_id in self._accepting
        ]
        touched = highest_risk("low", *self._risks.values())
        risk = highest_risk(self._venue.options.risk_level or "medium", touched)
        docket.review = replace(docket.review, options=replace(docket.review.options, risk_level=risk))
        # A low-risk epic's acceptance is no cover for the code of a riskier one.
        if unread and not any(
            item.council is _ACCEPTANCE
            and item.subject in self._after
            and self._risks.get(item.subject, touched) == touched
            and self._shows(item, unread)
            for item in docket.items
        ):
            docket.items.append(docket.review)
        self._note_other_projects()

    def _note_other_projects(self) -> None:
        """Their specs and stages look like bookkeeping from here, and no council of this job reads them."""
        own = self._head.harness
        other = next((p for p in self._paths if is_harness_data(p) and not p.startswith(f"{own}/")), None)
        if other is None:
            return
        folder = f"/{other}".partition("/.harness/")[0].lstrip("/") or "."
        cause = f"This job does not judge the epics of the project in {folder}"
        remedy = "Run a job in that folder, with the action's `directory` or with `-C`."
        if not (self._docket.items or self._head.files.under(own) or self._base.files.under(own)):
            raise HarnessError(cause, remedy)
        self._docket.notices.append(f"{cause}. {remedy}")

    def _kept(self, epic_id: str) -> set[CouncilType]:
        after = self._stage(self._head, epic_id)
        if epic_id in self._before:
            before = self._stage(self._base, epic_id)
        else:
            # `epic link` starts an epic at PLAN.
            before = "PLAN" if load_epic(self._head, epic_id).linked and is_past(after, "SPEC") else "IDEA"
        if "acceptance_council" in gates_crossed(before, after) or (after == "DONE" != before):
            self._accepting.add(epic_id)
        due = councils_for_move(before, after)
        merged = self._stage(self._venue.trusted, epic_id) if epic_id in self._merged else after
        if before == after and is_past(merged, after):
            # The epic has moved on since the branch left, and that is the stage these edits will land in.
            due, after = due | councils_at(merged), merged
            self._docket.notices.append(f"{epic_id} is at {merged} on the base branch. Update this branch.")
        # A plan that is rewritten after its gate goes back through it.
        if is_past(after, "PLAN") and _plan_differs(epic_id, self._base, self._head):
            due.add("plan_council")
        return due

    def _deleted(self, epic_id: str) -> set[CouncilType]:
        """Judged as the base has it. Its spec and plan matter only if they may live on under a new name."""
        stage, may_be_renamed = self._stage(self._base, epic_id), bool(self._after - self._before)
        due = councils_at(stage) if stage != "DONE" else set()
        return {council for council in due if COUNCILS[council].judges_change or may_be_renamed}

    def _stage(self, side: Workspace, epic_id: str) -> str:
        """Also notes the epic's risk on that side."""
        state = load_state(side, epic_id)
        self._risks[epic_id] = highest_risk(self._risks.get(epic_id, "low"), state.risk_level)
        return state.current_stage

    def _add_spec_folders(self) -> None:
        folders = find_spec_folders(self._head.files, posixpath.dirname(self._head.harness))
        above = _with_parents(self._paths)
        folders = [folder for folder in folders if folder in above]
        linked = {_linked(self._head, epic_id) for epic_id in self._after} if folders else set()
        epics = dict(stand_ins.for_spec_folder(self._head, name) for name in folders if name not in linked)
        if not epics:
            return
        repository = Repository(self._head.root)
        records = {path: data for files in epics.values() for path, data in files.items()}
        then, now = (
            self._head.viewing(repository.tree(stand_ins.commit_with(repository, str(commit), records)))
            for commit in (self._docket.change.base, self._docket.change.head)
        )
        for epic_id, files in epics.items():
            # Ticking off tasks does not reopen the plan.
            if _plan_differs(epic_id, then, now):
                self._stand_ins |= files
                self._due[epic_id] = councils_at(load_state(now, epic_id).current_stage)

    def _with_merged_work(self, item: Item) -> Item:
        base = base_of_merged_work(replace(self._venue, epic_id=item.epic_id), self._docket.change)
        return replace(item, options=replace(item.options, base=base)) if base else item

    def _shows(self, item: Item, paths: set[str]) -> bool:
        """Measured from an earlier base, an edit that undoes a later one is no change at all."""
        base, change = str(item.options.base), self._docket.change
        if base == change.base:
            return True
        if not change.tree.repository.commit(base):
            return False
        merged = {half.path for delta in deltas_between(base, change.base_tree) for half in delta.halves()}
        return paths.difference(self._docket.documents(item.subject, item.council)).isdisjoint(merged)


def _touched(side: Workspace, paths: list[str]) -> list[str]:
    changed, tasks = _with_parents(paths), TaskFiles(side)

    def own_paths(epic_id: str) -> Iterator[str | None]:
        yield from (epic_path(side, epic_id), spec_path(side, epic_id), side.path("features", epic_id))
        yield from tasks.of(epic_id)
        yield _linked(side, epic_id)

    return [epic_id for epic_id in epic_ids(side) if not changed.isdisjoint(own_paths(epic_id))]


def _with_parents(paths: list[str]) -> set[str]:
    return {path.rsplit("/", depth)[0] for path in paths for depth in range(path.count("/") + 1)}


def _linked(side: Workspace, epic_id: str) -> str | None:
    """One broken epic must not stop the changes that leave it alone."""
    try:
        return load_epic(side, epic_id).linked
    except HarnessError:
        return None


def _documents(side: Workspace, epic_id: str, council: CouncilType) -> list[tuple[str, str]] | None:
    """None if they cannot be read; the council will say why."""
    try:
        return [(shown.path, shown.text) for shown in plan_documents(side, epic_id, COUNCILS[council])]
    except HarnessError:
        return None


def _plan_differs(epic_id: str, then: Workspace, now: Workspace) -> bool:
    return _documents(then, epic_id, "plan_council") != _documents(now, epic_id, "plan_council")
