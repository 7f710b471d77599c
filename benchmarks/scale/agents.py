"""The author's loop: `next`, the stop hook and a dispute."""

import json

from benchmarks.bench import Bench
from benchmarks.codebase import generated_change
from benchmarks.scale.findings import Bugs
from benchmarks.scale.rows import each
from harnessctl.records.errors import ExitCode
from tests.support.project import Project


def changed_files(folder, server, count):
    bench = Bench(generated_change(folder, files=10 * count, changed=count, stride=7), server)
    project = bench.project
    project.git("switch", "--quiet", "main")
    epic = project.sound_epic()
    project.commit()
    yield "`next`, up to the work", bench.run("next", epic, code=ExitCode.REVISE)
    project.commit()
    project.git("rebase", "--quiet", "main", "change")
    yield "`next`, from the work to a release", bench.run("next", epic, "--", "true")
    yield "`hook stop`", bench.run("hook", "stop")
    yield "`hook stop`, with nothing changed", bench.run("hook", "stop", requests=0)


def findings(folder, server, count):
    bench = Bench(Project.create(folder), server)
    bench.project.git("switch", "--quiet", "--create", "change")
    Bugs(bench.project, server, count, per_file=2).commit("Totals.")
    blockers = json.loads(bench.run("review", "--json", code=ExitCode.BLOCKED).out)["blocking_findings"]
    yield "`hook stop`", bench.run("hook", "stop")
    yield (
        "`dispute`",
        bench.run("dispute", blockers[0]["id"], "--reason", "It is meant.", code=ExitCode.BLOCKED),
    )
    yield from each(bench, "ledger show")


GROUPS = {changed_files: (10, "changed files, for an agent"), findings: (20, "blockers, for an agent")}
