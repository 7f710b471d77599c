"""The figures of `stats` as tables and bars, for the terminal and the page alike."""

from collections.abc import Sequence
from typing import NamedTuple

from harnessctl.reports.stats import Seat, Stats
from harnessctl.reports.wording import counted

_KINDS = {
    "pull_requests": "Pull requests",
    "branches": "Branches",
    "epics": "Councils on epics",
    "default_branch": "Default branch and tags",
}


class Row(NamedTuple):
    cells: Sequence[str]
    # The lengths of the parts of its bar, in the order of the section's `legend`.
    bar: Sequence[float]


class Section(NamedTuple):
    title: str
    note: str
    header: Sequence[str]
    rows: Sequence[Row]
    # The name and colour of each part of a bar.
    legend: Sequence[tuple[str, str]]

    @property
    def longest(self) -> float:
        return max(sum(row.bar) for row in self.rows) or 1


def headlines(stats: Stats) -> list[tuple[str, str]]:
    changes, blockers = stats.changes.values(), stats.blockers
    return [
        (f"{sum(each.stopped for each in changes):,}", "stopped"),
        (f"{sum(each.would_have_stopped for each in changes):,}", "would have been stopped"),
        (f"{blockers['fixed']:,}", f"fixed of {counted(sum(blockers.values()), 'blocker')}"),
        (_dollars(sum(month.cost_usd for month in stats.spend.values())), "spent"),
    ]


def sections(stats: Stats) -> list[Section]:
    """Those that have something to show."""
    every = (_changes(stats), _blockers(stats), _rounds(stats), _spend(stats), _seats(stats))
    return [section for section in every if section.rows]


def _changes(stats: Stats) -> Section:
    rows = []
    for kind, each in stats.changes.items():
        parts = (each.passed, each.stopped, each.would_have_stopped, each.unjudged)
        if each.total:
            rows.append(Row([_KINDS[kind], *_numbers(each.total, *parts, each.overridden)], parts))
    legend = [("Passed", "green"), ("Stopped", "red"), ("Would have", "amber"), ("Unjudged", "grey")]
    return Section(
        "Changes",
        "Passed: no round failed. Would have: only report-only rounds failed.",
        ["Kind", "Total", *(name for name, _ in legend), "Overridden"],
        rows,
        legend,
    )


def _blockers(stats: Stats) -> Section:
    return _shares(
        "Blockers",
        "Many fixed means that they were worth raising. Many waived or overridden means that they were not.",
        ["What became of it", "Blockers"],
        {fate.capitalize(): count for fate, count in stats.blockers.items()},
    )


def _rounds(stats: Stats) -> Section:
    return _shares(
        "Rounds to pass",
        "Of the changes that have passed. An override is no pass.",
        ["Round", "Changes"],
        {str(number): count for number, count in stats.rounds_to_pass.items()},
    )


def _shares(title: str, note: str, header: Sequence[str], counts: dict[str, int]) -> Section:
    total = sum(counts.values())
    rows = [Row([name, f"{n:,}", f"{n / total:.0%}"], [n]) for name, n in counts.items() if total]
    return Section(title, note, [*header, "Share"], rows, [(header[1], "blue")])


def _spend(stats: Stats) -> Section:
    unpriced = sum(month.unpriced_requests for month in stats.spend.values())
    missing = f" It leaves out {counted(unpriced, 'request')} in runs with a model of unknown price."
    return Section(
        "Spend by month",
        "Seats and examiners, at the prices known when they ran." + missing * bool(unpriced),
        ["Month", "Requests", "Cost"],
        [
            Row([name, f"{month.requests:,}", _dollars(month.cost_usd)], [month.cost_usd])
            for name, month in stats.spend.items()
        ],
        [("Cost", "blue")],
    )


def _seats(stats: Stats) -> Section:
    def row(role: str, seat: Seat) -> Row:
        parts = (seat.own_catches, seat.catches - seat.own_catches, seat.wrong)
        cost = "unknown" if seat.cost_usd is None else _dollars(seat.cost_usd)
        each = _dollars(seat.cost_usd / seat.own_catches) if seat.cost_usd and seat.own_catches else "-"
        return Row([role, *_numbers(seat.reviews, *parts), cost, each], parts)

    legend = [("Own", "green"), ("Shared", "blue"), ("Wrong", "red")]
    return Section(
        "Seats",
        "Own: blockers that no other seat reported. Wrong: disputed away or refuted.",
        ["Seat", "Reviews", *(name for name, _ in legend), "Cost", "Per own"],
        [row(role, seat) for role, seat in stats.seats.items()],
        legend,
    )


def _numbers(*numbers: int) -> list[str]:
    return [f"{number:,}" for number in numbers]


def _dollars(amount: float) -> str:
    return f"${amount:,.{3 if 0 < amount < 0.1 else 2}f}"
