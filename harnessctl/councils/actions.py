"""What only a person may do: retry, override, waive and approve."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

from harnessctl.councils.case import Case
from harnessctl.councils.concluding import conclude
from harnessctl.councils.decide import decide
from harnessctl.councils.failed_tests import record_failed_tests
from harnessctl.councils.interrupts import log_escalations, pay_for_retry
from harnessctl.councils.opening import open_case
from harnessctl.councils.outputs import remove_verdict, write_verdict
from harnessctl.councils.overrides import record_override
from harnessctl.councils.reuse import last_ballot
from harnessctl.councils.upgrade import import_stored
from harnessctl.findings.merging import duplicates, same_place
from harnessctl.ledger.entries import Approved, Ballot, Judged, Noted, Raised, Retried, Waived
from harnessctl.ledger.rounds import Retry
from harnessctl.records.base import utc_now
from harnessctl.records.councils import ACCEPTANCE, COUNCILS, CouncilType, Stance
from harnessctl.records.errors import HarnessError
from harnessctl.records.evidence import FAILING_TEST, TEST_COMMAND
from harnessctl.records.findings import Finding, Waiver, finding_id
from harnessctl.records.verdicts import Loosening, Override, Verdict
from harnessctl.scope.approvals import home_of, record_waiver
from harnessctl.scope.approvers import action_for, approved_by, require_allowed
from harnessctl.scope.landed_edits import landed_before
from harnessctl.scope.loosenings import StandardEdits, waiver_loosening
from harnessctl.scope.model import Scope
from harnessctl.scope.unmet_work import put_off
from harnessctl.workspace.epics import epic_ids
from harnessctl.workspace.reasons import for_the_record
from harnessctl.workspace.waivers import WAIVERS_FILE, add_waiver, load_waivers


def retry(case: Case, by: str, reason: str) -> Retry:
    scope, owed, reason = case.scope, case.owed, for_the_record(reason, case.scope.masker)
    require_allowed(scope, "retry", by)
    record_failed_tests(case)
    if not (owed.loop.escalated and owed.epic_id):
        cause = f"{owed.council.type} on {owed.epic_id} has not escalated, so there is nothing to retry"
        raise HarnessError(cause, f"Run `harnessctl council {owed.council.type} {owed.epic_id}`.")
    log_escalations(scope, owed.epic_id, owed.council, owed.loop)
    pay_for_retry(scope, owed.epic_id, owed.council, owed.loop)
    entry = Retried(topic=case.subject, council=owed.council.type, by=by, reason=reason)
    scope.ledger.add(entry)
    # It says that the council has escalated.
    remove_verdict(case)
    scope.ledger.save()
    loop = owed.loop.retried(entry)
    write_verdict(case, decide(replace(owed, loop=loop), last_ballot(case)))
    return loop.retries[-1]


def require_may_override(case: Case, by: str) -> None:
    require_allowed(case.scope, "override", by)
    _require_may_approve(case.scope, case.owed.unapproved, by)


def override(case: Case, by: str, reason: str, *, commented_at: str | None = None) -> Verdict:
    """It passes this content alone, loosenings and all. The blockers stay open for any other."""
    scope, owed, reason = case.scope, case.owed, for_the_record(reason, case.scope.masker)
    require_may_override(case, by)
    _approve(scope, owed.unapproved, by, reason)
    log_escalations(scope, owed.epic_id, owed.council, owed.loop)
    given = owed.override
    if not given or (given.by, given.reason) != (by, reason):
        said = (
            run.verdict
            for run in reversed(owed.loop.runs)
            if run.content == owed.content and not run.override
        )
        # It may have been judged as a pull request, and now be a laptop's branch.
        was_blocked = any(blocker.was_upheld_on(owed.content) for blocker in owed.blockers)
        replaces = next(said, owed.council.word(Stance.BLOCK) if was_blocked else None)
        given = Override(by=by, reason=reason, at=utc_now(), digest=owed.digest, replaces=replaces)
        record_override(case, given, is_blanket=commented_at is not None, commented_at=commented_at)
    # On its own, so that a failure to record it is an error and not a notice.
    scope.ledger.save()
    overridden = replace(case, owed=replace(owed, override=given, unapproved=()))
    return conclude(overridden, last_ballot(case), replayed=True)


def approve(scope: Scope, cases: Sequence[Case], by: str, reason: str) -> list[Loosening]:
    """On a laptop it also approves the branch's edits to the standard, which CI will ask about."""
    reason = for_the_record(reason, scope.masker)
    waiting = [each for case in cases for each in case.owed.unapproved]
    if not scope.guarded and scope.local.in_git:
        # With edits of its own in hand, a person would not expect to approve someone else's.
        waiting += _in_the_branch(scope, by) or ([] if waiting else _landed(scope, by))
        scope.ledger.add(Noted(topic=scope.own_exemptions.name))
    if not waiting:
        raise HarnessError(
            "Nothing here loosens the gate, so there is nothing to approve", "Check the branch."
        )
    waiting = list({each.id: each for each in waiting}.values())
    _approve(scope, waiting, by, reason)
    scope.ledger.save()
    return waiting


