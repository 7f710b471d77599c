"""What has passed: whole trees of the default branch, and single versions of files."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from harnessctl.ledger.entries import Noted, exact_now
from harnessctl.ledger.ledger import Ledger
from harnessctl.records.base import fingerprint
from harnessctl.records.councils import RISK_LEVELS, RiskLevel

# Per path, what a change found there and what it left. Each is a mode and a blob, or empty.
Edits = Mapping[str, tuple[str, str]]

# `branch` is a review of the default branch. `release` is a release council that no tag started.
Occasion = Literal["branch", "release", "tag"]

PASS_INDEXES = ("passes", "versions")
_START, _EARLIER = "start", "earlier"
_REPORT_ONLY = "/report-only"
# What a file that was read whole came from, whatever its name.
_NOTHING = "-"
# A version that passed long ago is only read again, so the look-up need not grow with the ledger.
_RECENT_PAGES = 2


class Pass(NamedTuple):
    commit: str
    # It held no blocker that was known before this day.
    day: str


class Passes:
    """A pass by the checks alone is recorded only where policy accepts it, and counts only while it does."""

    def __init__(self, ledger: Ledger, project: str, *, accepts_rules: bool) -> None:
        self._ledger = ledger
        self._project = project
        self._judges = ("model", "rules") if accepts_rules else ("model",)

    def record_tree(self, tree: str, occasion: Occasion, *, by_model: bool) -> None:
        self._ledger.mark(
            "passes", [self._project + tree], f"{_judge(by_model)} {occasion} {exact_now()[:10]}"
        )

    def last_passed(self, ancestry: Sequence[tuple[str, str]], occasions: Sequence[Occasion]) -> Pass | None:
        """The first content that has passed among these commits, each given with its tree.

        It is named by its oldest commit, or a revert would hide a secret in what it undoes.
        """
        marks = self._ledger.marked("passes", (self._project + tree for _, tree in ancestry))
        oldest = {tree: commit for commit, tree in ancestry}
        for tree, commit in oldest.items():
            for judge, occasion, day in map(str.split, reversed(marks.get(self._project + tree, ()))):
                if judge in self._judges and occasion in occasions:
                    return Pass(commit, day)
        return None

    @property
    def start(self) -> str | None:
        """The base of the first recorded run. What came before it is from before the gate."""
        # A laptop's first run may be published later, and must not move it on.
        starts = self._starts
        moved_back = (entry for entry in reversed(starts) if entry.text == _EARLIER)
        return next(moved_back, starts[0]).value if starts else None

    @property
    def started_at(self) -> str:
        return (self._starts or [Noted(topic=_START)])[0].at

    @property
    def _starts(self) -> list[Noted]:
        return self._ledger.about(f"{_START} {self._project}", Noted)

    def record_start(self, base: str, *, is_earlier: bool) -> None:
        if self.start is None or (is_earlier and base != self.start):
            note = _EARLIER if self.start else ""
            self._ledger.add(Noted(topic=f"{_START} {self._project}", value=base, text=note))

    def record_edits(
        self,
        edits: Edits,
        moved: Mapping[str, tuple[str, str]],
        risk: RiskLevel,
        *,
        by_model: bool,
        report_only: bool,
    ) -> None:
        """`moved` has the old path and entry of each renamed file, of which the seats saw only the edit."""
        judge = _judge(by_model) + _REPORT_ONLY * report_only
        for path, (old, new) in edits.items():
            origins = (
                [_version(*moved[path])] if path in moved else [_version(path, old), *[_NOTHING] * (not old)]
            )
            for origin in origins:
                self._ledger.mark("versions", [_version(path, new)], f"{origin} {risk} {judge}")

    def passed_edits(self, edits: Edits, risk: RiskLevel, *, enforced: bool = False) -> frozenset[str]:
        """The paths whose edit is a chain of edits that each passed, at this risk or a higher one.

        What a report-only run read need not be read again, but is not `enforced`.
        """
        judges = {*self._judges, *(judge + _REPORT_ONLY for judge in self._judges if not enforced)}
        risks = RISK_LEVELS[RISK_LEVELS.index(risk) :]
        earlier: dict[str, set[str]] = {}
        asking = {_version(path, new) for path, (_, new) in edits.items()}
        while asking:
            marks = self._ledger.marked("versions", asking, pages=_RECENT_PAGES)
            for version in asking:
                links = map(str.split, marks.get(version, ()))
                earlier[version] = {old for old, at, judge in links if at in risks and judge in judges}
            asking = {old for version in asking for old in earlier[version]} - earlier.keys()
        # A file that is new here may have been written under another name, or be one that has gone.
        sources = {_NOTHING, *(_version(path, old) for path, (old, new) in edits.items() if not new)}

        def has_passed(path: str, old: str, new: str) -> bool:
            reached = _reached(earlier, _version(path, new))
            return _version(path, old) in reached or not (old or reached.isdisjoint(sources))

        return frozenset(path for path, edit in edits.items() if has_passed(path, *edit))


def _reached(earlier: Mapping[str, set[str]], start: str) -> set[str]:
    reached, edge = set[str](), {start}
    while edge:
        edge = {old for version in edge for old in earlier[version]} - reached
        reached |= edge
    return reached


def _version(path: str, entry: str) -> str:
    return fingerprint(path, entry)[:16]


def _judge(by_model: bool) -> str:
    return "model" if by_model else "rules"
