"""Running the examiner's scripts: to show a finding's defect, and later to see whether it is still there."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial

from harnessctl.dossier.fencing import fence
from harnessctl.findings.history import Blocker
from harnessctl.findings.weighing import Weighing
from harnessctl.proof.runner import Runner
from harnessctl.proof.sandbox import CannotRun
from harnessctl.proof.scripts import prove, runs_on
from harnessctl.records.findings import Finding, Weight
from harnessctl.records.proofs import Proof, Runs
from harnessctl.records.votes import Problem
from harnessctl.reviewers.context import ReviewContext
from harnessctl.reviewers.prompting import Ruling, prompt

Rulings = dict[str, Ruling | Problem]
# What follows a batch of findings in the examiner's request.
Postscript = Callable[[Sequence[Finding]], str]
# Asks the examiner about the findings with these ids.
Examine = Callable[[set[str], Postscript], Rulings]

_ATTEMPTS = 3


class Reproducer:
    """Where nothing can run it changes nothing, and `notices` says why."""

    def __init__(self, context: ReviewContext, runner: Callable[[], Runner]) -> None:
        self._context, self._find_runner = context, runner
        self._change = context.dossier.change
        self.notices: list[str] = []
        # By finding id, from the examiner's last script.
        self._proofs: dict[str, Proof] = {}

    @cached_property
    def _runner(self) -> Runner | None:
        settings = self._context.dossier.policy.proof
        if not (self._change and settings and settings.run):
            return None
        try:
            runner = self._find_runner()
            runner.prepare()
        except CannotRun as reason:
            self.notices.append(f"No script was run, so findings were judged by reading alone. {reason}")
            return None
        finally:
            # The time that `setup` takes is not the models'.
            self._context.session.restart_clock()
        return runner

    def rerun(self, claims: Sequence[Finding], blockers: Mapping[str, Blocker]) -> dict[str, Finding]:
        """The open blockers that their scripts settle. The examiner has to rule on the others."""
        open_claims = (claim for claim in claims if claim.status == "open" and claim.id in blockers)
        settled = (self._rerun(claim, blockers[claim.id].finding) for claim in open_claims)
        return {claim.id: claim for claim in settled if claim}

    def with_proof(self, claim: Finding) -> Finding:
        """A script that once showed the defect is kept until another does."""
        old, new = claim.proof, self._proofs.get(claim.id)
        is_better = new and (new.is_reproduced or not (old and old.is_reproduced))
        return claim.model_copy(update={"proof": new}) if is_better else claim

    def _rerun(self, claim: Finding, earlier: Finding) -> Finding | None:
        proof = earlier.proof
        if not (proof and proof.is_reproduced and self._change and self._runner):
            return None
        now = runs_on(self._runner, proof.script, self._change.tree, until_sure=True)
        if now.shows_defect:
            return claim.model_copy(update={"examined": True})
        # The script speaks only for what it was written to show, and an unsteady one may pass by chance.
        is_whole = set(claim.other_claims) <= set(earlier.other_claims)
        if now.passes and is_whole and proof.head.always_shows_defect:
            fixed = proof.model_copy(update={"after_fix": now})
            return claim.model_copy(update={"examined": True, "status": "fixed", "fix": None, "proof": fixed})
        return None

    def rulings(
        self, claims: Sequence[Finding], needed: set[str], examine: Examine, weighing: Weighing
    ) -> Rulings:
        """The examiner's last word on each. A script that shows nothing goes back to it, with the output."""
        if not (runner := self._runner):
            return examine(needed, lambda _: "")
        rulings = examine(needed, partial(_postscript, runner, {}))
        waiting, doubted = [claim for claim in claims if claim.id in needed], set[str]()
        for attempt in range(1, _ATTEMPTS + 1):
            waiting = [claim for claim in waiting if self._tried_in_vain(runner, claim, rulings[claim.id])]
            waiting = [claim for claim in waiting if _would_block(claim, rulings[claim.id], weighing)]
            passing = {claim.id for claim in waiting if self._proofs[claim.id].result == "not-reproduced"}
            waiting = [claim for claim in waiting if claim.id not in passing & doubted]
            doubted |= passing
            if not waiting or attempt == _ATTEMPTS:
                break
            again = examine({claim.id for claim in waiting}, partial(_postscript, runner, self._proofs))
            for name, ruling in again.items():
                last = rulings[name]
                if isinstance(ruling, Ruling) and isinstance(last, Ruling):
                    # A broken script is no evidence, so it gives no second chance to argue.
                    mended = last.model_copy(update={"script": ruling.script})
                    rulings[name] = ruling if name in passing else mended
        return {name: _with_origin(ruling, self._proofs.get(name)) for name, ruling in rulings.items()}

    def _tried_in_vain(self, runner: Runner, claim: Finding, ruling: Ruling | Problem) -> bool:
        script = ruling.script if isinstance(ruling, Ruling) and ruling.ruling == "stands" else ""
        change, last = self._change, self._proofs.get(claim.id)
        if not (change and script.strip()) or (last and last.script == script):
            return False
        self._proofs[claim.id] = proof = prove(runner, script, change.base_tree, change.tree, claim.path)
        return not proof.is_reproduced


def _would_block(claim: Finding, ruling: Ruling | Problem, weighing: Weighing) -> bool:
    """A follow-up is not worth a second request."""
    weight = Weight(**ruling.model_dump(include=set(Weight.model_fields)))
    return weighing.applied(claim.model_copy(update={"weight": weight})).follow_up is None


def _with_origin(ruling: Ruling | Problem, proof: Proof | None) -> Ruling | Problem:
    if not (isinstance(ruling, Ruling) and proof and proof.result in ("regression", "existing")):
        return ruling
    # An intended change of behaviour also passes before and fails after.
    return ruling if ruling.origin == "intended" else ruling.model_copy(update={"origin": proof.result})


def _postscript(runner: Runner, tried: Mapping[str, Proof], batch: Sequence[Finding]) -> str:
    settings = runner.settings
    facts = [
        f"Saved as: {settings.script_path}",
        f"Run with: {' '.join(settings.run or ())}",
        f"In the folder: {runner.project or '.'}",
        f"Installed beforehand with: {' '.join(settings.setup or ['nothing'])}",
        f"Time limit: {settings.timeout_seconds:g} seconds",
    ]
    blocks = [prompt("proof"), fence("how-scripts-run", "\n".join(facts))]
    if again := [(finding.id, tried[finding.id]) for finding in batch if finding.id in tried]:
        blocks.append(prompt("proof_again"))
    for name, proof in again:
        blocks += [f"Your script for {name} was {proof.result}. {proof.note}", fence("script", proof.script)]
        blocks += [_output("before the change", proof.base), _output("after the change", proof.head)]
    return "\n\n".join(blocks)


def _output(side: str, runs: Runs) -> str:
    return fence("output", runs.output, run=side, exit_codes=", ".join(map(str, runs.exit_codes)))
