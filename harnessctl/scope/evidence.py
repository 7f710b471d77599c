"""Which test results a case rests on. A test that has failed on some content must be seen to pass on it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from harnessctl.ledger.entries import Judged, Tested
from harnessctl.records.base import fingerprint
from harnessctl.records.errors import HarnessError
from harnessctl.records.evidence import SuiteRun, TestResult
from harnessctl.scope.missing_tests import note_failures
from harnessctl.scope.model import Scope, in_repository
from harnessctl.workspace.files import parse_record
from harnessctl.workspace.writing import write_record

_NOT_RUN = "It failed on this very content, and no report since has shown that it passes."


@dataclass(frozen=True)
class Evidence:
    tests: list[TestResult] = field(default_factory=list)
    # A fingerprint of the results that were given for this content, now or earlier; empty if none were.
    results: str = ""
    # The reports in the repository, which may be untracked.
    reports: Sequence[str] = ()
    passed: frozenset[str] = frozenset()
    notices: Sequence[str] = ()
    # What these results add to the ledger.
    news: Tested | None = None


def given_evidence(scope: Scope, runs: Sequence[Judged]) -> Evidence:
    """Reports that an earlier run was given are still lying there, and are no unreviewed work."""
    earlier = {path for run in runs for path in run.reports}
    evidence = Evidence(reports=sorted(earlier))
    if scope.junit:
        from harnessctl.junit.reading import read_reports

        tests, files, passed, notices = read_reports(scope.junit, scope.content, scope.masker)
        reports = sorted({*earlier, *in_repository(files, scope.local.root)})
        evidence = Evidence(tests, _fingerprint(tests), reports, passed, notices)
    return _with_own_run(evidence, scope.own_tests) if scope.own_tests else evidence


def _with_own_run(evidence: Evidence, run: SuiteRun) -> Evidence:
    """A failure on either side counts. `gate --junit` runs nothing, so the reports keep their fingerprint."""
    failed = {test.name for test in (*run.tests, *evidence.tests) if test.status == "failed"}
    legs = {(test.name, test.status): test.legs for test in evidence.tests}
    own = (test.model_copy(update={"legs": legs.get((test.name, test.status), [])}) for test in run.tests)
    both = (test for test in (*evidence.tests, *own) if test.status == "failed" or test.name not in failed)
    return replace(
        evidence,
        tests=list({(test.name, test.path): test for test in both}.values()),
        results=evidence.results or _fingerprint(run.tests),
        passed=evidence.passed.union(run.passed) - failed,
    )


def _fingerprint(tests: Sequence[TestResult]) -> str:
    return fingerprint(
        [(test.name, test.path, test.status, test.status == "passed" and test.legs) for test in tests]
    )


def with_history(evidence: Evidence, scope: Scope, same_content: Sequence[Judged], tree: str) -> Evidence:
    topic = f"tests {scope.project}{tree}"
    latest = {test.name: test for entry in scope.ledger.about(topic, Tested) for test in entry.results}
    failing = {name: test for name, test in latest.items() if test.status == "failed"}
    if evidence.results:
        news = [test for test in evidence.tests if test.status == "failed" and test.name not in failing]
        news += [TestResult(name=name, status="passed") for name in failing if name in evidence.passed]
        evidence = replace(evidence, news=Tested(topic=topic, results=news) if news else None)
    elif results := next((run.results for run in reversed(same_content) if run.results), ""):
        tests = [test for test in _kept(scope, results) if test.name not in latest or test.name in failing]
        evidence = replace(evidence, tests=tests, results=results)
    shown = {test.name for test in evidence.tests if test.status == "failed"} | evidence.passed
    owed = [
        test.model_copy(update={"message": f"{test.message}\n{_NOT_RUN}"})
        for name, test in failing.items()
        if name not in shown
    ]
    names = {test.name for test in owed}
    return replace(evidence, tests=[*owed, *(test for test in evidence.tests if test.name not in names)])


def record_evidence(evidence: Evidence, scope: Scope) -> None:
    """The ledger gets the failures. A suite's passes are long, and only `trace` needs them again."""
    if evidence.news:
        failed = {test.name for test in evidence.news.results if test.status == "failed"}
        scope.ledger.add(evidence.news)
        note_failures(failed, evidence.tests, scope)
    if scope.junit or scope.own_tests:
        write_record(
            _copy_of(scope, evidence.results), Tested(topic=evidence.results, results=evidence.tests)
        )


def _kept(scope: Scope, results: str) -> list[TestResult]:
    with suppress(OSError, HarnessError):
        return parse_record(_copy_of(scope, results).read_bytes(), Tested, results).results
    return []


def _copy_of(scope: Scope, results: str) -> Path:
    return scope.local.state_dir / "tests" / f"{results[:32]}.json"
