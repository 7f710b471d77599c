"""What an evaluation found: each review, and the figures that follow from them."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from harnessctl.evaluation.labels import Kind
from harnessctl.records.base import Record
from harnessctl.records.findings import Finding
from harnessctl.records.usage import Usage
from harnessctl.records.votes import Problem

Arm = Literal["council", "single"]


class Review(Record):
    outcome: Literal["blocked", "passed", "incomplete"]
    at_label: bool = Field(False, description="A blocker quotes the labelled lines.")
    found_by: list[str] = Field(default_factory=list, description="Seats with a standing finding there.")
    seats: list[str] = Field(default_factory=list)
    models: list[str] = Field(default_factory=list, description="Those that answered.")
    blocking_findings: list[Finding] = Field(default_factory=list)
    advisory_findings: list[Finding] = Field(default_factory=list)
    problems: list[Problem] = Field(default_factory=list)
    usage: Usage = Field(default_factory=Usage, description="Including answers kept from earlier.")
    spent: Usage = Field(default_factory=Usage, description="By this command.")


class CaseResult(Record):
    id: str
    kind: Kind | None = Field(description="Null under `--recent`.")
    repo: str | None
    base: str
    head: str
    has_place: bool = Field(description="The label gives a file and lines.")
    reviews: dict[Arm, list[Review]] = Field(description="One for each repeat.")


class Share(Record):
    count: int
    of: int


class SeatScore(Record):
    """Counts of reviews. The labelled defect is found if a standing finding quotes its lines."""

    found: int
    found_alone: int = Field(description="No other seat found it.")
    own_blockers: int = Field(description="Blocking findings that no other seat raised, in any case.")


class Score(Record):
    """Shares are of reviews. All but `incomplete` leave out the incomplete ones."""

    blocked: Share
    bugs_found: Share = Field(description="At the labelled place, as a blocker or as a follow-up.")
    bugs_blocked: Share
    bugs_blocked_at_label: Share
    clean_blocked: Share
    incomplete: Share
    agreement: Share | None = Field(description="Of cases judged in every repeat; null without repeats.")
    seats: dict[str, SeatScore]
    usage: Usage


class Evaluation(Record):
    schema_version: Literal[1] = 1
    repeat: int
    rules_only: bool = Field(description="No model reviewed.")
    scores: dict[Arm, Score]
    spent: Usage = Field(description="By this command; kept answers are free.")
    cases: list[CaseResult]

    @property
    def complete(self) -> bool:
        return not any(score.incomplete.count for score in self.scores.values())


class Estimate(Record):
    """Requests that have no kept answer, with the usual tool turns and cross-examination."""

    schema_version: Literal[1] = 1
    cases: int
    repeat: int
    estimates: dict[Arm, Usage]


def score(cases: Sequence[CaseResult], arm: Arm) -> Score:
    reviews = [(case, review) for case in cases for review in case.reviews[arm]]
    judged = [(case, review) for case, review in reviews if review.outcome != "incomplete"]
    outcomes = [{review.outcome for review in case.reviews[arm]} for case in cases]
    agreement = _share([len(seen) == 1 for seen in outcomes if "incomplete" not in seen])
    seats = dict.fromkeys(seat for _, review in judged for seat in review.seats)
    return Score(
        blocked=_share([review.outcome == "blocked" for _, review in judged]),
        bugs_found=_share([bool(review.found_by) for case, review in judged if case.has_place]),
        seats={seat: _seat_score(seat, [review for _, review in judged]) for seat in seats},
        bugs_blocked=_share([review.outcome == "blocked" for case, review in judged if case.kind == "buggy"]),
        bugs_blocked_at_label=_share([review.at_label for case, review in judged if case.has_place]),
        clean_blocked=_share(
            [review.outcome == "blocked" for case, review in judged if case.kind == "clean"]
        ),
        incomplete=Share(count=len(reviews) - len(judged), of=len(reviews)),
        agreement=agreement if len(reviews) > len(cases) else None,
        usage=sum((review.usage for _, review in reviews), Usage()),
    )


def _seat_score(seat: str, reviews: Sequence[Review]) -> SeatScore:
    return SeatScore(
        found=sum(seat in review.found_by for review in reviews),
        found_alone=sum(review.found_by == [seat] for review in reviews),
        own_blockers=sum(found.roles == [seat] for review in reviews for found in review.blocking_findings),
    )


def _share(hits: Sequence[bool]) -> Share:
    return Share(count=sum(hits), of=len(hits))
