"""Remembering tests that are seen to fail where no council sits, as by `gate --junit`."""

from harnessctl.councils.case import Case
from harnessctl.findings.merging import identified
from harnessctl.scope.evidence import record_evidence


def record_failed_tests(case: Case) -> None:
    """Or asking again without the report would pass."""
    if not ((news := case.evidence.news) and any(test.status == "failed" for test in news.results)):
        return
    from harnessctl.reviewers.checks import FAILING_TEST, run_checks

    for findings in run_checks(case.dossier, case.owed.roles, [FAILING_TEST]).values():
        for finding in identified(findings):
            case.history.record_raised(finding, None)
    record_evidence(case.evidence, case.scope)
    case.scope.ledger.save()
