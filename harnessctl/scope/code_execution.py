"""Whether the judged code may be run, and with which dependencies."""

from functools import partial

from harnessctl.proof.runner import Runner
from harnessctl.proof.sandbox import CannotRun
from harnessctl.scope.model import Scope
from harnessctl.workspace.git.repository import TreeFiles
from harnessctl.workspace.snapshot import snapshot


def runner_of(scope: Scope) -> Runner:
    if not scope.policy.proof:
        raise CannotRun("Policy has no [proof] table", "Add one; `harnessctl init` proposes it.")
    if not scope.run_programs or (scope.event and scope.event.outside):
        raise CannotRun("Code from a fork or from Dependabot is never run")
    trusted, position = scope.trusted.files, scope.position
    installed_from = partial(Runner, scope.policy.proof, scope.local, masker=scope.masker)
    if not isinstance(trusted, TreeFiles):
        return installed_from(snapshot(scope.local) if position.is_commit else position.tree)
    # Its pull request could only be tested with the old dependencies.
    if scope.event and scope.event.kind == "landed":
        return installed_from(position.tree)
    runner = installed_from(trusted)
    # The revert of a bad upgrade goes back to dependencies that have passed.
    if runner.has_other_dependencies(position.tree) and (passed := scope.bases.last_pass("branch")):
        earlier = installed_from(position.repository.tree(passed.commit))
        return runner if earlier.has_other_dependencies(position.tree) else earlier
    return runner
