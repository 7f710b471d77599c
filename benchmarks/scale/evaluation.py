"""`eval` on many labelled commits."""

import json

from benchmarks.bench import Bench
from benchmarks.codebase import generated_change, module_path, module_text
from benchmarks.measuring import require

_FILES = 100


def cases(folder, server, count):
    project = generated_change(folder, _FILES, changed=1)
    labels = []
    for number in range(1, count + 1):
        project.write(module_path(number), module_text(number, _FILES, changed=True))
        head = project.commit()
        labels.append({"kind": "buggy" if number % 2 else "clean", "base": f"{head}^", "head": head})
    path = project.write(folder.parent / "cases.json", json.dumps(labels))
    bench = Bench(project, server)
    yield "`eval --dry-run`", bench.run("eval", path, "--dry-run", requests=0)
    run = bench.run("eval", path, "--json")
    require(len(json.loads(run.out)["cases"]) == count, "a case was left out")
    yield "`eval`", run
    yield "`eval`, replayed", bench.run("eval", path, requests=0)


GROUPS = {cases: (5, "labelled commits")}
