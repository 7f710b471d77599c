"""Putting a case together from the scope and the ledger."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace

from harnessctl.changes.change import Change
from harnessctl.councils.accept import Need, NoVerdict, Stale, accept
from harnessctl.councils.case import Case
from harnessctl.councils.earlier import Earlier
from harnessctl.councils.failed_tests import record_failed_tests, unproven
from harnessctl.councils.fingerprints import content_fingerprints, paths_and_texts, standard_parts
from harnessctl.councils.lineage import lineage_of
from harnessctl.councils.overrides import override_of
from harnessctl.councils.owed import Owed
from harnessctl.councils.upgrade import import_stored
from harnessctl.documents.decisions import decision_documents
from harnessctl.documents.epic import plan_documents
from harnessctl.documents.evidence import evidence_documents
from harnessctl.documents.rules import rule_documents
from harnessctl.dossier.model import Dossier
from harnessctl.findings.history import FindingHistory
from harnessctl.findings.lineage import Lineage
from harnessctl.findings.texts import DossierTexts
from harnessctl.findings.waiving import Waiving
from harnessctl.ledger.entries import Entry, Judged
from harnessctl.ledger.rounds import loop_of
from harnessctl.records.base import fingerprint
from harnessctl.records.councils import ACCEPTANCE, COUNCILS, Council
from harnessctl.records.errors import HarnessError
from harnessctl.records.verdicts import Verdict
from harnessctl.scope.approvals import Approvals
from harnessctl.scope.evidence import Evidence, given_evidence, with_history
from harnessctl.scope.landed_edits import is_in_shadow
from harnessctl.scope.measuring import Measured, already_passed, measure, spared, unreadable_in
from harnessctl.scope.model import Scope, subject_topic
from harnessctl.scope.noted_commands import failed_test_command
from harnessctl.scope.position import DEFAULT_BRANCH
from harnessctl.scope.seats import risk_of, seat_council, stated_risk
from harnessctl.workspace.policy.loading import with_inherited

# A branch may live for ever. An epic's entries are few, and its rounds are counted from the first.
_BRANCH_ENTRIES = 200
# Jobs can overlap, so the last one alone may not know of every blocker.
_OVERLAPPING_RUNS = 20


def accepted_run(
    scope: Scope, council: Council, epic_id: str | None, need: Need = Need.FRESH
) -> tuple[Case, Verdict]:
    return accepted_case(open_case(scope, council, epic_id, needs_change=False), need)


def accepted_case(case: Case, need: Need = Need.FRESH) -> tuple[Case, Verdict]:
    """Raises if no recorded run counts. One that read more than is owed counts from its own base."""
    scope, council, epic_id = case.scope, case.owed.council, case.owed.epic_id
    record_failed_tests(case)
    runs, span = case.owed.loop.runs[::-1], case.owed.range
    last = next((run for run in runs if run.head == scope.position.head and scope.position.is_commit), None)
    last = last or next(iter(runs), None)
    is_fresh = any(run.digest == case.owed.digest and run.complete for run in runs)
    if not is_fresh and last and last.base and last.complete and not (span and span.base == last.base):
        with suppress(HarnessError):
            wider = open_case(scope, council, epic_id, base=last.base)
            if wider.owed.is_complete and (need is not Need.FRESH or wider.owed.digest == last.digest):
                case = wider
    return case, case.accepted(need)


def is_accepted(scope: Scope, epic_id: str, need: Need) -> bool:
    """If that cannot be told, the council sits again and says why."""
    try:
        return accepted_run(scope, ACCEPTANCE, epic_id, need)[1].passed
    except HarnessError:
        return False


def is_plan_failing(scope: Scope, epic_id: str) -> bool:
    """The plan council can sit again after its gate, and no later council owes what it finds."""
    council = COUNCILS["plan_council"]
    runs = reversed(scope.ledger.about(scope.subject(epic_id), Judged))
    rounds = [run for run in runs if run.council == council.type and (run.is_round or run.override)]
    if all(run.passed for run in rounds):
        return False
    # Another branch may have the last word, on a plan of its own.
    content = open_case(scope, council, epic_id).owed.content
    return not next((run for run in rounds if run.content == content), rounds[0]).passed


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
    content, tree = content_fingerprints(scope, council, documents, change)
    if council.judges_change:
        evidence = with_history(evidence, scope, [run for run in runs if run.content == content], tree)

    stated, risk = stated_risk(scope, epic_id), risk_of(scope, epic_id, change)
    passed = already_passed(scope, council, epic_id, measured) if measured else frozenset()
    if measured:
        change = measured.change.without(
            {*read_elsewhere, *spared(passed, council, epic_id, measured.change)}
        )
    is_release = council.type == "release_council"
    earlier = _earlier(scope, str(epic_id), change, runs) if is_release else Earlier()
    if change and earlier.edited_evidence:
        change = change.without(change.read_before - earlier.edited_evidence)
    seats = seat_council(
        scope,
        council,
        risk,
        change,
        with_criteria=council.type != "light_council" and not earlier.criteria,
        is_review=not epic_id,
        has_later_edits=bool(earlier.changed),
    )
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
        is_landed=change is not None and scope.position.is_landed,
        was_released=earlier.was_released,
    )
    history = _history(scope, dossier, measured, epic_id, content, runs, evidence.passed)
    blockers = history.blockers()
    tests = unproven(blockers, evidence, scope, content)
    waiving = Waiving(
        approvals.waivers(change, [each.finding.id for each in blockers]), council, history.texts
    )

    standard = fingerprint(risk, standard_parts(scope, council, seats, rules, change))
    failing = sorted((test.name, test.kind_of_failure) for test in evidence.tests if test.status == "failed")
    question = fingerprint(
        council.type, epic_id, content, standard, evidence.results, failing, earlier.account
    )
    if change and tests.dropped:
        # Whoever passed those files was not told of the test.
        change = change.without(read_elsewhere)
    unapproved = approvals.unapproved(measured.required if measured else None)
    # A project in shadow mode may hold what another, which enforces, is judged by.
    report_only = scope.report_only_flag or (
        scope.report_only and all(is_in_shadow(scope, each) for each in unapproved)
    )
    owed = Owed(
        council=council,
        epic_id=epic_id,
        risk=risk,
        stated_risk=stated,
        roles=[seat.role for seat in seats],
        accepts_rules=scope.accepts_rules,
        report_only=report_only,
        loop=loop_of(entries, council.type, can_escalate=epic_id is not None),
        content=content,
        standard=standard,
        digest=fingerprint(question, approvals.merged_waivers),
        spec=fingerprint(
            paths_and_texts([document for document in documents if document.kind in ("spec", "task")])
        ),
        range=measured.range if measured else None,
        head=scope.position.head if change or scope.guarded else None,
        head_name=scope.position.asked_head,
        files=change.coverage() if change else (),
        edits=change.edits() if change else {},
        renamed={each.path: each.old_path for each in (change.deltas if change else ()) if each.old_path},
        left_out=measured.left_out if measured else frozenset(),
        read_elsewhere=frozenset(read_elsewhere),
        passed_before=passed - earlier.edited_evidence,
        of_other_projects=scope.of_other_projects(change.edits() if change and epic_id else ()),
        unreadable=unreadable_in(change, scope) if change else (),
        tests=evidence.tests,
        results=evidence.results,
        tests_not_run=tests.not_run,
        tests_dropped=frozenset(failure.id for failure in tests.dropped),
        read_after=tests.dropped_since,
        untested=next(
            (run.untested for run in reversed(runs) if run.content == content and run.ballot), None
        ),
        failed_command=failed_test_command(scope, epic_id) if council.judges_change else None,
        criteria=earlier.criteria,
        blockers=blockers,
        waiving=waiving,
        unapproved=unapproved,
        override=override_of(scope, dossier, epic_id, content, standard, blockers, waiving),
        notices=[*scope.notices, *approvals.notices(), *evidence.notices, *tests.notices, *earlier.notices],
    )
    dossier = replace(dossier, change=change, dropped_tests=tests.dropped)
    return Case(scope, dossier, seats, owed, history, evidence, question)


def _recent(runs: Sequence[Judged]) -> list[Judged]:
    """A run that asked nobody, or read only a part, does not hand every blocker on."""
    whole = [run for run in runs if run.ballot and run.complete]
    return [*whole[-_OVERLAPPING_RUNS:], *runs[-_OVERLAPPING_RUNS:]]


def _history(
    scope: Scope,
    dossier: Dossier,
    measured: Measured | None,
    epic_id: str | None,
    content: str,
    runs: list[Judged],
    passed_tests: Collection[str],
) -> FindingHistory:
    since, recent = None, _recent(runs)
    is_release = dossier.council.type == "release_council"
    if measured and (is_release or not epic_id) and (since := measured.range.checked_until):
        recent += scope.ledger.about(
            subject_topic(scope.local, DEFAULT_BRANCH), Judged, last=_OVERLAPPING_RUNS
        )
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
        has_examiner=scope.choice(scope.policy.examiner).engine != "rules",
        lineage=lineage_of(scope) if measured else Lineage(by_job=scope.is_job),
        passed_tests=passed_tests,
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
                verdicts[council.type] = accepted_run(scope, council, epic_id)[1]
        except NoVerdict:
            continue
        except HarnessError as refusal:
            verdicts[council.type] = "stale" if isinstance(refusal, Stale) else refusal.cause
    return Earlier.of(scope, epic_id, verdicts, change, runs, accepted.owed if accepted else None)
