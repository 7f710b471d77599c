"""Running policy's test command before a council sits."""

from dataclasses import replace

from harnessctl.councils.case import Case
from harnessctl.councils.opening import open_case
from harnessctl.records.evidence import TEST_COMMAND, SuiteRun
from harnessctl.records.text import first_few
from harnessctl.records.votes import Problem

_BY_REPORT = "Or run the tests in a job of your own, and give its JUnit report to --junit."
_OLD_DEPENDENCIES = (
    "The tests ran with the base's dependencies, which are not this change's. "
    "To test a new version before it is merged, give a report from a job of your own to --junit."
)


def with_own_tests(case: Case) -> Case:
    """The case again with the results as its evidence, and with what is still owed."""
    scope, owed, change = case.scope, case.owed, case.dossier.change
    is_waiting = owed.loop.escalated and not owed.override
    if is_waiting or not (scope.policy.proof and scope.policy.proof.test and change):
        return case
    from harnessctl.proof.sandbox import CannotRun
    from harnessctl.proof.suite import run_suite
    from harnessctl.scope.code_execution import runner_of

    try:
        runner = runner_of(scope)
        if not scope.service:
            runner.sandbox  # noqa: B018
    except CannotRun as reason:
        # On a fork's code, or on a laptop with no sandbox, receipts stand in.
        notices = [*owed.notices, f"The tests were not run. {reason}"]
        return replace(case, owed=replace(owed, notices=notices, untested=None))
    # Only `trace` uses the results on the base, and it needs an epic and each test's name.
    is_traced = owed.epic_id and owed.council.type == "acceptance_council" and scope.policy.proof.has_report
    try:
        run = run_suite(runner, change.tree, change.base_tree if is_traced else None, fresh=scope.fresh)
        cause = (
            f"Tests failed on an import, and `setup` installs only the base's dependencies, which this "
            f"change edits: {first_few(run.not_run)}"
        )
        remedy = "Correct the import, or merge the new dependency first."
    except CannotRun as reason:
        run = SuiteRun(tests=[], passed=[], not_run=[TEST_COMMAND])
        cause, remedy = f"The tests were not run. {reason.cause}", reason.remedy
    is_covered = _is_reported(case, run.not_run)
    untested = None if is_covered else Problem(kind="tests", cause=cause, remedy=f"{remedy} {_BY_REPORT}")
    tested = open_case(
        replace(scope, own_tests=run if run.tests else None),
        owed.council,
        owed.epic_id,
        needs_change=False,
        read_elsewhere=change.read_before,
    )
    # A job may have narrowed what this case vouches for.
    owed = replace(tested.owed, range=owed.range, read_elsewhere=owed.read_elsewhere, untested=untested)
    if run.tests and runner.settings.setup and runner.has_other_dependencies(change.tree):
        owed = replace(owed, notices=[*owed.notices, _OLD_DEPENDENCIES])
    return replace(tested, owed=owed)


def _is_reported(case: Case, names: list[str]) -> bool:
    """Whether `--junit` shows that each has passed. The command as a whole has no name in a report."""
    evidence = case.evidence
    has_passes = bool(case.scope.junit) and any(test.status == "passed" for test in evidence.tests)
    return all(has_passes if name == TEST_COMMAND else name in evidence.passed for name in names)
