"""`doctor`'s trial: does a script run here, and would it test the tree that it is put in?"""

import posixpath
from collections.abc import Iterator
from pathlib import Path

from harnessctl.proof.runner import Runner
from harnessctl.proof.sandbox import CannotRun
from harnessctl.proof.scripts import runs_on
from harnessctl.proof.suite import run_suite
from harnessctl.records.proofs import SHOWS_DEFECT
from harnessctl.workspace.git.repository import TreeFiles

# Each exits 42 if all is well, which shows that the code gets through `run`, and 3 for an installed copy.
_TRIALS = Path(__file__).with_name("trials")
_INSTALLED_COPY = 3
_SAME_LANGUAGE = {".js": ".mjs", ".cjs": ".mjs", ".ts": ".mjs", ".mts": ".mjs", "": ".sh"}


def trial(runner: Runner, tree: TreeFiles) -> Iterator[str]:
    """What works. Raises `CannotRun` at the first thing that does not."""
    runner.prepare()
    yield f"The sandbox is {runner.sandbox.name}"
    if runner.settings.run:
        yield try_a_script(runner, tree)
    if runner.settings.test:
        for test in run_suite(runner, tree, None).tests:
            if test.status == "failed":
                cause = f"In the sandbox {test.name} fails: {test.message[-400:]}"
                raise CannotRun(cause, "It would block every change. Mend it, or leave it out of `test`.")
        yield "The tests pass in the sandbox"


def try_a_script(runner: Runner, tree: TreeFiles) -> str:
    """What was found, if all is well."""
    suffix = posixpath.splitext(runner.settings.script_path)[1]
    trial = _TRIALS / f"trial{_SAME_LANGUAGE.get(suffix, suffix)}.txt"
    if not trial.exists():
        return f"There is no trial script for {suffix} files, so `run` was not tried"
    runs = runs_on(runner, trial.read_text(encoding="utf-8"), tree, repeats=1)
    (code,), said = runs.exit_codes, " ".join(runs.output.split())[-400:]
    if code == _INSTALLED_COPY:
        remedy = "Have `setup` install the dependencies alone, or put the source first with `env`."
        raise CannotRun(f"The base and the head would both import one installed copy: {said}", remedy)
    if code != SHOWS_DEFECT:
        remedy = "Correct `run` under [proof]. It must pass on the script's exit code."
        raise CannotRun(f"A trial script that exits 42 gave {code}: {said}", remedy)
    return "A trial script ran on the tree's own code"
