"""The slow, seeded fault campaign on real processes. `scripts/fault_campaign.py` runs it."""

import os
import random
import shutil
import signal
import tempfile
import threading
import time
from collections import Counter
from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest

from tests.faults.processes import kill_after, kill_at_write, start
from tests.faults.scenarios import SCENARIOS, Bench
from tests.faults.trial import Trial, record_of
from tests.support.model_server import FAULTS, SLOW_FAULTS
from tests.support.schemas import assert_valid_files

KILLS_PER_CASE, RACES_PER_CASE, OUTAGES_PER_CASE = 15, 3, 4
PAGE, LARGEST_SMALL_DISK = 4096, 64 * 2**20
COUNCILS, ENGINES = ("plan", "acceptance"), ("openai", "anthropic")
SITTINGS = ("passing", "blocking", "fresh", "escalating")


@pytest.fixture
def dice(request):
    return random.Random(f"{os.environ['FAULT_SEED']} {request.node.name}")


@pytest.fixture
def prepare(tmp_path, model, monkeypatch):
    # A killed process cannot remove its scratch folders.
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    return lambda name, council, engine="openai": Trial(
        name, Bench.create(tmp_path / "start", model, council, engine)
    )


@pytest.fixture
def tally(request):
    counts = Counter()
    yield counts
    print(f"\n{request.node.name}: {dict(counts)}")


@pytest.mark.parametrize("council", COUNCILS)
@pytest.mark.parametrize("name", SCENARIOS)
def test_kill(prepare, tmp_path, dice, tally, name, council):
    trial, started = prepare(name, council), time.monotonic()
    _, steps = kill_at_write(trial.bench.copy(tmp_path / "measured").project, trial.argv, step=None)
    seconds = time.monotonic() - started
    for run in count():
        bench = trial.bench.copy(tmp_path / f"run-{run}")
        if aimed := dice.random() < 0.75:
            delay = dice.choice([0, dice.uniform(0, 0.002)])
            code, _ = kill_at_write(bench.project, trial.argv, dice.randint(1, steps), delay)
        else:
            code = kill_after(bench.project, trial.argv, dice.uniform(0, seconds))
        killed = code == -signal.SIGKILL
        tally[
            "finished first" if not killed else "killed in a write" if aimed else "killed by the clock"
        ] += 1
        trial.inspect(bench, None if killed else code)
        if tally.total() - tally["finished first"] == KILLS_PER_CASE:
            break


@pytest.fixture
def small_disk():
    if not (disk := os.environ["FAULT_DISK"]):
        pytest.skip("It needs --small-disk.")
    assert shutil.disk_usage(disk).total <= LARGEST_SMALL_DISK, "This is not a small file system of its own."
    return disk


@pytest.mark.parametrize("name", SCENARIOS)
def test_full_disk(small_disk, prepare, tally, name):
    """The repository and the temporary folder get one page more each time, until the command succeeds."""
    trial = prepare(name, "acceptance")
    for pages in count():
        with tempfile.TemporaryDirectory(dir=small_disk) as folder:
            bench, ballast = trial.bench.copy(Path(folder, "project")), Path(folder, "ballast")
            ballast.write_bytes(bytes(shutil.disk_usage(folder).free - pages * PAGE))
            bench.model.reset()
            result = bench.project.spawn(*trial.argv, env={"TMPDIR": folder})
            ballast.unlink()
            tally[f"exit {result.code}"] += 1
            assert result.code not in (2, 4) or "space" in result.out + result.err, result
            trial.inspect(bench, result.code, was_asked=bool(bench.model.requests))
        if result.code == trial.code:
            break


@pytest.mark.parametrize("name", SCENARIOS)
def test_race_of_one_command(prepare, tmp_path, tally, name):
    trial = prepare(name, "acceptance")
    trial.bench.model.latency = 0.1
    for run in range(RACES_PER_CASE):
        bench = trial.bench.copy(tmp_path / f"run-{run}")
        rivals = [start(bench.project, trial.argv) for _ in range(2)]
        codes = sorted(process.wait() for process in rivals)
        assert codes == [trial.code, 2 if name == "retry" else trial.code]
        trial.inspect(bench, trial.code)
        tally["pairs"] += 1


@pytest.mark.parametrize("other", ["light", "acceptance"])
def test_race_of_two_councils_for_one_interrupt(tmp_path, model, tally, other):
    first = Bench.create(tmp_path / "start", model, other)
    for bench in (replace(first, council="plan"), first):
        bench.fail_rounds(3)
    first.project.commit()
    for run in range(2 * RACES_PER_CASE):
        benches = [copy := first.copy(tmp_path / f"run-{run}"), replace(copy, council="plan")]
        rivals = [start(bench.project, bench.argv("council")) for bench in benches]
        assert [process.wait() for process in rivals] == [5, 5]
        for bench in benches:
            record = record_of(bench)
            assert sorted(record["interrupts"]) == sorted([(f"{other}_council", 4), ("plan_council", 4)])
            assert (len(record["rounds"]), record["consumed"], bench.run("gate").code) == (4, 1, 5)
        assert copy.project.run("validate").code == 0
        assert_valid_files(copy.project.root)
        tally["pairs"] += 1


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", SITTINGS)
def test_signal_in_mid_stream(prepare, tmp_path, model, dice, tally, name, engine):
    trial = prepare(name, "acceptance", engine)
    for number in (signal.SIGINT, signal.SIGTERM):
        bench, streaming = trial.bench.copy(tmp_path / number.name), threading.Event()
        model.respond = _endless_after(dice.randrange(5), trial.respond, streaming)
        process = start(bench.project, trial.argv)
        assert streaming.wait(60)
        time.sleep(dice.uniform(0.05, 0.2))
        sent = time.monotonic()
        process.send_signal(number)
        assert process.wait(30) == 130
        tally[f"ms to exit on {number.name}"] = round(1000 * (time.monotonic() - sent))
        trial.inspect(bench, 130)


def _endless_after(answers, respond, streaming):
    calls = count()

    def answer(seen):
        if next(calls) < answers:
            return respond(seen)
        streaming.set()
        return FAULTS["trickle"]

    return answer


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("name", SITTINGS)
def test_a_third_of_calls_fail(prepare, tmp_path, model, dice, tally, name, engine):
    trial = prepare(name, "acceptance", engine)
    faults = [fault for kind, fault in FAULTS.items() if kind not in SLOW_FAULTS]

    def unreliable(seen):
        fails = dice.random() < 1 / 3
        tally["calls failed" if fails else "calls answered"] += 1
        return dice.choice(faults) if fails else trial.respond(seen)

    for run in range(OUTAGES_PER_CASE):
        bench, model.respond = trial.bench.copy(tmp_path / f"run-{run}"), unreliable
        code = start(bench.project, trial.argv).wait()
        tally[f"exit {code}"] += 1
        trial.inspect(bench, code, model_failed=True)
