"""What the ledger adds to a job, when new and when old: `python -m benchmarks.ledger`."""

import os
import shutil

from benchmarks.hosting import hosted
from benchmarks.measuring import clean_room, medians, print_machine, print_table
from harnessctl.ledger.entries import Ballot, Judged, Raised
from harnessctl.ledger.ledger import Ledger
from harnessctl.ledger.shared import shared_store
from harnessctl.records.base import fingerprint
from harnessctl.records.findings import Finding
from harnessctl.records.votes import Vote
from tests.support.model_server import ModelServer
from tests.support.reviewing import BUG, FIXED, finding

ENTRIES, PUSHES, ROUNDS = 100_000, 20, 5
_COUNCIL = "acceptance_council"


def main():
    print_machine()
    with (
        clean_room() as folder,
        ModelServer() as server,
        hosted(folder / "new/project", server) as new,
        hosted(folder / "old/project", server) as old,
    ):
        fill(Ledger(shared_store(old.checkout("main")[0].workspace, "origin", "")), ENTRIES)
        old.project.git("gc", "--quiet")
        for pipeline in (new, old):
            # As GitHub and GitLab do.
            pipeline.project.git("config", "uploadpack.allowFilter", "true")
            pipeline.open()
            _job(pipeline)
        runs = medians({"new": lambda: _job(new), f"{ENTRIES:,} entries": lambda: _job(old)}, ROUNDS)
        counts = [_processes(pipeline, folder) for pipeline in (new, old)]
        print_table(
            ["`ci` on a fresh runner; the ledger is", "Seconds", "MiB", "Processes started"],
            [
                (name, f"{run.seconds:.2f}", f"{run.mib:.0f}", count)
                for (name, run), count in zip(runs.items(), counts, strict=True)
            ],
        )


def fill(ledger, count):
    """Runs of other pull requests: of each five entries, two are runs, two ballots and one a blocker."""
    votes = [Vote(role=f"seat-{seat}", summary="Nothing to report. " * 5) for seat in range(5)]
    for number in range(count // 5):
        for content in (fingerprint(number, attempt) for attempt in range(2)):
            ballot = Ballot(topic=content, votes=votes, engine="anthropic")
            run = {"verdict": "PASS", "passed": True, "is_round": True, "ballot": ballot.at}
            ledger.add(
                ballot, Judged(topic=f".harness pull {number + 8}", council=_COUNCIL, content=content, **run)
            )
        found = Finding(id=f"F-{content[:8]}", excerpt=FIXED, **finding(quote=f"{BUG} + {number}"))
        ledger.add(Raised(topic=found.id, finding=found, council=_COUNCIL, content=content))
        ledger.mark("blockers", [f"{kind} {number}" for kind in ("line", "file", "day")], found.id)
        ledger.mark("versions", [f"{number} {file}" for file in range(5)], f"{content[:16]} medium model")
        ledger.mark("passes", [content], "model branch")
        if (number + 1) % (count // 5 // PUSHES) == 0:
            ledger.save()
    ledger.save()


def _job(pipeline, env=None):
    pipeline.project.write("shop.py", f"{FIXED}# {pipeline.project.git('rev-parse', 'HEAD')[:7]}\n")
    pipeline.project.commit()
    return pipeline.check(env=env).checkout.figures


def _processes(pipeline, folder):
    """Those that harnessctl starts itself, which are all git."""
    log, spy = folder / "processes.log", folder / "spy/git"
    spy.parent.mkdir(exist_ok=True)
    spy.write_text(f'#!/bin/sh\necho "$*" >>{log}\nexec {shutil.which("git")} "$@"\n')
    spy.chmod(0o755)
    log.write_text("")
    _job(pipeline, {"PATH": f"{spy.parent}:{os.environ['PATH']}"})
    return len(log.read_text().splitlines())


if __name__ == "__main__":
    main()
