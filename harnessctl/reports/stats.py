"""What the gate has stopped, what became of its blockers, and what it cost: a fold over the ledger. Pure."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import date
from math import fsum
from operator import attrgetter
from typing import Literal, NamedTuple, get_args

from pydantic import Field

from harnessctl.ledger.entries import (
    Ballot,
    Disputed,
    Entry,
    Fixed,
    Judged,
    Overridden,
    Raised,
    Refuted,
    Waived,
)
from harnessctl.records.base import Record
from harnessctl.records.usage import Usage
from harnessctl.records.votes import Vote
from harnessctl.scope.position import DEFAULT_BRANCH

Fate = Literal["fixed", "waived", "disputed", "refuted", "overridden", "open"]
ChangeKind = Literal["pull_requests", "branches", "epics", "default_branch"]
_WHEN = attrgetter("at")
_KINDS: dict[str, ChangeKind] = {
    "pull request ": "pull_requests",
    "epic ": "epics",
    DEFAULT_BRANCH: "default_branch",
}


class Changes(Record):
    """Each change is in exactly one of the four counts that follow `total`."""

    total: int = 0
    passed: int = Field(0, description="No round failed.")
    stopped: int = 0
    would_have_stopped: int = Field(0, description="Only report-only rounds failed.")
    unjudged: int = Field(0, description="No run reached a verdict.")
    overridden: int = Field(0, description="Also counted under what came before the override.")


class Spend(Record):
    requests: int = 0
    cost_usd: float = 0.0
    unpriced_requests: int = Field(0, description="In runs with a model of unknown price; not in `cost_usd`.")

    def add(self, usage: Usage) -> None:
        self.requests += usage.requests
        self.cost_usd += usage.cost_usd or 0.0
        self.unpriced_requests += usage.requests * (usage.cost_usd is None)


class Seat(Record):
    reviews: int = 0
    catches: int = Field(0, description="Its blockers that were not shown to be wrong.")
    own_catches: int = Field(0, description="Those of them that no other seat reported.")
    wrong: int = Field(0, description="Its blockers that were disputed away or refuted.")
    cost_usd: float | None = Field(0.0, description="Null when a model's price is unknown.")


class Stats(Record):
    schema_version: Literal[1] = 1
    since: date | None
    changes: dict[ChangeKind, Changes]
    blockers: dict[Fate, int]
    rounds_to_pass: dict[int, int] = Field(description="How many changes passed in each round.")
    spend: dict[str, Spend] = Field(description="By month, in UTC.")
    seats: dict[str, Seat]


class _Review(NamedTuple):
    """What one model did for a ballot. A replay copies the votes, and so gives an equal one."""

    content: str
    roles: tuple[str, ...]
    tokens: int
    cost_usd: float | None


def stats_of(entries: Iterable[Entry], waived: Collection[str], since: date | None = None) -> Stats:
    """`entries` come in any order. `waived` are the findings in `waivers.json`."""
    start = since.isoformat() if since else ""
    runs: dict[tuple[str, str], list[Judged]] = defaultdict(list)
    reviews: set[_Review] = set()
    read_nothing: set[tuple[str, str | None]] = set()
    findings: dict[str, list[Entry]] = defaultdict(list)
    spend: dict[str, Spend] = defaultdict(Spend)
    overridden = set()
    for entry in (entry for entry in entries if entry.at >= start):
        if isinstance(entry, Judged):
            runs[entry.topic, entry.council].append(entry)
            if entry.usage.requests:
                spend[entry.at[:7]].add(entry.usage)
        elif isinstance(entry, Ballot):
            reviews.update(_reviews(entry))
            if not entry.read:
                read_nothing.add((entry.topic, entry.at))
        elif isinstance(entry, Overridden):
            overridden.add(entry.topic)
        elif isinstance(entry, Disputed):
            findings[entry.topic].append(entry)
            spend[entry.at[:7]].add(entry.dispute.usage)
        elif isinstance(entry, Raised | Fixed | Refuted | Waived):
            findings[entry.topic].append(entry)

    seats = _seats(reviews)
    blockers: dict[Fate, int] = dict.fromkeys(get_args(Fate), 0)
    for name, history in findings.items():
        history.sort(key=_WHEN)
        if raised := [entry for entry in history if isinstance(entry, Raised)]:
            fate = _fate(history, name in waived, raised[-1].content in overridden)
            blockers[fate] += 1
            _credit(seats, raised, fate)

    changes: dict[ChangeKind, Changes] = {kind: Changes() for kind in get_args(ChangeKind)}
    rounds = Counter[int]()
    # What lands as it was judged in its pull request is not counted again.
    merged = {run.content for key, own in runs.items() if _kind(key[0]) != "default_branch" for run in own}
    for (topic, _), own in runs.items():
        kind = _kind(topic)
        counted = [
            run for run in sorted(own, key=_WHEN) if kind == "epics" or not _is_idle(run, read_nothing)
        ]
        if kind == "default_branch":
            counted = [run for run in counted if not (run.passed and run.content in merged)]
        for change in _changes(counted, kind):
            _count(changes[kind], change)
            rounds.update(_round_that_passed(change))
    return Stats(
        since=since,
        changes=changes,
        blockers=blockers,
        rounds_to_pass=dict(sorted(rounds.items())),
        spend=dict(sorted(spend.items())),
        seats=dict(sorted(seats.items(), key=lambda seat: (-seat[1].own_catches, seat[0]))),
    )


def _kind(topic: str) -> ChangeKind:
    subject = topic.partition(".harness ")[2]
    return next((kind for start, kind in _KINDS.items() if subject.startswith(start)), "branches")


def _is_idle(run: Judged, read_nothing: Collection[tuple[str, str | None]]) -> bool:
    """As when an epic's council has read it all, or a push only lands what passed in a pull request."""
    return run.passed and not run.override and (run.content, run.ballot) in read_nothing


