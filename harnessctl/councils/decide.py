"""The one place where a verdict is made: from what is owed and what the seats said. Pure."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from harnessctl.changes.change import READ_BEFORE
from harnessctl.councils.owed import Owed
from harnessctl.councils.rollup import decided, one_per_seat, roll_up, voters_of
from harnessctl.findings.history import Blocker
from harnessctl.findings.merging import duplicates, merged, worst_first
from harnessctl.ledger.entries import Ballot, Judged
from harnessctl.records.councils import INCOMPLETE, OVERRIDDEN, STANCES, Council, Stance
from harnessctl.records.evidence import FAILING_TEST
from harnessctl.records.findings import CriterionResult, Finding, rank, unsettled, worst
from harnessctl.records.text import one_line
from harnessctl.records.verdicts import Loosening, SeatResult, Verdict
from harnessctl.records.votes import FileCoverage, Problem, Vote

_NOT_RUN = {
    "explanation": "It failed earlier on this work, and the latest report skips it or leaves it out.",
    "recommendation": "Run it. If it is gone for good, take its name, or its case, out of its file.",
}
_NOT_READ = {"status": "unread", "rule": "no reviewer has answered for it"}


def decide(owed: Owed, ballot: Ballot | None) -> Verdict:
    """With no ballot, nobody was asked: a person has decided, or has to."""
    council, findings = owed.council, findings_of(owed, ballot)
    votes = votes_of(owed, ballot, findings)
    with_outside = [*findings, *(found for vote in _given(ballot) for found in vote.findings)]
    criteria = [_after_examination(result, with_outside) for vote in votes for result in vote.criteria]
    files = [_coverage(file, owed, ballot) for file in owed.files]
    gaps = [
        *owed.unreadable,
        *filter(None, [owed.untested, owed.failed_command]),
        *_criteria_gaps(votes, criteria),
    ]
    has_gap = bool(gaps) or any(file.status == "unread" for file in files)
    outcome = roll_up(council, owed.risk, owed.roles, votes, unread=has_gap)
    word, criteria = outcome.word, criteria or list(owed.criteria)
    passes = STANCES.get(word, Stance.BLOCK) <= Stance.CONDITIONS
    objections = set() if passes else {name for vote in votes for name in _objections(council, vote)}
    shown = _as_presented(council, with_outside)
    blocking = [found for found in shown if found.stands and found.id in objections]
    advisory = [f for f in shown if f.status != "fixed" and not (f.stands and f.id in objections)]

    conditions = (
        _conditions(votes, advisory, criteria) if passes and Stance.CONDITIONS in council.words else []
    )
    notices = [*owed.notices, *_notices(votes, conditions, files, outcome.outvoted)]
    problems = [
        *gaps,
        *{vote.unexamined.cause: vote.unexamined for vote in votes if vote.unexamined}.values(),
    ]
    escalated = owed.loop.escalated and not owed.override
    awaits_approval = bool(owed.unapproved and (passes or owed.override)) and not escalated
    if conditions:
        word = council.word(Stance.CONDITIONS)
    if escalated:
        word = owed.loop.rounds[-1].run.verdict
    elif awaits_approval:
        word, problems = INCOMPLETE, []
    elif owed.override:
        word = OVERRIDDEN

    problems += [_awaiting(loosening) for loosening in owed.unapproved]
    verdict = Verdict(
        council_type=council.type,
        epic_id=owed.epic_id,
        stage=council.stage,
        risk_level=owed.risk,
        verdict=word,
        severity=outcome.severity,
        engine=ballot.engine if ballot else "none",
        reviewers=_seat_results(votes, shown) if ballot else [],
        blocking_findings=blocking,
        advisory_findings=advisory,
        fixed_findings=[found for found in shown if found.status == "fixed"],
        conditions=conditions,
        criteria=criteria,
        evidence=list(owed.tests),
        files=files,
        problems=problems,
        unapproved=list(owed.unapproved),
        awaits_approval=awaits_approval,
        notices=list(dict.fromkeys([*notices, *ballot.notices]))
        if ballot
        else [*owed.notices, "No reviewer was asked here about this content."],
        digest=owed.digest,
        base=owed.range.base if owed.range else None,
        head=owed.head,
        override=owed.override if word == OVERRIDDEN else None,
        pipeline=ballot.pipeline if ballot else None,
        **({"usage": ballot.usage, "timestamp": f"{ballot.at[:19]}Z"} if ballot else {}),
    )
    loop = owed.loop.after(as_run(owed, ballot, verdict))
    return verdict.model_copy(update={"round": loop.number, "escalated": loop.escalated})


def as_run(owed: Owed, ballot: Ballot | None, verdict: Verdict, **more: object) -> Judged:
    """The verdict as the revise loop sees it."""
    standing = [found for found in (*verdict.blocking_findings, *verdict.advisory_findings) if found.stands]
    fields = {
        "topic": "",
        "council": owed.council.type,
        "content": owed.content,
        "digest": owed.digest,
        "ballot": ballot and ballot.at,
        "verdict": verdict.verdict,
        "passed": verdict.passed,
        "is_round": _is_round(owed, verdict),
        "risk": owed.stated_risk,
        "base": verdict.base,
        "head": owed.head,
        "complete": owed.is_complete,
        "covers_landed": bool(owed.range and owed.range.covers_landed),
        "findings": Counter(finding.severity for finding in standing),
        "results": owed.results,
        "untested": owed.untested,
        "spec": owed.spec,
        "report_only": owed.report_only,
        "override": verdict.override,
    }
    return Judged.model_validate(fields | more)


def findings_of(owed: Owed, ballot: Ballot | None) -> list[Finding]:
    """On an open blocker the ledger has the last word, whatever the ballot says or leaves out."""
    findings = {finding.id: finding for finding in ballot.findings} if ballot else {}
    for blocker in owed.blockers:
        name, said = blocker.finding.id, findings.get(blocker.finding.id)
        is_new = blocker.raised[0].content == owed.content
        if blocker.state == "fixed" and not blocker.finding.check and ballot and ballot.engine == "rules":
            findings.pop(name, None)  # The checks only repeated it, and an examiner has ruled since.
        elif said and said.stands:
            status = "new" if is_new or blocker.state == "alike" else "open"
            # What has been upheld is never weighed again.
            follow_up = None if blocker.is_proven and blocker.state != "fixed" else said.follow_up
            findings[name] = said.model_copy(update={"status": status, "follow_up": follow_up})
        elif blocker.state == "fixed" and name not in owed.tests_not_run:
            continue
        elif blocker.finding.check and ballot and _has_gone_quiet(blocker, owed, ballot):
            findings[name] = blocker.raised[-1].finding.model_copy(update={"status": "fixed"})
        elif blocker.finding.check or (blocker.state == "held" and (blocker.is_proven or not said)):
            about = _NOT_RUN if name in owed.tests_not_run else {}
            findings[name] = blocker.finding.model_copy(
                update={"status": "new" if is_new else "open", **about}
            )
    return worst_first(map(owed.waiving.applied, findings.values()))


def votes_of(owed: Owed, ballot: Ballot | None, findings: Sequence[Finding]) -> list[Vote]:
    return [
        decided(
            owed.council, vote, [found for found in findings if vote.role in voters_of(found, owed.roles)]
        )
        for vote in one_per_seat(_given(ballot), owed.roles)
    ]


def _given(ballot: Ballot | None) -> list[Vote]:
    return ballot.votes if ballot else []


def _has_gone_quiet(blocker: Blocker, owed: Owed, ballot: Ballot) -> bool:
    """A check's silence counts only if it has looked."""
    finding, last = blocker.finding, blocker.raised[-1]
    voters = voters_of(finding, owed.roles)
    silenced = (vote for vote in one_per_seat(ballot.votes, owed.roles) if not vote.answered)
    return not (
        finding.path in owed.left_out
        or (finding.check == FAILING_TEST and (not owed.results or finding.id in owed.tests_not_run))
        or (last.content == owed.content and last.at > ballot.at)
        or any(vote.role in voters and vote.engine in ("program", None) for vote in silenced)
    )


