"""What votes that were made elsewhere say of an epic's criteria."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from harnessctl.records.councils import Council, Stance
from harnessctl.records.findings import CriterionResult, Finding, worst
from harnessctl.records.text import first_few, one_line
from harnessctl.records.votes import Problem, Vote

if TYPE_CHECKING:
    from harnessctl.specs.plan import Criterion

_DECIDING_FIRST = ("unmet", "met", "unverifiable", "unanswered")


def with_stated_criteria(
    council: Council, votes: Sequence[Vote], criteria: Sequence["Criterion"], seats: Collection[str]
) -> list[Vote]:
    """The first vote for one of `seats` gets a result for every criterion."""
    votes = [_unless_unclear(vote, criteria) for vote in votes]
    stated = [each for vote in votes for each in vote.criteria]
    results = [_result(criterion, stated) for criterion in criteria]
    reporter = next((vote for vote in votes if vote.role in seats and vote.answered), None)
    return [
        _failing_if_unmet(council, vote).model_copy(update={"criteria": results if vote is reporter else []})
        for vote in votes
    ]


def without_unknown_criteria(vote: Vote) -> Vote:
    """Where no criteria are owed, a tool may use that key for something of its own."""
    return vote.model_copy(
        update={"criteria": [each for each in vote.criteria if each.status != "unanswered"]}
    )


def _unless_unclear(vote: Vote, criteria: Sequence["Criterion"]) -> Vote:
    """A status such as `fail` must not be outweighed by another voter's `met`."""
    unclear = {each.id.strip().casefold() for each in vote.criteria if each.status == "unanswered"}
    if not (names := [each.id for each in criteria if each.id.casefold() in unclear]):
        return vote
    cause = f"Its vote has no known status for {first_few(names)}"
    problem = Problem(kind="bad-vote", cause=cause, remedy="Give each `met`, `unmet` or `unverifiable`.")
    return vote.model_copy(update={"problem": problem})


def _result(criterion: "Criterion", stated: Sequence[CriterionResult]) -> CriterionResult:
    said = [each for each in stated if each.id.strip().casefold() == criterion.id.casefold()]
    said.append(CriterionResult(id=criterion.id, status="unanswered"))
    result = min(said, key=lambda each: _DECIDING_FIRST.index(each.status))
    return result.model_copy(update={"id": criterion.id, "text": criterion.text})


def _failing_if_unmet(council: Council, vote: Vote) -> Vote:
    unmet = [
        Finding(
            severity="high",
            title=f"Acceptance criterion {name} is not met",
            criterion=name,
            roles=[vote.role],
        )
        for name in (one_line(each.id) for each in vote.criteria if each.status == "unmet")
    ]
    failing = {"verdict": council.word(Stance.BLOCK), "severity": worst([vote.severity, "high"])}
    return vote.model_copy(update={"findings": [*vote.findings, *unmet], **failing}) if unmet else vote
