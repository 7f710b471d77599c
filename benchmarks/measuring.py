"""Running a real process, and reporting its time and peak memory."""

import os
import platform
import subprocess
import sys
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import NamedTemporaryFile, TemporaryDirectory
from unittest.mock import patch

ROOT = Path(__file__).parents[1]
HARNESSCTL = str(ROOT / "scripts/harnessctl")

# A child's peak memory starts at its parent's, so a small process stands between it and the benchmark.
_LAUNCHER = """\
import os, sys, time
start = time.perf_counter()
_, status, used = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as figures:
    print(time.perf_counter() - start, used.ru_maxrss, file=figures)
sys.exit(os.waitstatus_to_exitcode(status))
"""
_RSS_PER_MIB = 1024**2 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Run:
    seconds: float
    mib: float
    out: str = ""
    err: str = ""


def measure(argv, folder, env=None, code=0):
    """A run that ends with another exit code did other work, so it stops the benchmark."""
    with NamedTemporaryFile("r") as figures:
        done = subprocess.run(
            [sys.executable, "-IS", "-c", _LAUNCHER, figures.name, *map(str, argv)],
            cwd=folder,
            env=os.environ | (env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )
        said = f"{done.stdout[-2000:]}\n{done.stderr[-2000:]}"
        require(done.returncode == code, f"{argv} exited {done.returncode}, not {code}:\n{said}")
        seconds, rss = map(float, figures.read().split())
    return Run(seconds, rss / _RSS_PER_MIB, done.stdout, done.stderr)


def require(condition, complaint):
    if not condition:
        raise SystemExit(f"The benchmark is void: {complaint}")


def medians(jobs, rounds):
    """The jobs take turns, so that a busy spell slows them all alike."""
    runs = defaultdict(list)
    for _ in range(rounds):
        for name, job in jobs.items():
            runs[name].append(job())
    return {
        name: Run(median(run.seconds for run in series), median(run.mib for run in series))
        for name, series in runs.items()
    }


@contextmanager
def clean_room():
    """A scratch folder, and an environment with none of the caller's keys, settings or caches."""
    with TemporaryDirectory(prefix="harnessctl-benchmark-") as name:
        folder = Path(name).resolve()
        (folder / "home").mkdir()
        environment = {"PATH": os.environ["PATH"], "HOME": str(folder / "home"), "LANG": "C.UTF-8"}
        with patch.dict(os.environ, environment, clear=True):
            yield folder


def print_machine():
    git = subprocess.check_output(["git", "--version"], text=True).strip()
    print(
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
        f"Python {platform.python_version()}, {git}, load {os.getloadavg()[0]:.1f} at the start.\n"
    )


def print_table(header, rows):
    for row in (header, ["---"] * len(header)):
        print(f"| {' | '.join(row)} |")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()