def _coverage(file: FileCoverage, owed: Owed, ballot: Ballot | None) -> FileCoverage:
    is_owed = file.status == "reviewed" and file.rule != READ_BEFORE
    was_read = ballot and file.path in ballot.covers and any(vote.answered for vote in ballot.votes)
    if was_read or not is_owed:
        return file
    return file.model_copy(update={"rule": READ_BEFORE} if file.path in owed.passed_before else _NOT_READ)


def _after_examination(result: CriterionResult, findings: Sequence[Finding]) -> CriterionResult:
    about = [finding for finding in findings if result.id in finding.criteria]
    if any(finding.stands or finding.waived for finding in about):
        return result.model_copy(update={"status": "unmet"})
    if result.status == "unmet":
        # Only an examiner's real quote can turn it round.
        is_shown_met = any(finding.examined and finding.line is not None for finding in about)
        return result.model_copy(update={"status": "met" if is_shown_met else "unanswered"})
    return result


def _criteria_gaps(votes: Sequence[Vote], criteria: Sequence[CriterionResult]) -> Iterator[Problem]:
    reporters = [vote for vote in votes if vote.criteria]
    if all(vote.answered for vote in reporters) and (names := unsettled(criteria)):
        yield Problem(
            kind="criteria",
            cause=f"Nothing shows whether the change meets {one_line(', '.join(names), 300)}",
            remedy="Run again. If reading the repository can settle none of the criteria, add tests that do."
            if all(vote.engine for vote in reporters)
            else 'List each in a vote, as in "criteria": [{"id": "FR-01", "status": "met"}].',
        )


