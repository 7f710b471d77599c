"""Running policy's test command before a council sits."""

from dataclasses import replace

from harnessctl.councils.case import Case
from harnessctl.councils.opening import open_case


def with_own_tests(case: Case) -> Case:
    """The case again with the results as its evidence, or with a notice of why there are none."""
    scope, owed, change = case.scope, case.owed, case.dossier.change
    if not (scope.policy.proof and scope.policy.proof.test and change):
        return case
    from harnessctl.proof.sandbox import CannotRun
    from harnessctl.proof.suite import run_suite
    from harnessctl.scope.code_execution import runner_of

    # Only `trace` uses the results on the base, and it needs an epic and each test's name.
    is_traced = owed.epic_id and owed.council.type == "acceptance_council" and scope.policy.proof.has_report
    try:
        run = run_suite(
            runner_of(scope), change.tree, change.base_tree if is_traced else None, fresh=scope.fresh
        )
    except CannotRun as reason:
        return replace(case, owed=replace(owed, notices=[*owed.notices, f"The tests were not run. {reason}"]))
    tested = open_case(
        replace(scope, own_tests=run),
        owed.council,
        owed.epic_id,
        needs_change=False,
        read_elsewhere=owed.read_elsewhere,
    )
    # A job may have narrowed what this case vouches for.
    return replace(tested, owed=replace(tested.owed, range=owed.range, read_elsewhere=owed.read_elsewhere))
