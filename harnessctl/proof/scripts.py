"""Running a script on the base and the head, and saying what that shows."""

from collections.abc import Collection
from functools import partial

from harnessctl.engines.parallel import in_parallel
from harnessctl.proof.runner import Runner
from harnessctl.records.proofs import PASSES, SHOWS_DEFECT, Proof, ProofResult, Runs
from harnessctl.secrets.credential_files import is_credential_file
from harnessctl.workspace.git.repository import TreeFiles

REPEATS = 2
# A race can hide in one run of five, so a pass takes more runs to believe than a failure.
PASSES_TO_BELIEVE = 4
_NOT_THE_TREE = (
    "It also exits 42 with the changed files and the finding's file deleted, so it does not test this code."
)


def prove(runner: Runner, script: str, base: TreeFiles, head: TreeFiles, blamed: str = "") -> Proof:
    """`blamed` is the file that the finding is about."""
    before, after = in_parallel(
        [partial(runs_on, runner, script, base), partial(runs_on, runner, script, head, until_sure=True)]
    )
    proof = Proof(result=_result(before, after), script=script, base=before, head=after)
    if proof.result == "existing":
        # This result lets a change through, and an installed copy or a broken script gives it too.
        changed = {path for path, entry in head.entries.items() if base.entries.get(path) != entry}
        if runs_on(runner, script, head, without={blamed, *changed}, repeats=1).shows_defect:
            return proof.model_copy(update={"result": "inconclusive", "note": _NOT_THE_TREE})
    return proof


def runs_on(
    runner: Runner,
    script: str,
    tree: TreeFiles,
    *,
    until_sure: bool = False,
    without: Collection[str] = (),
    repeats: int = REPEATS,
) -> Runs:
    settings = runner.settings
    # Models see these files only masked, and a script could print one in a form that masking would miss.
    entries = {
        path: entry
        for path, entry in tree.entries.items()
        if not (path in without or is_credential_file(path))
    }
    run = partial(runner.run, settings.run or (), entries, settings.timeout_seconds, script)
    outcomes = [run()]
    if outcomes[0].code in (PASSES, SHOWS_DEFECT):
        outcomes += (run() for _ in range(repeats - 1))
    if until_sure and all(outcome.code == PASSES for outcome in outcomes):
        outcomes += in_parallel([run] * (PASSES_TO_BELIEVE - repeats))
    telling = min(outcomes, key=lambda outcome: (outcome.code != SHOWS_DEFECT, outcome.code == PASSES))
    return Runs(exit_codes=[outcome.code for outcome in outcomes], output=runner.shown(telling))


def _result(base: Runs, head: Runs) -> ProofResult:
    if not head.shows_defect:
        return "not-reproduced" if head.passes else "inconclusive"
    if base.passes:
        return "regression"
    return "existing" if base.always_shows_defect else "new"
