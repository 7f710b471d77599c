"""What becomes of a test that has failed on some work."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from harnessctl.councils.case import Case
from harnessctl.findings.failures import test_of
from harnessctl.findings.history import Blocker
from harnessctl.findings.merging import identified
from harnessctl.ledger.entries import Raised
from harnessctl.records.evidence import FAILING_TEST, TEST_COMMAND
from harnessctl.records.findings import Finding
from harnessctl.records.text import first_few, one_line
from harnessctl.scope.evidence import Evidence, record_evidence
from harnessctl.scope.missing_tests import is_left_out, is_skipped_where_it_failed
from harnessctl.scope.model import Scope
from harnessctl.workspace.files import has_file

_NO_REPORT = "The tests failed earlier. They pass now, but with no `{report}` a skipped one would not show."


class Unproven(NamedTuple):
    """Tests that failed on this work, and that the present results do not show to pass."""

    # The ids of the findings whose test is still there, and was skipped or left out.
    not_run: frozenset[str] = frozenset()
    # Those whose test seems to have been deleted or renamed, as they were when it failed.
    dropped: tuple[Finding, ...] = ()
    # When the last of those failed.
    dropped_since: str = ""

    @property
    def notices(self) -> list[str]:
        tests = list(map(test_of, self.dropped))
        names = one_line(first_few([name for name in tests if name != TEST_COMMAND]), 1000)
        return [
            *[f"Failed earlier, and now taken as deleted or renamed: {names}."] * bool(names),
            *[_NO_REPORT] * (TEST_COMMAND in tests),
        ]


def unproven(blockers: Sequence[Blocker], evidence: Evidence, scope: Scope, content: str) -> Unproven:
    """A test that has been mended need not run again, but a new report must not skip it."""
    listed: dict[str, set[str]] = {}
    for test in evidence.tests if blockers else ():
        listed.setdefault(test.name, set()).add(test.path)
    skipped = {(test.name, test.path) for test in evidence.tests if test.status == "skipped"}
    # A module that is skipped whole is listed in place of its tests, perhaps after its suite's name.
    modules = tuple(f"{form}." for name, _ in skipped for form in (name, name.partition(".")[2]) if form)
    partly_skipped = [test for test in evidence.tests if test.status == "passed" and test.legs]
    not_run, dropped = set(), list[Raised]()
    for blocker in blockers if evidence.results else ():
        failure, is_open = blocker.finding, blocker.state != "fixed"
        if failure.check != FAILING_TEST or not (is_open or scope.junit or scope.own_tests):
            continue
        name = test_of(failure)
        # A test of the same name may pass in another file.
        is_namesake = _is_listed_elsewhere(failure, listed.get(name, set()), scope)
        has_run = (name, failure.path) not in skipped and not any(
            is_skipped_where_it_failed(test, blocker.raised[0].at, scope)
            for test in partly_skipped
            if test.name == name
        )
        if name in evidence.passed and has_run and not is_namesake:
            # With no report, the command also passes if the test is skipped.
            is_unlisted = name == TEST_COMMAND and len(listed) == 1 and not blocker.was_upheld_on(content)
            dropped += [blocker.raised[-1]] * (is_open and is_unlisted)
            continue
        is_skipped = (name in listed and not is_namesake) or name.startswith(modules)
        must_run = is_open or blocker.was_upheld_on(content)
        if is_skipped or (must_run and is_left_out(name, evidence.tests, evidence.passed, scope)):
            not_run.add(failure.id)
        elif is_open:
            dropped.append(blocker.raised[-1])
    since = max((raised.at for raised in dropped), default="")
    return Unproven(frozenset(not_run), tuple(raised.finding for raised in dropped), since)


def _is_listed_elsewhere(failure: Finding, paths: set[str], scope: Scope) -> bool:
    """Only under other files than its own, which is still there."""
    is_elsewhere = bool(failure.path and paths) and paths.isdisjoint(("", failure.path))
    return is_elsewhere and has_file(scope.content.files, failure.path)


def tests_of(failures: Iterable[Finding]) -> list[str]:
    return [test_of(failure) for failure in failures if failure.check == FAILING_TEST]


def record_failed_tests(case: Case) -> None:
    """Even where no council sits, as with `gate --junit`, or asking again without the report would pass."""
    if raise_failed_tests(case):
        record_evidence(case.evidence, case.scope)
        case.scope.ledger.save()


def raise_failed_tests(case: Case) -> bool:
    """Enters them as blockers, if any has newly failed."""
    if not ((news := case.evidence.news) and any(test.status == "failed" for test in news.results)):
        return False
    from harnessctl.reviewers import checks

    for findings in checks.run_checks(case.dossier, case.owed.roles, [checks.FAILING_TEST]).values():
        for finding in identified(findings):
            case.history.record_raised(finding, None)
    return True
