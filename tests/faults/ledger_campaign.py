"""Kills and races around the shared ledger, on real processes. `scripts/fault_campaign.py` runs it."""

import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from unittest.mock import patch

import pytest

from harnessctl.ledger.entries import Raised
from harnessctl.ledger.ledger import Ledger
from harnessctl.ledger.shared import shared_store
from tests.faults.processes import start
from tests.support.pipeline import Pipeline
from tests.support.project import Project, Result
from tests.support.reviewing import BUG, BUGGY, finding, script

RACING_JOBS = 8
# Stands in for git, and kills its whole job a moment into the Nth call that is about the ledger.
_KILLING_GIT = """#!/bin/sh
case "$GIT_DIR" in *shared*)
    echo >>"{calls}"
    if [ "$(wc -l <"{calls}")" -eq {step} ]; then (sleep {delay}; kill -9 0) & fi
esac
exec "{git}" "$@"
"""


def start_job(checkout, *argv, env):
    return start(checkout, argv, env=os.environ | env, start_new_session=True)


def prepared_job(pipeline):
    """A checkout and its variables, with nothing run yet."""
    with patch.object(Project, "run", return_value=Result(0, "{}", "")):
        run = pipeline.check()
    return run.checkout, run.env


def blockers(pipeline):
    ledger = Ledger(shared_store(pipeline.checkout("main")[0].workspace, "origin", ""))
    return {entry.finding.quote for entry in ledger.entries() if isinstance(entry, Raised)}


@pytest.mark.parametrize("delay", [0, 0.01, 0.04])
def test_kill_at_each_call_about_the_ledger(tmp_path, model, delay):
    for step in count(1):
        folder = tmp_path / f"step-{step}"
        pipeline = Pipeline(Project.create(folder / "origin"), folder)
        shim = _KILLING_GIT.format(calls=folder / "calls", step=step, delay=delay, git=shutil.which("git"))
        Project(folder).write("bin/git", shim).chmod(0o755)
        with pipeline.forge:
            pipeline.open()
            pipeline.project.write("shop.py", BUGGY)
            pipeline.project.commit()
            checkout, env = prepared_job(pipeline)
            model.respond = script(logic_reviewer=[finding()])
            code = start_job(checkout, "ci", env=env | {"PATH": f"{folder}/bin:{os.environ['PATH']}"}).wait()
            assert code in (1, -signal.SIGKILL)
            assert blockers(pipeline) == {BUG.strip()} or not (code == 1 or pipeline.forge.summaries)

            # The same runner again, with whatever the kill left, and then a fresh one whose seats miss it.
            assert checkout.run("ci", env=env).code == 1
            model.respond = script()
            assert pipeline.push(about="NAME = 'Shop'\n").code == 1
        if len((folder / "calls").read_text()) < step:
            break
    print(f"\n{step - 1} kills, {delay} s into a call")
    assert step > 5


def test_race_of_jobs_that_each_find_a_blocker(pipeline, model):
    bugs, jobs = [f"{BUG} + {number}" for number in range(RACING_JOBS)], []
    model.respond = lambda seen: script(
        logic_reviewer=[finding(quote=bug) for bug in bugs if f"+{bug}\n" in seen.text]
    )(seen)
    pipeline.open()
    for bug in bugs:
        pipeline.project.write("shop.py", BUGGY.replace(BUG, bug))
        pipeline.project.commit()
        jobs.append(prepared_job(pipeline))
    with ThreadPoolExecutor(RACING_JOBS) as pool:
        codes = list(pool.map(lambda job: start_job(job[0], "ci", env=job[1]).wait(), jobs))
    assert (codes, blockers(pipeline)) == ([1] * RACING_JOBS, set(map(str.strip, bugs)))
