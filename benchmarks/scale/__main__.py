"""Every command at its usual size and at ten times that: `python -m benchmarks.scale [TOPIC]...`."""

import argparse

from benchmarks.bench import Bench
from benchmarks.codebase import generated_change
from benchmarks.measuring import clean_room, print_machine, print_table
from benchmarks.scale import (
    advisors,
    agents,
    changes,
    ci,
    decisions,
    epics,
    evaluation,
    findings,
    ledger,
    tasks,
)
from tests.support.model_server import ModelServer

TOPICS = {
    "epics": epics,
    "tasks": tasks,
    "advisors": advisors,
    "decisions": decisions,
    "changes": changes,
    "findings": findings,
    "agents": agents,
    "ci": ci,
    "ledger": ledger,
    "eval": evaluation,
}


def _rows(topic, folder, server):
    for group, (usual, what) in topic.GROUPS.items():
        sizes = []
        for count in (usual, 10 * usual):
            server.respond = None
            place = folder / f"{topic.__name__}.{group.__name__}-{count}"
            sizes.append(dict(group(place / "project", server, count)))
        yield f"**{usual:,} and {10 * usual:,} {what}**", "", "", "", ""
        for name, small in sizes[0].items():
            large = sizes[1][name]
            yield (
                name,
                f"{small.seconds:.2f}, {large.seconds:.2f}",
                f"{large.seconds / small.seconds:.1f}",
                f"{small.mib:.0f}, {large.mib:.0f}",
                f"{large.mib / small.mib:.1f}",
            )


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale", description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=f"{', '.join(TOPICS)}; default: all")
    names = dict.fromkeys(parser.parse_args().topics or TOPICS)
    if unknown := set(names) - set(TOPICS):
        parser.error(f"there is no topic {min(unknown)}; choose from {', '.join(TOPICS)}")
    print_machine()
    with clean_room() as folder, ModelServer() as server:
        Bench(generated_change(folder / "warm-up", 10, 1), server).run("review")
        rows = (row for name in names for row in _rows(TOPICS[name], folder, server))
        print_table(["Command", "Seconds", "Growth", "MiB", "Growth"], rows)


if __name__ == "__main__":
    main()
