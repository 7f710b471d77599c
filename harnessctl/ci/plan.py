"""The councils that a job is to run, and running them in order."""

from collections.abc import Callable, Collection, Generator, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from harnessctl.changes.change import Change
from harnessctl.councils.case import Case
from harnessctl.councils.opening import open_case
from harnessctl.councils.projects import labelled, not_vouching
from harnessctl.records.councils import ACCEPTANCE, RELEASE, Council, RiskLevel, highest_risk
from harnessctl.records.errors import HarnessError
from harnessctl.records.verdicts import Verdict
from harnessctl.scope.model import Scope

REVIEW = "review"


class PlannedRun(NamedTuple):
    council: Council
    # None for `review`.
    epic_id: str | None
    project: str = ""

    @property
    def key(self) -> str:
        return f"{self.project}{self.epic_id or REVIEW}/{self.council.type}"


@dataclass
class Plan:
    # With the virtual epics.
    scope: Scope
    change: Change
    # The projects whose files `review` leaves alone. An epic's councils read all of its folder.
    left_to: frozenset[str | None] = frozenset()
    # Those of the changed projects below this one.
    inner: list["Plan"] = field(default_factory=list)
    runs: list[PlannedRun] = field(default_factory=list)
    # The highest of the epics that the change touches.
    risk: RiskLevel = "low"
    notices: list[str] = field(default_factory=list)
    # Conditions of release then refuse the content, so it must not be recorded as having passed.
    strict: bool = False

    def carry_out(
        self, act: Callable[[Case], Verdict | None]
    ) -> Iterator[tuple[PlannedRun, Verdict | HarnessError]]:
        """Each case is opened once those before it are on record."""
        inner_passed = True
        for plan in self.inner:
            inner_passed &= yield from plan._carry_out(act, self.strict)
        yield from self._carry_out(act if inner_passed else lambda case: act(not_vouching(case)), self.strict)

    def cases(self) -> list[Case]:
        """Opened, and not judged. Raises the first error."""
        cases: list[Case] = []
        for _, error in self.carry_out(cases.append):
            assert isinstance(error, HarnessError)
            raise error
        return cases

    def scope_of(self, project: str) -> Scope:
        return next((plan.scope for plan in self.inner if plan.scope.project == project), self.scope)

    def _carry_out(
        self, act: Callable[[Case], Verdict | None], strict: bool
    ) -> Generator[tuple[PlannedRun, Verdict | HarnessError], None, bool]:
        covered: set[str] = set()
        # `is_settled`: the job has failed, or a person has passed the change.
        all_passed, is_settled, is_released_unread = True, False, False
        for council, epic_id, _ in self.runs:
            if is_released_unread and not epic_id:
                break
            run = PlannedRun(council, epic_id, self.scope.project)
            try:
                case = (
                    open_case(self.scope, council, epic_id)
                    if epic_id
                    else self._review(covered, all_passed, is_settled)
                )
                # `review` comes last, so only it knows that all have passed.
                verdict = case and act(not_vouching(case) if epic_id else case)
            except HarnessError as error:
                all_passed, is_settled = False, True
                yield run, error
                continue
            covered |= self._covered_by(case) if case else set()
            all_passed &= bool(verdict and not (verdict.exit_code(strict) or verdict.override))
            if verdict:
                is_settled |= bool(verdict.exit_code(strict) or (verdict.override and council.judges_change))
                is_released_unread |= bool(
                    council is RELEASE and verdict.override and self.scope.is_releasing
                )
                yield run, labelled(verdict, self.scope)
        return all_passed

    def _review(self, covered: Collection[str], all_passed: bool, is_settled: bool) -> Case | None:
        risk = highest_risk(self.scope.risk_level or "medium", self.risk)
        scope = replace(self.scope, risk_level=risk, left_to=self.left_to)
        case = open_case(scope, ACCEPTANCE, None, needs_change=False, read_elsewhere=covered)
        if all_passed or case.owed.range is None:
            return case
        owed = replace(case.owed, read_elsewhere=frozenset())
        return not_vouching(replace(case, owed=owed)) if has_reading(case) or not is_settled else None

    def _covered_by(self, case: Case) -> set[str]:
        """Acceptance is no cover for a riskier epic's code, nor for an edit that it sees as another."""
        owed = case.owed
        if not owed.council.judges_change:
            return set(case.history.texts.documents)
        is_enough = owed.council is ACCEPTANCE and highest_risk(owed.risk, self.risk) == owed.risk
        return {path for path, _ in owed.edits.items() & self.change.edits().items()} if is_enough else set()


def has_reading(case: Case) -> bool:
    return bool(case.dossier.change and case.dossier.change.readable) or bool(case.owed.unreadable)
