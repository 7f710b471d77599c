"""Time and memory on an ordinary change: `python -m benchmarks.speed --help`."""

import argparse
import sys
from pathlib import Path
from tempfile import mkdtemp

from benchmarks.bench import Bench
from benchmarks.codebase import add_change_arguments, chosen_change
from benchmarks.measuring import clean_room, medians, print_machine, print_table, require
from benchmarks.rival import pr_agent_name, pr_agent_review, reply_to_either
from tests.support.model_server import ModelServer
from tests.support.reviewing import finish_tasks

SDK, FLOOR, RIVAL = "`import anthropic`", "click, pydantic and one model", "PR-Agent"
_FLOOR = "import click, pydantic\nclass State(pydantic.BaseModel): stage: str\nState(stage='SPEC')"
_API = "from harnessctl import api\nassert api.review(api.Options(fresh=True)).passed"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_change_arguments(parser)
    parser.add_argument("--pr-agent", type=lambda name: Path(name).resolve(), metavar="VENV")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    print_machine()
    if arguments.pr_agent:
        print(f"{pr_agent_name(arguments.pr_agent)}.\n")
    with clean_room() as folder, ModelServer(reply_to_either) as server:
        bench = Bench(chosen_change(folder / "repository", arguments), server)
        _whole_runs(bench, arguments)
        _without_a_model(bench, arguments.rounds)


def _python(bench, code, requests=0):
    return bench.run("-c", code, program=sys.executable, requests=requests)


def _rival(bench, arguments):
    if not arguments.pr_agent:
        return {}
    return {RIVAL: lambda: pr_agent_review(arguments.pr_agent, bench.project, bench.server)}


def _whole_runs(bench, arguments):
    def cold():
        return bench.run("review", "--fresh", env={"XDG_CACHE_HOME": mkdtemp(dir=Path.home())})

    bench.run("review")
    seats = len(bench.server.requests)
    require(seats, "no model was asked")
    rivals = _rival(bench, arguments)
    medians(rivals, 1)  # Its first run compiles its modules.
    jobs = {
        SDK: lambda: _python(bench, "import anthropic"),
        "`review`": lambda: bench.run("review", "--fresh", requests=seats),
        "`api.review()`": lambda: _python(bench, _API, seats),
        "`review`, cold": cold,
    }
    runs = medians(jobs | rivals, arguments.rounds)
    sdk, rival = runs[SDK], runs.get(RIVAL)
    print_table(
        ["Instant model", "Seconds", "MiB", f"× {SDK}", "× PR-Agent's time", "× PR-Agent's memory"],
        [
            [name, f"{run.seconds:.2f}", f"{run.mib:.0f}", f"{run.seconds / sdk.seconds:.2f}"]
            + ([f"{run.seconds / rival.seconds:.2f}", f"{run.mib / rival.mib:.2f}"] if rival else ["-", "-"])
            for name, run in runs.items()
        ],
    )


def _without_a_model(bench, rounds):
    # The scripted seat quotes this for each criterion.
    bench.project.write("README.md", "# Shop\n")
    epic = bench.project.sound_epic()
    finish_tasks(bench.project, epic)
    bench.project.commit()
    yardsticks = {
        ("review",): SDK,
        ("council", "acceptance", epic): SDK,
        ("gate", "acceptance", epic): SDK,
        ("hook", "stop"): SDK,
        ("state", "get", epic): FLOOR,
        ("status",): FLOOR,
        ("--help",): FLOOR,
    }
    jobs = {SDK: lambda: _python(bench, "import anthropic"), FLOOR: lambda: _python(bench, _FLOOR)}
    for argv in yardsticks:
        bench.run(*argv)
        bench.run_without_sdk(*argv)
        jobs[argv] = lambda argv=argv: bench.run(*argv, requests=0)
    runs = medians(jobs, rounds)
    rows = [[name, f"{runs[name].seconds:.2f}", f"{runs[name].mib:.0f}", ""] for name in (SDK, FLOOR)]
    for argv, yardstick in yardsticks.items():
        run, name = runs[argv], f"`{' '.join(word for word in argv if word != epic)}`"
        name += ", replayed" if argv[0] in ("review", "council") else ""
        ratio = f"{run.seconds / runs[yardstick].seconds:.2f} × {yardstick}"
        rows.append([name, f"{run.seconds:.2f}", f"{run.mib:.0f}", ratio])
    print_table(["No request, no SDK import", "Seconds", "MiB", "Ratio"], rows)


if __name__ == "__main__":
    main()
