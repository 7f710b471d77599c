"""`review` of a large change, and in a large repository."""

import json

from benchmarks.bench import Bench
from benchmarks.codebase import LINES_PER_CHANGED_FILE, generated_change
from benchmarks.measuring import require


def change(folder, server, count):
    yield from _reviews(Bench(generated_change(folder, count, count), server))


def repository(folder, server, count):
    changed = -(-count // LINES_PER_CHANGED_FILE)
    yield from _reviews(Bench(generated_change(folder, count, changed, count // changed), server))


def _reviews(bench):
    bench.project.write(".harness/policy.toml", "[limits]\nmax_cost_usd = inf\n")
    run = bench.run("review", "--json")
    require(all(file["status"] != "unread" for file in json.loads(run.out)["files"]), "a file went unread")
    yield "`review`", run
    yield "`review`, replayed", bench.run("review", requests=0)


GROUPS = {
    change: (42, "files with 60 new lines each"),
    repository: (5_000, "changed lines, and as many files"),
}
