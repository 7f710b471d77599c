"""From finished votes to a verdict, and from a verdict to the record."""

from collections.abc import Iterable, Sequence

from harnessctl.councils.case import Case
from harnessctl.councils.earlier import changed_since
from harnessctl.councils.epic_base import record_base
from harnessctl.councils.interrupts import log_escalations
from harnessctl.councils.ledger import LastRun, Ledger
from harnessctl.councils.loop import is_round, override_for, record_round, round_number
from harnessctl.councils.merging import absorb, duplicates, merged, worst_first
from harnessctl.councils.rollup import holds_up, roll_up, stance_for
from harnessctl.councils.tampering import with_tampering
from harnessctl.records.councils import OVERRIDDEN, STANCES, Council, Stance
from harnessctl.records.findings import Finding, rank, worst
from harnessctl.records.history import History
from harnessctl.records.text import one_line
from harnessctl.records.usage import Usage
from harnessctl.records.verdicts import SeatResult, Verdict
from harnessctl.records.votes import Vote


def findings_of(votes: Iterable[Vote]) -> list[Finding]:
    """Each finding once. Where seats that sat apart disagree on one, it stands."""
    by_id: dict[str, Finding] = {}
    for finding in worst_first(finding for vote in votes for finding in vote.findings):
        kept = by_id.setdefault(finding.id, finding)
        if kept is not finding and kept.stands == finding.stands:
            by_id[finding.id] = absorb(kept, finding)
    return list(by_id.values())


def verdict_of(case: Case, votes: Sequence[Vote], engine: str) -> Verdict:
    council, files = case.venue.council, case.coverage()
    unread = any(file.status == "unread" for file in files)
    outcome = roll_up(council, case.dossier.risk, case.roles, votes, unread=unread)
    verdict = Verdict(
        **case.identifying_fields(), verdict=outcome.word, severity=outcome.severity, engine=engine
    )
    objections = set() if verdict.passed else {name for vote in votes for name in _objections(council, vote)}
    for finding in _as_presented(council, findings_of(votes)):
        if finding.status == "fixed":
            verdict.fixed_findings.append(finding)
        elif finding.stands and finding.id in objections:
            verdict.blocking_findings.append(finding)
        else:
            verdict.advisory_findings.append(finding)
    verdict.reviewers = [_seat_result(vote) for vote in votes]
    verdict.criteria = [result for vote in votes for result in vote.criteria]
    verdict.files = files
    verdict.problems = list(
        {vote.unexamined.cause: vote.unexamined for vote in votes if vote.unexamined}.values()
    )
    if STANCES.get(outcome.word) is Stance.CONDITIONS:
        verdict.conditions = _conditions(votes, verdict.advisory_findings)
    else:
        verdict.notices += [
            f"{vote.role} asks: {condition}" for vote in votes for condition in vote.conditions
        ]
    verdict.notices += dict.fromkeys(notice for vote in votes for notice in vote.notices)
    if outcome.outvoted:
        verdict.notices.append(f"Outvoted at low risk, and kept as a warning: {', '.join(outcome.outvoted)}.")
    acceptance, change = case.dossier.earlier_verdicts.get("acceptance_council"), case.dossier.change
    if acceptance and change and (moved := changed_since(acceptance, change, case.dossier.documents)):
        verdict.notices.append(f"Changed since acceptance: {one_line(', '.join(moved), 1000)}.")
    if files and not unread and all(file.status == "excluded" for file in files):
        verdict.notices.append("Every changed file is excluded by a rule, so no model reviewed the change.")
    return verdict