def _awaiting(loosening: Loosening) -> Problem:
    cause = f"{loosening.path} loosens the gate. {loosening.summary}"
    return Problem(kind="approval", cause=cause, remedy="It needs a person's approval.")


def _is_round(owed: Owed, verdict: Verdict) -> bool:
    """An outage that only repeats the open blockers says nothing about the revision."""
    if verdict.override:
        return True
    if verdict.verdict == INCOMPLETE or not (verdict.reviewers and owed.counts(verdict.engine)):
        return False
    if verdict.passed:
        return owed.is_complete
    unexamined = any(problem.kind not in ("unread", "criteria", "approval") for problem in verdict.problems)
    outage = unexamined or all(seat.problem for seat in verdict.reviewers)
    return not (outage and {finding.status for finding in verdict.blocking_findings} == {"open"})


def _objections(council: Council, vote: Vote) -> Iterable[str]:
    """A vote made elsewhere may object over findings that would not move one of ours."""
    standing = [finding for finding in vote.findings if finding.counts]
    gravest = worst(finding.severity for finding in standing)
    objects = STANCES.get(vote.verdict, Stance.PASS) >= Stance.REVISE
    return (
        f.id for f in standing if council.is_held_up_by(f.severity) or (objects and f.severity == gravest)
    )


def _as_presented(council: Council, findings: list[Finding]) -> list[Finding]:
    def alike(kept: Finding, other: Finding) -> bool:
        if (kept.stands, kept.demoted) != (other.stands, other.demoted):
            return False
        is_lesser = council.stance_for(other.severity) < council.stance_for(kept.severity)
        if kept.counts != other.counts:
            return is_lesser and not other.counts
        return is_lesser or kept.status != other.status or duplicates(kept, other)

    oldest_first = sorted(findings, key=lambda finding: (-rank(finding.severity), finding.status == "new"))
    return worst_first(merged(oldest_first, alike))


def _conditions(
    votes: Sequence[Vote], advisory: Sequence[Finding], criteria: Sequence[CriterionResult]
) -> list[str]:
    conditional = [vote for vote in votes if STANCES.get(vote.verdict) is Stance.CONDITIONS]
    conditions = [
        f"{finding.title}: {finding.recommendation}" if finding.recommendation else finding.title
        for finding in advisory
        if conditional and finding.counts and rank(finding.severity) >= rank("medium")
    ]
    for vote in conditional:
        explained = any(f.counts and rank(f.severity) >= rank("medium") for f in vote.findings)
        conditions += vote.conditions or (
            [] if explained else [f"{vote.role}: {vote.summary or 'not stated'}"]
        )
    conditions += [
        f"Confirm {result.id} by measuring it: {result.text}"
        for result in criteria
        if result.status == "unverifiable"
    ]
    return list(dict.fromkeys(conditions))


def _notices(
    votes: Sequence[Vote], conditions: Sequence[str], files: Sequence[FileCoverage], outvoted: Sequence[str]
) -> Iterator[str]:
    yield from (
        f"{vote.role} asks: {asked}" for vote in votes for asked in vote.conditions if asked not in conditions
    )
    yield from dict.fromkeys(notice for vote in votes for notice in vote.notices)
    if outvoted:
        yield f"Outvoted at low risk, and kept as a warning: {', '.join(outvoted)}."
    statuses = {file.status for file in files if file.rule != "harness-data"}
    if statuses == {"excluded"} and not any(vote.model for vote in votes):
        yield "Every changed file is excluded by a rule, so no model reviewed the change."


def _seat_results(votes: Sequence[Vote], shown: Sequence[Finding]) -> list[SeatResult]:
    """A seat's findings are counted as the report lists them."""
    roles, shared = [vote.role for vote in votes], SeatResult.model_fields.keys() & Vote.model_fields.keys()
    counts = Counter(role for finding in shown if finding.stands for role in voters_of(finding, roles))
    return [
        SeatResult(**{name: getattr(vote, name) for name in shared}, findings_count=counts[vote.role])
        for vote in votes
    ]
