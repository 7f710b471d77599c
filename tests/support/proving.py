"""A small program with a defect, and a runner for it."""

import shutil
import sys

import pytest

from harnessctl.proof.runner import Runner
from harnessctl.secrets.masking import Masker
from harnessctl.workspace.git.repository import Repository
from harnessctl.workspace.policy.proof import ProofSettings

# On Linux a missing bubblewrap must fail these tests, or CI could lose them unseen.
needs_bubblewrap = pytest.mark.skipif(
    sys.platform != "linux" and not shutil.which("bwrap"), reason="bubblewrap is for Linux"
)
# The interpreter behind the test environment, which may be installed anywhere.
PYTHON = f"{sys.base_prefix}/bin/python3"
MOUNTS = [sys.base_prefix]

RIGHT = "total() { echo $(($1 + $2)); }\n"
WRONG = "total() { echo $(($1 - $2)); }\n"
SCRIPT = """\
. ./total.sh
[ "$(total 1 0)" = 1 ] || exit 1
echo "got $(total 2 2)"
[ "$(total 2 2)" = 4 ] || exit 42
"""
TESTS = """\
. ./total.sh
check() { f=; [ $(total $2 $3) = $4 ] || f='<failure/>'; echo "<testcase name='$1'>$f</testcase>"; }
{ echo '<testsuite>'; check zero 1 0 1; check sum 2 2 4; echo '</testsuite>'; } >$1
! grep -q failure $1
"""


def tree_with(project, files):
    """Commits the files, deleting those given as None."""
    for path, text in files.items():
        (project.root / path).unlink(missing_ok=True) if text is None else project.write(path, text)
    return Repository(project.root).tree(project.commit())


def runner_for(project, trusted=None, **settings):
    workspace = project.workspace
    settings = ProofSettings(**{"run": ["sh", "{script}"], "mounts": MOUNTS} | settings)
    return Runner(
        settings, workspace, trusted or Repository(project.root).tree("HEAD"), Masker(workspace.state_dir)
    )


def run_script(project, script, **settings):
    runner = runner_for(project, **settings)
    entries = Repository(project.root).tree("HEAD").entries
    return runner.run(runner.settings.run, entries, runner.settings.timeout_seconds, script)
