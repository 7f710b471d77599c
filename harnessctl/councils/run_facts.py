"""What the ledger keeps of a run besides its verdict: the code that it judged, and the epic's promises."""

from harnessctl.councils.case import Case
from harnessctl.ledger.entries import Judged, Promised
from harnessctl.records.usage import Usage
from harnessctl.records.verdicts import Verdict
from harnessctl.scope.epic_runs import has_failure
from harnessctl.scope.failing_epics import is_behind_a_failure
from harnessctl.scope.noted_commands import noted_commands
from harnessctl.scope.promises import promised_by
from harnessctl.scope.unmet_work import record_unmet


def record_failed_work(case: Case, run: Judged) -> None:
    if case.owed.epic_id and case.owed.range and has_failure(run):
        record_unmet(case.scope, case.owed.epic_id, case.history.texts.documents)


def run_facts(case: Case, verdict: Verdict, spent: Usage | None) -> dict[str, object]:
    owed, span = case.owed, case.owed.range
    change, position = case.dossier.change, case.scope.position
    is_merged = change and owed.epic_id and all(map(change.is_merged, owed.edits))
    code_at = (is_merged and position.place.fork) or (position.code_commit if change else None)
    epic_id = owed.epic_id if change else None
    return {
        "branch": position.subject if epic_id else None,
        "by_job": case.scope.is_job,
        "code_at": code_at,
        "code": position.code if epic_id else "",
        "is_behind": bool(epic_id and verdict.passed and is_behind_a_failure(case.scope, epic_id, code_at)),
        "began": span.base if span and span.complete and owed.council.type == "acceptance_council" else None,
        "reports": case.evidence.reports,
        "promised": _promised(case, verdict),
        "usage": spent or Usage(),
    }


def _promised(case: Case, verdict: Verdict) -> Promised | None:
    council = case.owed.council
    is_promise = council.judges_change or (council.type == "plan_council" and verdict.passed)
    if not (is_promise and verdict.reviewers and (plan := case.plan)):
        return None
    promised = promised_by(plan, verdict.criteria, noted_commands(case.scope, plan.epic_id))
    if not case.owed.counts(verdict.engine):
        if verdict.passed or not promised.has_failed_command:
            return None
        promised = Promised(commands=promised.commands, ran_at=promised.ran_at)
    return case.scope.masker.mask_record(promised)
