"""From findings to a vote, and from votes to a verdict. Pure: it knows no kind of reviewer and no file."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from harnessctl.records.councils import INCOMPLETE, STANCES, Council, RiskLevel, Stance
from harnessctl.records.findings import Finding, Severity, rank, worst
from harnessctl.records.votes import Problem, Vote


@dataclass(frozen=True)
class Outcome:
    word: str
    severity: Severity
    outvoted: tuple[str, ...] = ()


def voters_of(finding: Finding, seats: Sequence[str]) -> list[str]:
    """The seats that carry it. A blocker whose seats no longer sit passes to the first that does."""
    return [role for role in finding.roles if role in seats] or list(seats[:1])


def decided(council: Council, vote: Vote, findings: Sequence[Finding]) -> Vote:
    """The vote that the worst finding that counts calls for, or a stricter one that the seat stated."""
    severity = worst(finding.counted_severity for finding in findings)
    gravest = worst(finding.severity for finding in findings if finding.counts)
    stance = max(council.stance_for(gravest), _stance(vote))
    return vote.model_copy(
        update={
            "verdict": council.word(stance) if vote.answered or stance is Stance.BLOCK else INCOMPLETE,
            "severity": worst([vote.severity, severity]),
            "findings": [*vote.findings, *findings],
        }
    )


def one_per_seat(votes: Iterable[Vote], seats: Sequence[str]) -> list[Vote]:
    """A vote for every seat, then those from outside the matrix. Of two for one seat the stricter counts."""
    by_role: dict[str, Vote] = {}
    for vote in votes:
        by_role[vote.role] = _stricter(by_role[vote.role], vote) if vote.role in by_role else vote
    absent = Problem(kind="no-vote", cause="No vote was found", remedy="Supply this seat's vote.")
    seated = [by_role.pop(role, Vote(role=role, problem=absent)) for role in seats]
    return seated + [by_role[role] for role in sorted(by_role)]


def roll_up(
    council: Council, risk: RiskLevel, seats: Collection[str], votes: Iterable[Vote], *, unread: bool = False
) -> Outcome:
    votes = one_per_seat(votes, list(seats))
    severity = worst(vote.severity for vote in votes)
    stances = {vote.role: _stance(vote) for vote in votes}
    if Stance.BLOCK in stances.values() or severity == "critical":
        return Outcome(council.word(Stance.BLOCK), severity)
    if unread or not seats or any(not vote.answered or vote.verdict not in STANCES for vote in votes):
        return Outcome(INCOMPLETE, severity)
    if risk == "high" and rank(severity) > rank("medium"):
        return Outcome(council.word(Stance.REVISE), severity)
    dissent = [vote for vote in votes if stances[vote.role] is Stance.REVISE]
    if dissent and not (risk == "low" and _is_outvoted(dissent, seats)):
        return Outcome(council.word(Stance.REVISE), severity)
    stance = Stance.CONDITIONS if Stance.CONDITIONS in stances.values() else Stance.PASS
    return Outcome(council.word(stance), severity, tuple(vote.role for vote in dissent))


def _stance(vote: Vote) -> Stance:
    return STANCES.get(vote.verdict, Stance.PASS)


def _is_outvoted(dissent: Sequence[Vote], seats: Collection[str]) -> bool:
    # Only seats count in favour, so that votes from outside the matrix cannot pack it.
    in_favour = len(set(seats) - {vote.role for vote in dissent})
    return in_favour > len(dissent) and all(rank(vote.severity) <= rank("medium") for vote in dissent)


def _stricter(first: Vote, second: Vote) -> Vote:
    return max(first, second, key=_stance).model_copy(
        update={
            "severity": worst([first.severity, second.severity]),
            "problem": first.problem or second.problem,
            "findings": first.findings + second.findings,
            "criteria": first.criteria or second.criteria,
            "conditions": first.conditions + second.conditions,
        }
    )
