"""How many of a project's merged commits the checks alone would stop.

python -m benchmarks.merged_commits [--commits N] CLONE...
"""

import argparse
import os
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from harnessctl import api
from harnessctl.workspace.git.repository import Repository


def review(clone, base, head):
    """As a pull request is judged, with exemptions from the base. No earlier review is remembered."""
    with TemporaryDirectory() as state:
        os.environ["HARNESS_STATE_DIR"] = state
        return api.review(api.Options(directory=clone, base=base, head=head, policy_ref=base, engine="rules"))


def outcome(clone, base, head):
    """What became of one commit, and why."""
    try:
        verdict = review(clone, base, head)
    except api.HarnessError as error:
        return "refused", [error.cause]
    if verdict.passed:
        return "passed", []
    if verdict.blocking_findings:
        return "blocked", [f"{found.check} at {found.location}" for found in verdict.blocking_findings]
    if unread := [f"{file.path}: {file.rule}" for file in verdict.files if file.status == "unread"]:
        return "unread", unread
    return f"exit {int(verdict.exit_code())}", [problem.cause for problem in verdict.problems]


def measure(clone, count):
    """Each first-parent commit is one change, so a merge brings the commits of its branch."""
    repository, started = Repository(clone), time.monotonic()
    listing = repository.run(
        "rev-list", "--first-parent", "--parents", "--min-parents=1", f"-{count}", "HEAD"
    )
    totals = Counter(passed=0, blocked=0, unread=0)
    for head, base, *_ in map(str.split, listing.decode().splitlines()):
        result, causes = outcome(clone, base, head)
        totals[result] += 1
        if result != "passed":
            print(f"    {head[:12]} {result}: {'; '.join(causes[:3])}", flush=True)
    counts = ", ".join(f"{number} {result}" for result, number in totals.items())
    print(f"{clone.name} at {repository.head[:8]}: {counts} ({time.monotonic() - started:.0f} s)", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", nargs="+", type=Path)
    parser.add_argument("--commits", type=int, default=200)
    options = parser.parse_args()
    for clone in options.clones:
        measure(clone.resolve(), options.commits)


if __name__ == "__main__":
    main()
