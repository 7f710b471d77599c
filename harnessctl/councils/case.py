"""One council on one subject: its dossier, its seats, and what it owes."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from harnessctl.councils.accept import Need, NoVerdict, Stale, accept
from harnessctl.councils.earlier import Earlier
from harnessctl.councils.owed import Owed
from harnessctl.councils.upgrade import import_stored
from harnessctl.dossier.change import Change
from harnessctl.dossier.decisions import decision_documents
from harnessctl.dossier.documents import plan_documents
from harnessctl.dossier.evidence import evidence_documents
from harnessctl.dossier.model import Document, Dossier
from harnessctl.dossier.rules import rule_documents
from harnessctl.findings.answers import answered
from harnessctl.findings.history import FindingHistory
from harnessctl.findings.texts import DossierTexts
from harnessctl.findings.waiving import Waiving
from harnessctl.ledger.entries import Ballot, Entry, Judged, Overridden
from harnessctl.ledger.rounds import loop_of
from harnessctl.records.base import fingerprint
from harnessctl.records.councils import COUNCILS, Council
from harnessctl.records.errors import HarnessError
from harnessctl.records.findings import Finding
from harnessctl.records.models import ModelChoice
from harnessctl.records.verdicts import Override, Verdict
from harnessctl.reviewers.interface import Reviewer
from harnessctl.reviewers.prompting import prompt, system_prompt
from harnessctl.scope.approvals import Approvals
from harnessctl.scope.claim import authors_claim
from harnessctl.scope.evidence import Evidence, given_evidence, with_history
from harnessctl.scope.measuring import Measured, already_passed, measure, unreadable_in
from harnessctl.scope.position import DEFAULT_BRANCH
from harnessctl.scope.resolve import Scope, subject_topic
from harnessctl.scope.seats import risk_of, seat_council, stated_risk
from harnessctl.workspace.git import TreeFiles
from harnessctl.workspace.git_names import name_for_git
from harnessctl.workspace.policy import with_inherited
from harnessctl.workspace.snapshot import content_id

if TYPE_CHECKING:
    from harnessctl.dossier.plan import Plan

# A branch may live for ever. An epic's entries are few, and its rounds are counted from the first.
_BRANCH_ENTRIES = 200
# Jobs can overlap, so the last one alone may not know of every blocker.
_OVERLAPPING_RUNS = 20
_PROMPTS = ("examiner", "criteria", "requirements", "follow-ups", "division", "joint")


@dataclass(frozen=True)
class Case:
    scope: Scope
    # Without the parsed plan and the tree, which `gate` and a replay may not need; see `full_dossier`.
    dossier: Dossier
    seats: tuple[Reviewer, ...]
    owed: Owed
    history: FindingHistory
    evidence: Evidence
    # A fingerprint of all that the seats are asked. The digest adds the waivers.
    question: str

    @property
    def subject(self) -> str:
        return self.history.subject

    @property
    def engine(self) -> str:
        return next((seat.choice.engine for seat in self.seats if seat.choice), "rules")

    @cached_property
    def examiner(self) -> ModelChoice | None:
        own = self.scope.choice(self.scope.policy.examiner)
        return (
            own if own.engine != "rules" else next((seat.choice for seat in self.seats if seat.choice), None)
        )

    @property
    def tree(self) -> TreeFiles | None:
        """Without the epic's untracked documents, as receipts and tools know it."""
        return self.scope.position.tree if self.scope.local.in_git else None

    @cached_property
    def plan(self) -> "Plan | None":
        from harnessctl.dossier.plan import load_plan

        return load_plan(self.scope.content, self.owed.epic_id) if self.owed.epic_id else None

    def full_dossier(self) -> Dossier:
        change = self.dossier.change
        claim = authors_claim(self.scope, change) if change and self.examiner else ""
        given = answered(self.scope.ledger, self.history.texts, self.owed.waiving.waivers)
        return replace(
            self.dossier,
            plan=self.plan,
            tree=self.tree,
            claim=claim,
            follow_ups=self._follow_ups(),
            answered=given,
        )

    def _follow_ups(self) -> tuple[Finding, ...]:
        if self.owed.council.type != "acceptance_council" or not self.owed.epic_id:
            return ()
        runs = self.scope.ledger.about(self.subject, Judged)
        last = {run.council: run for run in runs if run.passed and not COUNCILS[run.council].judges_change}
        ballots = filter(None, map(self.ballot_of, last.values()))
        return tuple(
            found
            for ballot in ballots
            for found in ballot.findings
            if found.stands and not found.check and found.severity != "low"
        )

    def ballot_of(self, run: Judged) -> Ballot | None:
        ballots = self.scope.ledger.about(run.content, Ballot)
        return next((ballot for ballot in ballots if ballot.at == run.ballot), None)

    def accepted(self, need: Need = Need.FRESH) -> Verdict:
        owed = self.owed
        passed = (
            self.scope.passes.passed_edits(owed.edits, owed.stated_risk, enforced=True)
            if need is Need.STILL_GOOD
            else ()
        )
        return accept(owed, self.ballot_of, need, passed)


