"""Judging a planned case in a job: whole, by a matrix's votes, or by the checks alone (a fork, a draft)."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from harnessctl.changes.content_kinds import text_of
from harnessctl.ci.plan import REVIEW, Plan, PlannedRun, has_reading
from harnessctl.councils.accept import require_counting
from harnessctl.councils.aggregation import aggregate, vote_files_in
from harnessctl.councils.case import Case
from harnessctl.councils.opening import open_case
from harnessctl.councils.reuse import is_overridden_or_escalated, reusable
from harnessctl.councils.run import run_case, run_seats
from harnessctl.engines.endpoints import require_access
from harnessctl.engines.failures import Failure
from harnessctl.engines.interface import no_progress
from harnessctl.records.errors import HarnessError, IncompleteError
from harnessctl.records.text import first_few
from harnessctl.records.verdicts import Verdict
from harnessctl.reports.unjudged import withdrawn
from harnessctl.scope.model import Scope
from harnessctl.workspace.writing import write_record

_NO_KEY = IncompleteError(
    "A job for a fork or for Dependabot has no key, so only the checks ran",
    "Someone with write access can comment `/harness review`. Or set accept_rules_only_on_forks in policy.",
)
_DRAFT = IncompleteError(
    "This is a draft, so only the checks ran", "Mark it as ready for review, which needs a new run."
)


def judge(case: Case, votes: Path | None) -> Verdict:
    scope, owed = case.scope, case.owed
    # Without models the matrix has cast no votes, and only a recorded review can be replayed.
    no_models = _why_no_models(scope)
    by_matrix = not no_models and _is_divisible(case)
    if no_models and (is_overridden_or_escalated(case) or reusable(case) or not _needs_models(case)):
        no_models = None
    if no_models:
        unpaid = replace(scope, engine="rules")
        case = open_case(
            unpaid, owed.council, owed.epic_id, needs_change=False, read_elsewhere=owed.read_elsewhere
        )
    verdict = (votes and _by_votes(case, votes, by_matrix=by_matrix)) or run_case(case, no_progress)
    try:
        if not (no_models is _NO_KEY and scope.policy.accept_rules_only_on_forks):
            require_counting(case.owed, verdict)
    except HarnessError as refusal:
        return withdrawn(verdict, no_models or refusal).model_copy(update={"notices": verdict.notices})
    return verdict


def _by_votes(case: Case, votes: Path, *, by_matrix: bool) -> Verdict | None:
    """None if the council sits in this job. Another tool's objection is then on record, and holds it."""
    (folder := votes / _key(case)).mkdir(parents=True, exist_ok=True)
    if by_matrix:
        return aggregate(case, folder)
    verdict = aggregate(case, folder) if vote_files_in(folder) else None
    problems = (seat.problem for seat in verdict.reviewers if seat.problem) if verdict else ()
    return verdict if any(problem.kind != "no-vote" for problem in problems) else None


def refuse_stray_votes(plan: Plan, votes: Path) -> None:
    """Those of a project that another job judges may lie there too."""
    plans = [*plan.inner, plan]
    keys = [run._replace(project=each.scope.project).key for each in plans for run in each.runs]
    others = plan.scope.projects - {"", *(each.scope.project for each in plans)}
    counted = (*(f"{key}/" for key in keys), *others)
    for path in vote_files_in(votes):
        name = path.relative_to(votes).as_posix()
        if (
            not name.startswith(counted)
            and path.is_file()
            and '"verdict"' in text_of(path.read_bytes()).lower()
        ):
            cause = f"{name} is not in the folder of a council that sits, so its vote would not count"
            raise HarnessError(cause, f"Take it out, or move it to one of: {first_few(keys)}.")


def matrix(plan: Plan) -> dict[str, list[str]]:
    cases = _divisible(plan)
    return {
        "seats": sorted({role for case in cases for role in case.owed.roles}),
        "epics": list(dict.fromkeys(case.owed.epic_id or REVIEW for case in cases)),
    }


def vote(plan: Plan, folder: Path, roles: Sequence[str], subjects: Sequence[str]) -> list[Path]:
    """One job's share of a matrix. The job that aggregates reports whatever is missing."""
    written = []
    for case in [] if _why_no_models(plan.scope) else _divisible(plan):
        wanted = [role for role in case.owed.roles if not roles or role in roles]
        if wanted and (not subjects or (case.owed.epic_id or REVIEW) in subjects):
            for each in run_seats(case, wanted, no_progress):
                written.append(folder / _key(case) / f"{each.role}.json")
                write_record(written[-1], each)
    return written


def _divisible(plan: Plan) -> list[Case]:
    return [case for case in plan.cases() if _is_divisible(case) and not is_overridden_or_escalated(case)]


def _is_divisible(case: Case) -> bool:
    """The release council needs the acceptance verdict, so it sits in the job that aggregates."""
    return case.owed.council.type != "release_council" and _needs_models(case)


def _needs_models(case: Case) -> bool:
    return case.owed.epic_id is not None or has_reading(case)


def _why_no_models(scope: Scope) -> IncompleteError | None:
    if not scope.event or (choice := scope.choice()).engine == "rules":
        return None
    if scope.event.draft:
        return _DRAFT
    try:
        if scope.event.outside:
            require_access(choice)
    except Failure:
        return _NO_KEY
    return None


def _key(case: Case) -> str:
    return PlannedRun(case.owed.council, case.owed.epic_id, case.scope.project).key