def foregone(case: Case, history: History) -> Verdict | None:
    """The verdict when a person has decided, or has to: no reviewer is asked."""
    override = override_for(history, case.digest)
    if override and not Ledger(case.venue).can_believe(override):
        override = None
    if not override and not history.escalated:
        return None
    last = Ledger(case.venue).last_run()
    if last and last.verdict.digest == case.digest:
        verdict = last.verdict.model_copy(update=case.identifying_fields() | {"usage": Usage()})
    else:
        blockers = [entry.finding for entry in history.findings if entry.open]
        verdict = Verdict(
            **case.identifying_fields(),
            verdict=history.rounds[-1].verdict if history.rounds else OVERRIDDEN,
            severity=worst(finding.severity for finding in blockers),
            engine=case.engine,
            blocking_findings=[finding.model_copy(update={"status": "open"}) for finding in blockers],
            files=[
                file.model_copy(update=_NOT_READ) if file.status == "reviewed" else file
                for file in case.coverage()
            ],
            notices=["No reviewer was asked about this content."],
        )
    word = OVERRIDDEN if override else history.rounds[-1].verdict
    return verdict.model_copy(update={"verdict": word, "override": override, "replayed": False})


def enter_round(case: Case, history: History, verdict: Verdict) -> None:
    """Counts the round, if it is one, and stamps the verdict with where the loop stands."""
    verdict.escalated = False
    if verdict.override:
        history.escalated = False
    if not history.escalated and is_round(verdict):
        record_round(history, case.content, verdict, escalates=case.venue.epic_id is not None)
    verdict.round, verdict.escalated = round_number(history), history.escalated


def put_on_record(case: Case, history: History, run: LastRun) -> Verdict:
    """In an order that leaves no false pass, and loses no round, wherever the process dies."""
    venue, ledger = case.venue, Ledger(case.venue)
    if venue.guarded:
        run.verdict.notices = with_tampering(venue, run.verdict.notices)
    if not run.verdict.passed:
        ledger.withdraw_verdict()
    # Before the history: once that says escalated, no seat is asked again and only this has their votes.
    ledger.save_run(run)
    ledger.save_history(history)
    log_escalations(venue, history)
    if venue.council.type == "acceptance_council" and run.verdict.base:
        record_base(venue, run.verdict.base)
    ledger.save_verdict(run.verdict)
    return run.verdict


_NOT_READ = {"status": "unread", "rule": "no reviewer was asked"}


def _objections(council: Council, vote: Vote) -> Iterable[str]:
    """A vote made elsewhere may object over findings that would not move one of ours."""
    standing = [finding for finding in vote.findings if finding.stands]
    gravest = worst(finding.severity for finding in standing)
    objects = STANCES.get(vote.verdict, Stance.PASS) >= Stance.REVISE
    return (f.id for f in standing if holds_up(council, f) or (objects and f.severity == gravest))


def _as_presented(council: Council, findings: list[Finding]) -> list[Finding]:
    def alike(kept: Finding, other: Finding) -> bool:
        if (kept.stands, kept.demoted) != (other.stands, other.demoted):
            return False
        is_lesser = stance_for(council, other.severity) < stance_for(council, kept.severity)
        is_rewording = kept.status != other.status
        return is_lesser or is_rewording or duplicates(kept, other)

    oldest_first = sorted(findings, key=lambda finding: (-rank(finding.severity), finding.status == "new"))
    return worst_first(merged(oldest_first, alike))


def _conditions(votes: Sequence[Vote], advisory: Sequence[Finding]) -> list[str]:
    conditional = [vote for vote in votes if STANCES.get(vote.verdict) is Stance.CONDITIONS]
    conditions = [
        f"{finding.title}: {finding.recommendation}" if finding.recommendation else finding.title
        for finding in advisory
        if finding.stands and rank(finding.severity) >= rank("medium")
    ]
    for vote in conditional:
        explained = any(f.stands and rank(f.severity) >= rank("medium") for f in vote.findings)
        conditions += vote.conditions or (
            [] if explained else [f"{vote.role}: {vote.summary or 'not stated'}"]
        )
    return list(dict.fromkeys(conditions))


def _seat_result(vote: Vote) -> SeatResult:
    shared = {name: getattr(vote, name) for name in SeatResult.model_fields if name in Vote.model_fields}
    return SeatResult(**shared, findings_count=sum(finding.stands for finding in vote.findings))
