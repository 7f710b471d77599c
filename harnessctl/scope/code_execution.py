"""Whether the judged code may be run, and with which dependencies."""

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
    trusted = scope.trusted.files
    if scope.event and scope.event.kind == "landed":
        trusted = scope.position.tree  # Its pull request could only be tested with the old dependencies.
    elif not isinstance(trusted, TreeFiles):
        trusted = snapshot(scope.local) if scope.position.is_commit else scope.position.tree
    return Runner(scope.policy.proof, scope.local, trusted, scope.masker)