def _changes(runs: Sequence[Judged], kind: ChangeKind) -> Iterator[list[Judged]]:
    """The default branch never ends, so each pass there ends one change."""
    change: list[Judged] = []
    passed = None
    for run in runs:
        if run.passed and run.content == passed and not change:
            continue
        change.append(run)
        if kind == "default_branch" and run.passed and run.is_round:
            yield change
            change, passed = [], run.content
    if change:
        yield change


def _count(changes: Changes, runs: Sequence[Judged]) -> None:
    rounds = [run for run in runs if run.is_round and not run.override]
    failed = [run for run in rounds if not run.passed]
    changes.total += 1
    changes.overridden += any(run.override for run in runs)
    if any(not run.report_only for run in failed):
        changes.stopped += 1
    elif failed:
        changes.would_have_stopped += 1
    elif rounds:
        changes.passed += 1
    else:
        changes.unjudged += 1


def _round_that_passed(runs: Sequence[Judged]) -> Iterator[int]:
    """A waiver that turns the same content round is no new round, and an override is no pass."""
    contents = set()
    for run in runs:
        if run.is_round and not run.override:
            contents.add(run.content)
            if run.passed:
                yield len(contents)
                return


def _fate(history: Sequence[Entry], is_waived: bool, is_overridden: bool) -> Fate:
    last_raised = max(index for index, entry in enumerate(history) if isinstance(entry, Raised))
    since = history[last_raised:]
    if any(isinstance(entry, Disputed) and entry.dispute.upheld for entry in since):
        return "disputed"
    if any(isinstance(entry, Refuted) for entry in since):
        return "refuted"
    if any(isinstance(entry, Fixed) for entry in since):
        return "fixed"
    if is_waived or any(isinstance(entry, Waived) for entry in history):
        return "waived"
    return "overridden" if is_overridden else "open"


def _reviews(ballot: Ballot) -> Iterator[_Review]:
    by_model: dict[str | None, list[Vote]] = defaultdict(list)
    for vote in ballot.votes:
        by_model[vote.model].append(vote)
    for model, votes in by_model.items():
        usage = sum((vote.usage for vote in votes), Usage())
        if model and usage.requests:
            roles = tuple(vote.role for vote in votes)
            yield _Review(ballot.topic, roles, usage.total_input + usage.output_tokens, usage.cost_usd)


def _seats(reviews: Iterable[_Review]) -> dict[str, Seat]:
    """Seats on one model share their cost: the first pays for the cache, or for a joint request."""
    shares: dict[str, list[float | None]] = defaultdict(list)
    for review in reviews:
        for role in review.roles:
            shares[role].append(review.cost_usd and review.cost_usd / len(review.roles))
    seats: dict[str, Seat] = defaultdict(Seat)
    for role, own in shares.items():
        seats[role] = Seat(reviews=len(own), cost_usd=None if None in own else fsum(filter(None, own)))
    return seats


def _credit(seats: dict[str, Seat], raised: Sequence[Raised], fate: Fate) -> None:
    """A check costs nothing, and would run without the seat that it votes through."""
    finding = raised[0].finding
    for role in () if finding.check else finding.roles:
        if fate in ("disputed", "refuted"):
            seats[role].wrong += 1
        else:
            seats[role].catches += 1
            seats[role].own_catches += len(finding.roles) == 1
