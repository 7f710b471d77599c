"""The quick, deterministic part of the fault campaign: every write in turn goes wrong."""

import errno
import os
from itertools import count
from pathlib import Path
from unittest.mock import patch

import pytest

from tests.faults.scenarios import SCENARIOS, Bench
from tests.faults.trial import Trial


@pytest.fixture
def trial(request, tmp_path, model):
    return Trial(request.param, Bench.create(tmp_path / "start", model, "light"))


@pytest.mark.parametrize("trial", SCENARIOS, indirect=True)
def test_a_crash_at_any_write_is_made_good(trial, tmp_path):
    """A copy taken just before a rename is what a kill leaves: no handler has tidied it."""
    bench, remains, rename = trial.bench, [], Path.replace

    def copy_first(draft, target):
        # Replies are written by several threads, and all the votes alike.
        if target.parent.name != "replies" and target.stem not in ("requirement-analyst", "impact-analyst"):
            remains.append(bench.copy(tmp_path / f"before-{len(remains)}-{target.stem}"))
        return rename(draft, target)

    with patch.object(Path, "replace", copy_first):
        assert bench.project.run(*trial.argv).code == trial.code
    assert remains
    for left in remains:
        trial.inspect(left)


@pytest.mark.parametrize("trial", ["fresh", "retry"], indirect=True)
def test_a_disk_that_fills_at_any_write_is_made_good(trial, tmp_path):
    for room in count():
        bench, writes = trial.bench.copy(tmp_path / f"room-{room}"), count()

        def sync(_, room=room, writes=writes):
            if next(writes) >= room:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        with patch("os.fsync", sync):
            result = bench.project.run(*trial.argv)
        if result.code == trial.code:
            break
        assert (result.code, "No space left" in result.err) == (2, True)
        assert bench.run("gate").code != 0
        trial.inspect(bench, result.code)
    assert room > 1
