"""A council's time and bill against one reviewer's: `python -m benchmarks.cost --help`."""

import argparse
from collections import defaultdict

from benchmarks.bench import Bench
from benchmarks.codebase import add_change_arguments, chosen_change
from benchmarks.measuring import clean_room, print_machine, print_table, require
from tests.support.model_server import ModelServer, ToolUse
from tests.support.reviewing import finding, ruling, script, seat_of

FIRST_TOKEN_SECONDS, TOKENS_A_SECOND = 1.5, 80
LOOK_UPS, LOOK_UP_TOKENS, REPLY_TOKENS = 2, 300, 1_000
# One request for several seats does more than one seat: see the bills in docs/evaluation.md.
JOINT_WORK = 2
# An output token's price, in input tokens.
OUTPUT_PRICE = 5


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_change_arguments(parser)
    arguments = parser.parse_args()
    print_machine()
    with clean_room() as folder, ModelServer() as server:
        bench = Bench(chosen_change(folder / "repository", arguments, changed=20), server)
        bench.run("review", "--engine", "rules")  # Compiles the secret scanner's rules.
        server.latency = server.first_token = FIRST_TOKEN_SECONDS
        server.per_token = 1 / TOKENS_A_SECOND
        print_table(["Run", "Requests", "Seconds", "× one reviewer's time", "× its bill"], _rows(bench))


def lifelike(respond, paths):
    """Each seat, and the examiner, reads a file in each of two turns and then answers at length."""

    def answer(seen):
        work = JOINT_WORK if seen.task.count("Your seat: ") > 1 else 1
        if (done := len(seen.tool_results)) < work * LOOK_UPS:
            first = sum(seat_of(seen).encode()) + done
            wanted = (paths[number % len(paths)] for number in range(first, first + work))
            calls = (ToolUse("read_file", {"path": path, "end_line": 150}) for path in wanted)
            return [_words(work * LOOK_UP_TOKENS), *calls]
        return respond(seen) | {"summary": _words(work * REPLY_TOKENS)}

    return answer


def _rows(bench):
    project, server = bench.project, bench.server
    paths = project.git("diff", "--name-only", "--diff-filter=AM", "main").split("\n")
    path, line = _added_line(project)

    server.respond = lifelike(script(), paths)
    passed = bench.run("review")
    # What the cheapest and quickest seat would have taken alone, with no harness around it.
    seats = defaultdict(list)
    for seen in server.requests:
        seats[seat_of(seen)].append(seen)
    seconds = min(sum(seen.seconds for seen in own) for own in seats.values())
    first = seats[seat_of(server.requests[0])]
    one_bill = _bill(first)

    def row(name, run):
        ratios = run.seconds / seconds, _bill(server.requests) / one_bill
        return name, len(server.requests), f"{run.seconds:.1f}", *(f"{ratio:.2f}" for ratio in ratios)

    yield "One reviewer's requests", len(first), f"{seconds:.1f}", "1.00", "1.00"
    yield row("A pass", passed)
    _rebase(project)
    yield row("After a rebase", bench.run("review", requests=0))

    server.respond = lifelike(script(logic_reviewer=[finding(quote=line, path=path)]), paths)
    yield row("A block", bench.run("review", "--fresh", code=1))
    first_round = _bill(server.requests)

    fixed = f"{line[: len(line) - len(line.lstrip())]}handle_it_another_way()"
    project.write(path, (project.root / path).read_text().replace(line, fixed))
    project.commit()
    server.respond = lifelike(script(ruling("fixed", fixed, path)), paths)
    run = bench.run("review")
    require(server.requests, "the fix was not read")
    yield row(
        f"The next round, after a one-file fix: {_bill(server.requests) / first_round:.2f} of the bill", run
    )


def _bill(requests):
    return sum(seen.billed_input + OUTPUT_PRICE * seen.output_tokens for seen in requests)


def _words(tokens):
    return "So. " * tokens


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