def standing(
    scope: Scope, council: Council, epic_id: str | None, need: Need = Need.FRESH
) -> tuple[Case, Verdict]:
    """Raises if no recorded run counts. One that read more than is owed counts from its own base."""
    case = open_case(scope, council, epic_id, needs_change=False)
    last, span = next(reversed(case.owed.loop.runs), None), case.owed.range
    is_fresh = any(run.digest == case.owed.digest and run.complete for run in case.owed.loop.runs)
    if not is_fresh and last and last.base and last.complete and not (span and span.base == last.base):
        with suppress(HarnessError):
            wider = open_case(scope, council, epic_id, base=last.base)
            if wider.owed.is_complete and (need is not Need.FRESH or wider.owed.digest == last.digest):
                case = wider
    return case, case.accepted(need)


def open_case(
    scope: Scope,
    council: Council,
    epic_id: str | None,
    *,
    needs_change: bool = True,
    base: str | None = None,
    read_elsewhere: Collection[str] = (),
) -> Case:
    """Votes made elsewhere, and overrides, can do without a change.

    `read_elsewhere` are files that another council of the same job answers for.
    """
    import_stored(scope, epic_id)
    entries = scope.ledger.about(scope.subject(epic_id), Entry, last=None if epic_id else _BRANCH_ENTRIES)
    runs = [entry for entry in entries if isinstance(entry, Judged)]
    documents = plan_documents(scope.content, epic_id, council) if epic_id else []
    documents += decision_documents(
        scope.content, scope.trusted if scope.guarded else scope.content, scope.policy, epic_id
    )
    evidence, measured = Evidence(), None
    if council.judges_change:
        evidence = given_evidence(scope, runs)
        measured = measure(
            scope, council, epic_id, runs, documents, evidence.reports, base, needed=needs_change
        )
    change = measured.change if measured else None
    content, tree = _content(scope, council, documents, change)
    if council.judges_change:
        evidence = with_history(evidence, scope, [run for run in runs if run.content == content], tree)

    stated, risk = stated_risk(scope, epic_id), risk_of(scope, epic_id, change)
    if measured:
        change = measured.change.without(
            {*read_elsewhere, *already_passed(scope, council, epic_id, measured)}
        )
    is_release = council.type == "release_council"
    earlier = _earlier(scope, str(epic_id), change, runs) if is_release else Earlier()
    with_criteria = council.type != "light_council" and not earlier.criteria
    seats = seat_council(scope, council, risk, change, with_criteria=with_criteria, is_review=not epic_id)
    trusted = with_inherited(scope.trusted) if scope.policy.extends else scope.trusted
    rules = rule_documents(trusted, [delta.path for delta in change.deltas] if change else ())
    approvals = Approvals(scope, council, epic_id, runs)
    dossier = Dossier(
        council=council,
        risk=risk,
        policy=scope.policy,
        workspace=scope.content,
        trusted=scope.trusted,
        masker=scope.masker,
        documents=(*documents, *earlier.documents, *evidence_documents(evidence.tests), *rules),
        evidence=tuple(evidence.tests),
        change=change,
        earlier_verdicts=earlier.verdicts,
        was_released=earlier.was_released,
    )
    history = _history(scope, dossier, measured, epic_id, content, runs)
    blockers = history.blockers()
    waivers = approvals.waivers(change, [blocker.finding.id for blocker in blockers])

    standard = fingerprint(risk, _standard(scope, council, seats, rules, change))
    failing = sorted(test.name for test in evidence.tests if test.status == "failed")
    question = fingerprint(
        council.type, epic_id, content, standard, evidence.results, failing, earlier.account
    )
    owed = Owed(
        council=council,
        epic_id=epic_id,
        risk=risk,
        stated_risk=stated,
        roles=[seat.role for seat in seats],
        accepts_rules=scope.accepts_rules,
        report_only=scope.report_only,
        loop=loop_of(entries, council.type, can_escalate=epic_id is not None),
        content=content,
        standard=standard,
        digest=fingerprint(question, approvals.merged_waivers),
        spec=fingerprint(_texts([document for document in documents if document.kind in ("spec", "task")])),
        range=measured.range if measured else None,
        head=scope.position.head if change or scope.guarded else None,
        files=change.coverage() if change else (),
        edits=change.edits() if change else {},
        left_out=measured.left_out if measured else frozenset(),
        read_elsewhere=frozenset(read_elsewhere),
        unreadable=unreadable_in(change, scope) if change else (),
        tests=evidence.tests,
        results=evidence.results,
        criteria=earlier.criteria,
        blockers=blockers,
        waiving=Waiving(waivers, council, history.texts),
        unapproved=approvals.unapproved(),
        override=_override(scope, council, epic_id, content, standard),
        notices=[*scope.notices, *approvals.notices(), *evidence.notices, *earlier.notices],
    )
    return Case(scope, dossier, seats, owed, history, evidence, question)


