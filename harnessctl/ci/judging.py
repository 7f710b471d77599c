"""Judging a planned case in a job: whole, by a matrix's votes, or for a fork that has no key."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from harnessctl.ci.plan import REVIEW, Plan, PlannedRun, has_reading
from harnessctl.councils.accept import require_counting
from harnessctl.councils.aggregation import aggregate
from harnessctl.councils.case import Case, open_case
from harnessctl.councils.run import is_foregone, reusable, run_case, run_seats
from harnessctl.engines.endpoints import require_access
from harnessctl.engines.failures import Failure
from harnessctl.records.errors import HarnessError, IncompleteError
from harnessctl.records.verdicts import Verdict
from harnessctl.reports.unjudged import withdrawn
from harnessctl.scope.resolve import Scope
from harnessctl.workspace.writing import write_record

_NO_KEY = IncompleteError(
    "A job for a fork or for Dependabot has no key, so only the checks ran",
    "Someone with write access can comment `/harness review`. Or set accept_rules_only_on_forks in policy.",
)


def judge(case: Case, votes: Path | None) -> Verdict:
    scope, owed = case.scope, case.owed
    is_keyless = _is_keyless(scope) and not (is_foregone(case) or reusable(case)) and _needs_models(case)
    if is_keyless:
        unpaid = replace(scope, engine="rules")
        case = open_case(
            unpaid, owed.council, owed.epic_id, needs_change=False, read_elsewhere=owed.read_elsewhere
        )
    if votes and not is_keyless and _is_divisible(case):
        (folder := votes / _key(case)).mkdir(parents=True, exist_ok=True)
        verdict = aggregate(case, folder)
    else:
        verdict = run_case(case, _quiet)
    try:
        if not (is_keyless and scope.policy.accept_rules_only_on_forks):
            require_counting(case.owed, verdict)
    except HarnessError as refusal:
        return withdrawn(verdict, _NO_KEY if is_keyless else refusal).model_copy(
            update={"notices": verdict.notices}
        )
    return verdict


def matrix(plan: Plan) -> dict[str, list[str]]:
    cases = _divisible(plan)
    return {
        "seats": sorted({role for case in cases for role in case.owed.roles}),
        "epics": list(dict.fromkeys(case.owed.epic_id or REVIEW for case in cases)),
    }


def vote(plan: Plan, folder: Path, roles: Sequence[str], subjects: Sequence[str]) -> list[Path]:
    """One job's share of a matrix. The job that aggregates reports whatever is missing."""
    written = []
    for case in [] if _is_keyless(plan.scope) else _divisible(plan):
        wanted = [role for role in case.owed.roles if not roles or role in roles]
        if wanted and (not subjects or (case.owed.epic_id or REVIEW) in subjects):
            for each in run_seats(case, wanted, _quiet):
                written.append(folder / _key(case) / f"{each.role}.json")
                write_record(written[-1], each)
    return written


def _divisible(plan: Plan) -> list[Case]:
    cases: list[Case] = []
    for _, error in plan.carry_out(cases.append):
        assert isinstance(error, HarnessError)
        raise error
    return [case for case in cases if _is_divisible(case) and not is_foregone(case)]


def _is_divisible(case: Case) -> bool:
    """The release council needs the acceptance verdict, so it sits in the job that aggregates."""
    return case.owed.council.type != "release_council" and _needs_models(case)


def _needs_models(case: Case) -> bool:
    return case.owed.epic_id is not None or has_reading(case)


def _is_keyless(scope: Scope) -> bool:
    if not (scope.event and scope.event.outside) or (choice := scope.choice()).engine == "rules":
        return False
    try:
        require_access(choice)
    except Failure:
        return True
    return False


def _key(case: Case) -> str:
    return PlannedRun(case.owed.council, case.owed.epic_id).key


def _quiet(name: str, state: str) -> None:
    pass
