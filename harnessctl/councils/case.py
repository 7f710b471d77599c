"""The case before a council: what is judged, by whom and by what standard, and the digest of all that."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from harnessctl.councils.earlier import earlier_verdicts, history_document
from harnessctl.councils.epic_base import base_of_merged_work, is_usual_base
from harnessctl.councils.evidence import gather_evidence, in_repository
from harnessctl.councils.ledger import Ledger
from harnessctl.councils.seating import choice_for, risk_of, seat_council
from harnessctl.councils.venue import Venue
from harnessctl.dossier.change import Change, NoChange, load_change
from harnessctl.dossier.decisions import decision_documents
from harnessctl.dossier.delta import deltas_between
from harnessctl.dossier.documents import plan_documents
from harnessctl.dossier.evidence import evidence_documents
from harnessctl.dossier.model import Document, Dossier
from harnessctl.dossier.rules import rule_documents
from harnessctl.records.base import fingerprint
from harnessctl.records.errors import HarnessError
from harnessctl.records.evidence import EvidenceOrigin
from harnessctl.records.findings import Waiver
from harnessctl.records.models import ModelChoice
from harnessctl.records.verdicts import Verdict
from harnessctl.records.votes import FileCoverage, Vote
from harnessctl.reviewers.interface import Reviewer
from harnessctl.reviewers.prompting import prompt, system_prompt
from harnessctl.secrets.masking import Masker
from harnessctl.workspace.git import TreeFiles
from harnessctl.workspace.git_names import name_for_git
from harnessctl.workspace.pipeline import pipeline_id
from harnessctl.workspace.policy import load_policy
from harnessctl.workspace.snapshot import content_id, snapshot
from harnessctl.workspace.state import load_state


@dataclass(frozen=True)
class Case:
    venue: Venue
    # Without the parsed plan, which `gate` and a replay do not need; see `full_dossier`.
    dossier: Dossier
    seats: tuple[Reviewer, ...]
    waivers: Sequence[Waiver]
    # A fingerprint of what is judged. The digest adds the standard that it is judged by.
    content: str
    digest: str
    evidence_origin: EvidenceOrigin | None
    # The change's tree without the epic's untracked documents, as receipts and tools know it.
    tracked: TreeFiles | None

    @property
    def roles(self) -> list[str]:
        return [seat.role for seat in self.seats]

    @property
    def engine(self) -> str:
        return _engine(self.seats)

    @cached_property
    def examiner(self) -> ModelChoice | None:
        own = choice_for(self.venue, self.venue.policy.examiner)
        return (
            own if own.engine != "rules" else next((seat.choice for seat in self.seats if seat.choice), None)
        )

    def coverage(self) -> list[FileCoverage]:
        return self.dossier.change.coverage() if self.dossier.change else []

    def tree(self) -> TreeFiles | None:
        return self.tracked or _tree(self.venue)

    def full_dossier(self) -> Dossier:
        from harnessctl.dossier.plan import load_plan

        plan = load_plan(self.venue.content, self.venue.epic_id) if self.venue.epic_id else None
        return replace(self.dossier, plan=plan, tree=self.tree())

    def identifying_fields(self) -> dict[str, Any]:
        """The fields of a verdict that say what it is about."""
        council, change = self.venue.council, self.dossier.change
        return {
            "council_type": council.type,
            "epic_id": self.venue.epic_id,
            "stage": council.stage,
            "risk_level": self.dossier.risk,
            "digest": self.digest,
            "base": change.base if change else None,
            "head": change.head if change else None,
            "pipeline": pipeline_id(),
            **self.evidence_fields(),
        }

    def evidence_fields(self) -> dict[str, Any]:
        return {"evidence": list(self.dossier.evidence), "evidence_origin": self.evidence_origin}


def open_case(
    venue: Venue,
    *,
    judged_from: str | None = None,
    needs_change: bool = True,
    recorded: Verdict | Vote | None = None,
) -> Case:
    """`judged_from` is a verdict's own base, and `recorded` has the evidence to use if none is given.

    Votes made elsewhere, and overrides, can do without a change.
    """
    council, policy, masker = venue.council, venue.policy, Masker(venue.local.state_dir)
    evidence = gather_evidence(venue, masker, recorded)
    change = _change(venue, judged_from, needs_change, evidence.files) if council.judges_change else None
    tracked = change.tree if change else None
    documents: list[Document] = plan_documents(venue.content, venue.epic_id, council) if venue.epic_id else []
    documents += decision_documents(
        venue.content, venue.trusted if venue.guarded else venue.content, policy, venue.epic_id
    )
    change = change and _with_untracked(change, documents)
    risk = risk_of(venue, change)
    seats = seat_council(venue, risk, change)
    waivers = Ledger(venue).waivers()
    earlier: dict[str, Verdict] = {}
    if council.type == "release_council":
        earlier = earlier_verdicts(venue, _engine(seats), waivers)
        documents.append(history_document(venue, earlier, waivers, change, documents))
    rules = rule_documents(venue.trusted, [file.path for file in change.files] if change else ())

    covers_tree = council.type == "release_council" or (council.judges_change and not change)
    tree = (change.tree if change else _tree(venue)) if covers_tree else None
    work = fingerprint(_texts(documents), change and change.identity(), tree and content_id(tree))
    tests = evidence.bearing_on(work, change)
    results = evidence_documents(tests)
    content = fingerprint(work, _texts(results)) if results else work
    standard = (
        [(seat.role, seat.standard) for seat in seats],
        [system_prompt(council, policy.language), prompt("examiner"), prompt("criteria")],
        policy.model_dump(mode="json", exclude_defaults=True),
        change and change.exclude,
        _texts(rules),
        [(waiver.finding.id, waiver.finding.severity, waiver.finding.quote) for waiver in waivers],
    )
    dossier = Dossier(
        council=council,
        risk=risk,
        policy=policy,
        workspace=venue.content,
        trusted=venue.trusted,
        masker=masker,
        documents=(*documents, *results, *rules),
        evidence=tuple(tests),
        change=change,
        earlier_verdicts=earlier,
    )
    # Unread files never pass a council, but an override would otherwise cover whatever they become.
    unread = (
        [(venue.local.root / os.fsdecode(name_for_git(path))).lstat() for path in change.untracked]
        if change
        else []
    )
    stamps = [(file.st_size, file.st_mtime_ns) for file in unread]
    digest = fingerprint(council.type, venue.epic_id, content, risk, standard, stamps)
    return Case(venue, dossier, seats, waivers, content, digest, evidence.origin(work), tracked)


def _engine(seats: Sequence[Reviewer]) -> str:
    return next((seat.choice.engine for seat in seats if seat.choice), "rules")


def _texts(documents: Sequence[Document]) -> list[tuple[str, str]]:
    return [(document.path, document.text) for document in documents]


def _tree(venue: Venue) -> TreeFiles | None:
    if isinstance(venue.content.files, TreeFiles):
        return venue.content.files
    return snapshot(venue.local) if venue.local.in_git else None


def _change(venue: Venue, judged_from: str | None, needed: bool, reports: Sequence[str]) -> Change | None:
    options, root = venue.options, venue.local.root
    if not needed and not venue.local.in_git:
        return None

    def measured_from(base: str | None) -> Change:
        change = load_change(
            venue.local,
            venue.policy,
            base=base,
            exact_base=judged_from is not None,
            head=options.head,
            staged=options.staged,
            recorded_base=load_state(venue.content, venue.epic_id).base_commit if venue.epic_id else None,
            exempt=[*in_repository(options.exempt, root), *reports],
        )
        if not venue.guarded:
            change.exclude = _exclusions_at(venue, change.base_tree)
        return change

    try:
        change = measured_from(judged_from or options.base)
        if judged_from or not (venue.epic_id and is_usual_base(venue, change.base)):
            return change
        earlier = base_of_merged_work(venue, change)
        return measured_from(earlier) if earlier else change
    except NoChange:
        if needed:
            raise
        return None


def _with_untracked(change: Change, documents: Sequence[Document]) -> Change:
    """The change as it will be once the epic's own documents are committed. They are read either way."""
    paths = {document.path for document in documents}.intersection(change.untracked)
    if not paths:
        return change
    repository = change.tree.repository
    with repository.scratch_index() as index:
        index.run("read-tree", change.tree.id)
        index.run(
            "update-index", "--add", "-z", "--stdin", stdin=b"\0".join(map(name_for_git, paths)) + b"\0"
        )
        tree = TreeFiles(repository, index.run("write-tree").decode().strip())
    unread = [path for path in change.untracked if path not in paths]
    return replace(change, tree=tree, deltas=deltas_between(change.base, tree), untracked=unread)


def _exclusions_at(venue: Venue, base: TreeFiles) -> tuple[str, ...]:
    """A change cannot exclude its own files. A broken policy at the base must not stop its repair."""
    try:
        return load_policy(venue.local.viewing(base)).exclude
    except HarnessError:
        return ()