def _override(
    scope: Scope, council: Council, epic_id: str | None, content: str, standard: str
) -> Override | None:
    """With no epic there is no release council, so on a tag `review` reads what was overridden unread."""
    given = [
        entry
        for entry in scope.ledger.about(content, Overridden)
        if (entry.council, entry.epic_id) == (council.type, epic_id) and entry.standard in (None, standard)
    ]
    if given and scope.position.on_tag and not epic_id:
        readings = (
            ballot.at
            for ballot in scope.ledger.about(content, Ballot)
            if (ballot.engine != "rules" or scope.accepts_rules) and all(v.answered for v in ballot.votes)
        )
        first_read = next(readings, None)
        given = [entry for entry in given if first_read and first_read < entry.at]
    return given[-1].override if given else None


def _content(
    scope: Scope, council: Council, documents: Sequence[Document], change: Change | None
) -> tuple[str, str]:
    """Fingerprints of what is judged, and of the whole tree. A release is judged whole, from any base."""
    tree = content_id(scope.position.tree) if council.judges_change and scope.local.in_git else None
    if change and council.type != "release_council":
        return fingerprint(_texts(documents), change.identity(), None), str(tree)
    whole = content_id(change.tree) if change else tree
    return fingerprint(_texts(documents), (change and change.untracked) or None, whole), tree or ""


def _standard(
    scope: Scope,
    council: Council,
    seats: Sequence[Reviewer],
    rules: Sequence[Document],
    change: Change | None,
) -> list[object]:
    # Unread files never pass a council, but an override would otherwise cover whatever they become.
    unread = (
        [(scope.local.root / os.fsdecode(name_for_git(path))).lstat() for path in change.untracked]
        if change
        else []
    )
    return [
        [(seat.role, seat.standard) for seat in seats],
        [system_prompt(council, scope.policy.language), *map(prompt, _PROMPTS)],
        scope.policy.model_dump(mode="json", exclude_defaults=True, exclude={"report_only"}),
        _texts(rules),
        [(file.st_size, file.st_mtime_ns) for file in unread],
    ]


def _history(
    scope: Scope,
    dossier: Dossier,
    measured: Measured | None,
    epic_id: str | None,
    content: str,
    runs: list[Judged],
) -> FindingHistory:
    since, recent = None, runs[-_OVERLAPPING_RUNS:]
    is_release = dossier.council.type == "release_council"
    if (
        measured
        and scope.position.place.is_landed
        and not scope.position.staged
        and (is_release or not epic_id)
    ):
        landed = scope.ledger.about(subject_topic(scope.local, DEFAULT_BRANCH), Judged, last=_BRANCH_ENTRIES)
        since = next(
            (run.at for run in reversed(landed) if run.passed and run.is_round), scope.passes.started_at
        )
        recent += landed[-_OVERLAPPING_RUNS:]
    return FindingHistory(
        ledger=scope.ledger,
        texts=DossierTexts(replace(dossier, change=measured.required) if measured else dossier),
        council=dossier.council,
        epic_id=epic_id,
        subject=scope.subject(epic_id),
        content=content,
        followed={name for run in recent for name in run.followed},
        landed_since=since,
        covers=scope.covers,
    )


def _earlier(scope: Scope, epic_id: str, change: Change | None, runs: Sequence[Judged]) -> Earlier:
    verdicts: dict[str, Verdict | str] = {}
    accepted: Case | None = None
    for council in list(COUNCILS.values())[:-1]:
        try:
            if council.judges_change:
                accepted = open_case(
                    replace(scope, junit=(), own_tests=None), council, epic_id, needs_change=False
                )
                owed = replace(accepted.owed, unapproved=())
                verdicts[council.type] = accept(owed, accepted.ballot_of, Need.EARLIER)
            else:
                verdicts[council.type] = standing(scope, council, epic_id)[1]
        except NoVerdict:
            continue
        except HarnessError as refusal:
            verdicts[council.type] = "stale" if isinstance(refusal, Stale) else refusal.cause
    return Earlier.of(scope, epic_id, verdicts, change, runs, accepted.owed if accepted else None)


def _texts(documents: Sequence[Document]) -> list[tuple[str, str]]:
    return [(document.path, document.text) for document in documents]
