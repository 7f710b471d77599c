"""Commands that read the whole ledger."""

from benchmarks.bench import Bench
from benchmarks.scale.rows import each
from harnessctl.scope.options import Options
from harnessctl.scope.resolve import resolve
from tests.support.project import Project
from tests.support.reviewing import FIX, FIXED, finding, ruling, script, start_change


def entries(folder, server, count):
    """Copies of a real history, of one blocker and its fix, each under other names."""
    project = Project.create(folder)
    start_change(project)
    server.respond = script(logic_reviewer=[finding()])
    project.run("review", env=server.env)
    project.write("shop.py", FIXED)
    project.commit()
    server.respond = script(ruling("fixed", FIX))
    project.run("review", env=server.env)
    ledger = resolve(Options(directory=project.root)).ledger
    history = ledger.entries()
    for number in range(count - len(history)):
        copy, entry = number // len(history), history[number % len(history)]
        ledger.add(entry.model_copy(update={"topic": f"{entry.topic} {copy}"}))
    ledger.save()
    yield from each(Bench(project, server), "stats", "attest --head HEAD")


GROUPS = {entries: (10_000, "ledger entries")}
