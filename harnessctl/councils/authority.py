"""What only a person may do: retry, override and waive."""

from dataclasses import replace
from datetime import date
from operator import itemgetter
from pathlib import Path

from harnessctl.councils.case import open_case
from harnessctl.councils.conclusion import enter_round, foregone, put_on_record
from harnessctl.councils.interrupts import log_escalations, pay_for_retry
from harnessctl.councils.ledger import LastRun, Ledger
from harnessctl.councils.loop import override_for, record_retry
from harnessctl.councils.merging import duplicates, same_place
from harnessctl.councils.venue import Venue, open_venue
from harnessctl.records.base import utc_now
from harnessctl.records.councils import COUNCILS
from harnessctl.records.errors import HarnessError
from harnessctl.records.findings import Finding, Waiver
from harnessctl.records.history import Retry
from harnessctl.records.verdicts import Override, Verdict
from harnessctl.workspace.epics import epic_ids


def retry(venue: Venue, by: str, reason: str) -> Retry:
    _require(reason)
    ledger = Ledger(venue)
    with ledger.lock():
        history = ledger.history()
        if not history.escalated:
            cause = f"{venue.council.type} on {venue.epic_id} has not escalated, so there is nothing to retry"
            raise HarnessError(cause, f"Run `harnessctl council {venue.council.type} {venue.epic_id}`.")
        log_escalations(venue, history)
        pay_for_retry(venue, history)
        record_retry(history, by, reason, utc_now())
        if (run := ledger.last_run()) and not run.verdict.passed:
            run.verdict.escalated = False
            ledger.save_run(run)
            ledger.save_verdict(run.verdict)
        # Last, so that a retry that died half-way can be run again.
        ledger.save_history(history)
        return history.retries[-1]


def override(venue: Venue, by: str, reason: str) -> Verdict:
    _require(reason)
    ledger = Ledger(venue)
    with ledger.lock():
        case, history, last = open_case(venue, needs_change=False), ledger.history(), ledger.last_run()
        log_escalations(venue, history)
        said = last.verdict if last and last.verdict.digest == case.digest else None
        replaces = said and (said.override.replaces if said.override else said.verdict)
        failed = (past.verdict for past in history.rounds if past.content == case.content and not past.passed)
        standing = override_for(history, case.digest)
        if not standing or (standing.by, standing.reason) != (by, reason):
            replaces = replaces or next(failed, None)
            history.overrides.append(
                Override(by=by, reason=reason, at=utc_now(), digest=case.digest, replaces=replaces)
            )
        verdict = foregone(case, history)
        assert verdict
        enter_round(case, history, verdict)
        return put_on_record(case, history, LastRun(verdict=verdict, votes=[]))


def waive(review: Venue, name: str, by: str, reason: str, until: date | None) -> tuple[list[Waiver], Path]:
    """Waives the finding wherever it was raised: by `review` on this branch, or by a council of any epic."""
    _require(reason)
    if until and until < date.today():
        raise HarnessError(f"{until} is in the past", "Give --until a day that is still to come.")
    wanted = "F-" + name.strip().lower().removeprefix("f-")
    candidates: list[tuple[tuple[bool, bool], Ledger, Waiver]] = []
    for venue in _venues(review):
        ledger = Ledger(venue)
        remembered = ledger.history().findings
        for entry in remembered:
            if entry.finding.id == wanted:
                finding = entry.finding.model_copy(
                    update={"excerpt": "", "excerpt_line": None, "demoted": None}
                )
                others = [other.finding for other in remembered if other.open and other is not entry]
                scope = {
                    "epic_id": venue.epic_id,
                    "council_type": venue.council.type,
                    "apart_from": [other.id for other in others if _is_another_defect(other, finding)],
                }
                waiver = Waiver.model_validate(
                    {"finding": finding, "by": by, "reason": reason, "at": utc_now(), "until": until, **scope}
                )
                granted = {(kept.finding.id, kept.council_type) for kept in ledger.waivers()}
                candidates.append(((not entry.open, (wanted, venue.council.type) in granted), ledger, waiver))
    # An id comes from a place, so two councils can give it to different findings. One that blocks goes first.
    found: dict[str | None, tuple[Ledger, Waiver]] = {}
    for _, ledger, waiver in sorted(candidates, key=itemgetter(0)):
        found.setdefault(waiver.epic_id, (ledger, waiver))
    if not found:
        remedy = "Use the id that `council`, or `review` on this branch, printed for it."
        raise HarnessError(f"No council here has raised a finding {name!r}", remedy)
    paths = [ledger.add_waiver(waiver) for ledger, waiver in found.values()]
    return [waiver for _, waiver in found.values()], paths[0]


def _is_another_defect(other: Finding, waived: Finding) -> bool:
    """Whether reports list it by itself, although it is at the same place."""
    return same_place(other, waived) and other.severity == waived.severity and not duplicates(other, waived)


def _venues(review: Venue) -> list[Venue]:
    if not (epics := epic_ids(review.content)):
        return [review]
    first = open_venue(review.council, epics[0], review.options)
    return [
        review,
        *(replace(first, council=council, epic_id=epic) for epic in epics for council in COUNCILS.values()),
    ]


def _require(reason: str) -> None:
    if not reason.strip():
        raise HarnessError("The reason is empty", "Say why with --reason; it goes on the record.")
