"""From nothing installed to a verdict: `python -m benchmarks.first_run --help`. It needs a package index."""

import argparse
import os
import subprocess
import time

from benchmarks.bench import Bench
from benchmarks.codebase import add_change_arguments, chosen_change
from benchmarks.measuring import ROOT, clean_room, print_machine, print_table
from benchmarks.rival import pr_agent_name, pr_agent_review, reply_to_either
from tests.support.model_server import ModelServer
from tests.support.project import Project


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_change_arguments(parser)
    parser.add_argument("--rival-python", required=True, help="a Python that PR-Agent runs on")
    arguments = parser.parse_args()
    print_machine()
    # pip keeps its settings, and has nothing cached.
    caller = os.environ | {"PIP_NO_CACHE_DIR": "1"}
    with clean_room() as folder, ModelServer(reply_to_either) as server:
        bench = Bench(chosen_change(folder / "repository", arguments), server)
        Project(ROOT).git("checkout-index", "--all", f"--prefix={folder}/ours/")
        command, rival = folder / "ours/scripts/harnessctl", folder / "rival"
        ours = _seconds([command, "--version"], caller), bench.run("review", program=command).seconds
        install = _seconds([arguments.rival_python, "-m", "venv", rival], caller)
        install += _seconds([rival / "bin/pip", "install", "--quiet", "pr-agent"], caller)
        theirs = install, pr_agent_review(rival, bench.project, server).seconds
        print_table(
            ["Instant model", "Seconds to install", "To review", "× PR-Agent's time"],
            [
                [name, *(f"{each:.1f}" for each in times), f"{sum(times) / sum(theirs):.2f}"]
                for name, times in (("harnessctl", ours), (pr_agent_name(rival), theirs))
            ],
        )


def _seconds(argv, env):
    start = time.perf_counter()
    subprocess.run(argv, env=env, check=True, capture_output=True)
    return time.perf_counter() - start


if __name__ == "__main__":
    main()
