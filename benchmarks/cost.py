"""Requests and billed input, which no clock affects: `python -m benchmarks.cost --help`."""

import argparse
import json

from benchmarks.bench import Bench
from benchmarks.codebase import add_change_arguments, chosen_change, generated_change, module_path
from benchmarks.measuring import clean_room, print_table
from tests.support.debating import QUESTION, council
from tests.support.model_server import ModelServer, ToolUse
from tests.support.reviewing import finding, ruling, script

# Long enough that a request sent before the first has begun to be answered would miss the cache.
LATENCY = 1


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_change_arguments(parser)
    arguments = parser.parse_args()
    with clean_room() as folder, ModelServer(latency=LATENCY) as server:
        ordinary = Bench(chosen_change(folder / "ordinary", arguments), server)
        print_table(["Run", "Requests", "Billed input, in reads"], _bills(ordinary))
        large = Bench(generated_change(folder / "large", files=2_000, changed=100, stride=20), server)
        print_table(["A 6,000-line change", "Requests", "Billed tokens"], _second_rounds(large))
        twenty = Bench(generated_change(folder / "twenty", files=300, changed=20, stride=7), server)
        print_table(["A 20-file change", "Requests", "Whole bill, in input tokens"], _a_fix(twenty))


def _bills(bench):
    project, server = bench.project, bench.server
    bench.run("review")
    read = server.one_read

    def row(name):
        return name, len(server.requests), f"{server.billed_input / read:.2f}"

    yield row(f"Five seats; one read is {read:,} tokens")
    context = project.root.parent / "context.md"
    context.write_text(server.requests[0].shared)

    _rebase(project)
    bench.run_without_sdk("review")
    yield row("After a rebase over an unrelated commit")
    bench.run("review", "--fresh", "--risk-level", "high")
    yield row("Seven seats")

    path, line = _added_line(project)
    server.respond = lambda seen: None if seen.tool_results else ToolUse("read_file", {"path": path})
    bench.run("review", "--fresh")
    yield row("Five seats, each reading one file with a tool")
    server.respond = script(code_reviewer=[finding(quote=line, path=path)])
    bench.run("review", "--fresh", code=1)
    yield row("Five seats and one cross-examination")
    server.respond = council()
    bench.run("deliberate", QUESTION, "--no-look-up", "--context", context)
    yield row("`deliberate --no-look-up`, nine members, the same text as context")
    server.respond = None


def _second_rounds(bench):
    project, server = bench.project, bench.server

    def row(name):
        bench.run("review")
        parts = len({seen.shared for seen in server.requests})
        return f"{name}; parts sent: {parts}", len(server.requests), f"{server.billed_input:,.0f}"

    yield row("First round")
    edited = project.root / module_path(0)
    edited.write_text(edited.read_text().replace("was given nothing", "had nothing", 1))
    project.commit()
    yield row("After an edit to one line")
    _rebase(project)
    yield row("After a rebase")


def _a_fix(bench):
    """Each request looks one file up before it answers. Output costs five times as much as input."""
    project, server = bench.project, bench.server
    path, line = _added_line(project)

    def row(name, answer, code):
        server.respond = lambda seen: (
            answer(seen) if seen.tool_results else ToolUse("read_file", {"path": path})
        )
        usage = json.loads(bench.run("review", "--json", code=code).out)["usage"]
        server.respond = None
        return name, len(server.requests), f"{server.billed_input + 5 * usage['output_tokens']:,.0f}"

    yield row("First round, one blocker", script(code_reviewer=[finding(quote=line, path=path)]), 1)
    project.write(path, (project.root / path).read_text().replace(f"{line}\n", "        pass\n"))
    project.commit()
    yield row("After its fix", script(ruling("fixed")), 0)


def _rebase(project):
    project.git("switch", "--quiet", "main")
    project.write("NOTICE-TO-PACKAGERS.txt", "The next release is in spring.\n")
    project.commit()
    project.git("rebase", "--quiet", "main", "change")


def _added_line(project):
    """The longest one in the file with the most."""
    counts = (row.split("\t") for row in project.git("diff", "--numstat", "--no-renames", "main").split("\n"))
    _, path = max((int(added), path) for added, _, path in counts if added.isdigit())
    rows = project.git("diff", "main", "--", path).split("\n")
    return path, max((row[1:] for row in rows if row.startswith("+") and row[:3] != "+++"), key=len)


if __name__ == "__main__":
    main()
