"""Deliberating with many records, and with a long context."""

import json

from benchmarks.bench import Bench
from benchmarks.codebase import module_text
from benchmarks.scale.rows import each
from tests.support.debating import QUESTION, council
from tests.support.project import Project

_KILOBYTE = 1_000


def records(folder, server, count):
    bench = _chamber(folder, server)
    project = bench.project
    first = json.loads(bench.run("deliberate", QUESTION, "--json").out)
    # Speakers are reminded of the records that have an outcome.
    project.run("decision", "outcome", first["id"], "It held up.", "--lesson", "Start plain.")
    page = project.root / first["path"]
    for path in (page, page.with_suffix(".json")):
        for number in range(2, count + 1):
            project.write(path.with_stem(f"record-{number}"), path.read_bytes())
    yield "`deliberate`", bench.run("deliberate", "Should orders be kept in SQL?")
    yield from each(
        bench,
        "decision list",
        "decision show record-7",
        "decision follow-up record-7 --ruling",
        "decision outcome record-7 Shipped",
    )


def context(folder, server, count):
    bench = _chamber(folder, server)
    text = "".join(module_text(number, count) for number in range(count))
    path = bench.project.write("context.txt", text[: count * _KILOBYTE])
    yield "`deliberate`", bench.run("deliberate", QUESTION, "--context", path)
    yield from each(bench, "decision follow-up graphql Caching --dig")


def _chamber(folder, server):
    project = Project.create(folder)
    project.run("init")
    server.respond = council()
    return Bench(project, server)


GROUPS = {records: (100, "decision records"), context: (30, "kB of context")}
