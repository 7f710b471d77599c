"""What must hold after a command was cut short, judged against an undisturbed run of it."""

from harnessctl.ledger.entries import Entry
from harnessctl.ledger.rounds import loop_of
from harnessctl.scope.options import Options
from harnessctl.scope.resolve import resolve
from tests.faults.scenarios import SCENARIOS
from tests.support.schemas import assert_valid_files


class Trial:
    def __init__(self, name, bench):
        self.name, self.bench, scenario = name, bench, SCENARIOS[name]
        self.argv = scenario.prepare(bench)
        self.respond = bench.model.respond = bench.reviewers(name != "passing")
        self._outcome = {"passed": 0, "blocked": bench.blocked, "escalated": 5}[scenario.outcome]
        self.code = self._outcome if self.argv[0] == "council" else 0

        undisturbed = bench.copy(bench.project.root.with_name(f"{bench.project.root.name}-undisturbed"))
        self._finish(undisturbed)
        self._record, self._files = record_of(undisturbed), _files_git_sees(undisturbed)
        assert self._record["rounds"][-1][0] == scenario.rounds
        assert len(self._record["interrupts"]) == self._record["consumed"] == scenario.interrupts

    def inspect(self, bench, code=None, *, model_failed=False, was_asked=True):
        """Checks what a disturbed run left, then runs it again. `code` is None if it was killed."""
        bench.model.respond = self.respond
        assert code in (None, self.code, 2, 4, 130) or (model_failed and code == bench.blocked), (
            f"unexpected exit {code}"
        )
        assert _files_git_sees(bench) <= self._files, "a stray file would be committed"
        assert bench.project.run("validate").code == 0, "a file is corrupt"
        assert_valid_files(bench.project.root)

        gate = bench.run("gate").code
        assert gate in (0, bench.blocked, 4, 5), f"gate exits {gate}"
        if self.name != "fresh":
            assert gate != 0 or self._outcome == 0, "gate passes falsely"
        elif gate == 0:
            # The older pass may stand only where the run was stopped before it reached a verdict.
            assert code in (None, 2, 130) or not was_asked, "the older pass outlived a verdict"
            assert len(record_of(bench)["rounds"]) == 1, "the older pass outlived a failed round"
        elif not model_failed:
            assert bench.run("council").code == bench.blocked, "the older pass came back"

        self._finish(bench)
        record = record_of(bench)
        if self.name == "retry" and not record["verdict"][0]:
            # A retry is not repeated, so the copy of the verdict waits for the next run.
            record |= {key: self._record[key] for key in ("verdict", "reviewers", "blocking_findings")}
        assert record == self._record, f"{record} is not {self._record}"

    def _finish(self, bench):
        # A retry that is on record is rightly refused the second time.
        if self.name != "retry" or not record_of(bench)["retries"]:
            again = bench.project.run(*self.argv)
            assert again.code == self.code, f"the rerun exits {again.code}: {again.err}"
        if self.name == "waive":
            bench.run("council")
        assert (gate := bench.run("gate").code) == self._outcome, f"after the rerun, gate exits {gate}"


def record_of(bench):
    """What the council has on record, without the times."""

    def read(path):
        return bench.project.read_json(path) if (bench.project.root / path).exists() else {}

    folder = f".harness/features/{bench.epic}"
    state = read(f"{folder}/state.json")
    scope = resolve(Options(directory=bench.project.root))
    loop = loop_of(
        scope.ledger.about(scope.subject(bench.epic), Entry), f"{bench.council}_council", can_escalate=True
    )
    verdict = read(f"{folder}/councils/verdict-{bench.council}_council.json")
    return {
        "rounds": [(number, run.verdict) for number, run in loop.rounds],
        **{kind: len(getattr(loop, kind)) for kind in ("escalations", "retries", "overrides")},
        "interrupts": [(entry["council"], entry["round"]) for entry in state["interrupts"]],
        "consumed": state["interrupt_budget"]["consumed"],
        "waivers": len(read(".harness/waivers.json").get("waivers", ())),
        "verdict": [verdict.get(key) for key in ("verdict", "round", "escalated")],
        **{kind: len(verdict.get(kind, ())) for kind in ("reviewers", "blocking_findings")},
    }


def _files_git_sees(bench):
    return set(bench.project.git("ls-files", "--cached", "--others", "--exclude-standard").splitlines())