def _in_the_branch(scope: Scope, by: str) -> list[Loosening]:
    since = scope.bases.own_work()
    # An approval may have been used up since the branch left.
    tip = since if scope.position.is_landed else scope.position.target or since
    edits = [
        each for each in StandardEdits(scope, since).loosenings() if by not in approved_by(scope, each, tip)
    ]
    return scope.masker.mask_record([*edits, *_put_off_since(scope, since, by)])


def _landed(scope: Scope, by: str) -> list[Loosening]:
    landed = landed_before(scope, tip) if (tip := scope.position.target) else None
    passed = scope.bases.passed_or_start("branch")
    return [*(landed.waiting if landed else ()), *(_put_off_since(scope, passed, by) if passed else ())]


def _put_off_since(scope: Scope, since: str, by: str) -> list[Loosening]:
    return [each for each in put_off(scope, scope.change(since)) if by not in approved_by(scope, each, None)]


def cases_in_progress(scope: Scope) -> list[Case]:
    """`review`, and each council that has sat on an epic and not passed."""
    cases = [open_case(scope, ACCEPTANCE, None, needs_change=False)] if scope.guarded else []
    for epic_id in epic_ids(scope.content):
        last = {run.council: run for run in scope.ledger.about(scope.subject(epic_id), Judged)}
        waiting = (COUNCILS[name] for name, run in last.items() if not run.passed)
        cases += [open_case(scope, council, epic_id, needs_change=False) for council in waiting]
    return cases


def waive(scope: Scope, name: str, by: str, reason: str, until: date | None) -> Waiver:
    """On a laptop it goes into `waivers.json`, to be merged. In CI it goes into the ledger."""
    reason = for_the_record(reason, scope.masker)
    if until and until < date.today():
        raise HarnessError(f"{until} is in the past", "Give --until a day that is still to come.")
    wanted = finding_id(name)
    candidates = list(_waivable(scope, wanted, by, reason, until))
    if not candidates:
        raise HarnessError(f"No council has raised a finding {name!r}", "Use the id that the report gives.")
    # An id comes from a place, so two councils can give it to different findings. Each is waived in turn.
    given = {
        (kept.finding.id, kept.council_type)
        for kept in _waivers(scope, wanted)
        if kept.holds_in(kept.council_type)
    }
    waiver = min(candidates, key=lambda each: (wanted, each.council_type) in given)
    if waiver.finding.check == FAILING_TEST and waiver.finding.quote.endswith(TEST_COMMAND):
        cause = "That would waive every later failure of the test command too"
        raise HarnessError(cause, "Put `{report}` in the command and waive one test, or override this run.")
    home = home_of(scope, waiver)
    require_allowed(home, "waive", by)
    if scope.guarded:
        record_waiver(scope, waiver)
    else:
        add_waiver(home.local, waiver)
        _approve(scope, [waiver_loosening(home.local.path(WAIVERS_FILE), waiver)], by, reason)
    scope.ledger.save()
    return waiver


def findings_named(scope: Scope, name: str) -> Iterator[Finding]:
    """As each council here last had it, and then from wherever it blocked."""
    return (each.finding for each in _waivable(scope, finding_id(name), "", "", None))


def _waivers(scope: Scope, name: str) -> list[Waiver]:
    return [*load_waivers(scope.trusted), *(entry.waiver for entry in scope.ledger.about(name, Waived))]


def _waivable(scope: Scope, name: str, by: str, reason: str, until: date | None) -> Iterator[Waiver]:
    """From the last run of each council here, and failing that from wherever it blocked."""

    def waiver(
        finding: Finding, others: Sequence[Finding], council: CouncilType, epic_id: str | None
    ) -> Waiver:
        return Waiver(
            finding=finding.model_copy(update={"excerpt": "", "excerpt_line": None, "demoted": None}),
            by=by,
            reason=reason,
            at=utc_now(),
            until=until,
            epic_id=epic_id,
            council_type=council,
            apart_from=[
                other.id for other in others if other is not finding and _is_another_defect(other, finding)
            ],
        )

    for epic_id in (*epic_ids(scope.content), None):
        import_stored(scope, epic_id)
        runs = {
            run.council: run
            for run in scope.ledger.about(scope.subject(epic_id), Judged, last=200)
            if run.ballot
        }
        for run in sorted(runs.values(), key=lambda run: run.passed):
            ballots = (
                ballot for ballot in scope.ledger.about(run.content, Ballot) if ballot.at == run.ballot
            )
            findings = [finding for ballot in ballots for finding in ballot.findings if finding.stands]
            yield from (
                waiver(found, findings, run.council, epic_id) for found in findings if found.id == name
            )
    for raised in reversed(scope.ledger.about(name, Raised)):
        yield waiver(raised.finding, (), raised.council, raised.epic_id)


def _is_another_defect(other: Finding, waived: Finding) -> bool:
    """Whether reports list it by itself, although it is at the same place."""
    return same_place(other, waived) and other.severity == waived.severity and not duplicates(other, waived)


def _require_may_approve(scope: Scope, loosenings: Sequence[Loosening], by: str) -> None:
    for path, action in sorted({(each.path, action_for(each)) for each in loosenings}):
        require_allowed(scope.owning(path), action, by)


def _approve(scope: Scope, loosenings: Sequence[Loosening], by: str, reason: str) -> None:
    _require_may_approve(scope, loosenings, by)
    scope.ledger.add(*(Approved(topic=each.id, loosening=each, by=by, reason=reason) for each in loosenings))
