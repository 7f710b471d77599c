"""The revise loop of one council on one subject, as a fold over its entries. Pure."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from harnessctl.ledger.entries import Entry, Judged, Retried
from harnessctl.records.base import Record
from harnessctl.records.councils import CouncilType
from harnessctl.records.verdicts import Override

REVISIONS = 3


class Retry(Record):
    by: str
    reason: str
    at: str
    after_round: int


class Round(NamedTuple):
    number: int
    run: Judged


@dataclass(frozen=True)
class Loop:
    # `review` remembers findings and never calls a person in.
    can_escalate: bool
    runs: tuple[Judged, ...] = ()
    rounds: tuple[Round, ...] = ()
    retries: tuple[Retry, ...] = ()
    escalations: tuple[Round, ...] = ()
    # What has failed since the last pass or retry.
    failing: frozenset[str] = frozenset()

    @property
    def number(self) -> int:
        return self.rounds[-1].number if self.rounds else 0

    @property
    def overrides(self) -> list[Override]:
        return list(
            {run.override.at + run.content: run.override for run in self.runs if run.override}.values()
        )

    @property
    def escalated(self) -> bool:
        return self.can_escalate and len(self.failing) > REVISIONS

    def after(self, run: Judged) -> "Loop":
        loop = replace(self, runs=(*self.runs, run))
        if not run.is_round or (self.escalated and not run.override):
            return loop
        last = self.rounds[-1].run if self.rounds else None
        is_repeat = run.content in self.failing or (last is not None and last.content == run.content)
        # A waiver or an override can turn the same content round. That ends a streak but is no new round.
        if last and is_repeat and last.passed == run.passed:
            return loop
        latest = Round(self.number + (not is_repeat), run)
        failing = frozenset() if run.passed else self.failing | {run.content}
        loop = replace(loop, rounds=(*self.rounds, latest), failing=failing)
        return replace(loop, escalations=(*self.escalations, latest)) if loop.escalated else loop

    def retried(self, entry: Retried) -> "Loop":
        retry = Retry(by=entry.by, reason=entry.reason, at=f"{entry.at[:19]}Z", after_round=self.number)
        return replace(self, retries=(*self.retries, retry), failing=frozenset())


def loop_of(entries: Iterable[Entry], council: CouncilType, *, can_escalate: bool) -> Loop:
    loop = Loop(can_escalate)
    for entry in entries:
        if isinstance(entry, Judged) and entry.council == council:
            loop = loop.after(entry)
        elif isinstance(entry, Retried) and entry.council == council:
            loop = loop.retried(entry)
    return loop
