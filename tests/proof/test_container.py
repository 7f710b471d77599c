"""These check the command line against a stand-in for `docker`. No container is started."""

import os

import pytest

from harnessctl.proof.sandbox import CannotRun
from tests.support.proving import run_script

STAND_IN = """\
#!/bin/sh
printf '%s\\0' "$@" >>"$0.calls"; printf '\\1' >>"$0.calls"
[ ! -e "$0.down" ] || { echo 'Cannot connect to the daemon' >&2; exit 125; }
case $(cat) in hang) exec sleep 60 ;; defect) exit 42 ;; esac
"""


@pytest.fixture
def calls(tmp_path, monkeypatch):
    (tmp_path / "docker").write_text(STAND_IN)
    (tmp_path / "docker").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    return lambda: [call.split("\0") for call in (tmp_path / "docker.calls").read_text().split("\1")[:-1]]


def test_a_script_is_isolated_and_only_setup_is_online(project, calls, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", "https://user:planted@example.com")

    assert run_script(project, "defect", image="python:3.13", setup=["true"]).code == 42

    _, setup, script = calls()
    isolation = {"--rm", "--read-only", "--cap-drop=ALL", "--memory=4096m", "--pids-limit=256"}
    assert isolation | {"--network=none"} <= set(script[: script.index("python:3.13")])
    assert all(word.endswith(",readonly") for word in script if word.startswith("--mount"))
    assert "--env=PIP_INDEX_URL" in set(setup) - set(script)
    assert isolation <= set(setup)
    assert "--network=none" not in setup
    assert "planted" not in "".join(setup + script)


def test_a_container_is_removed_at_its_time_limit(project, calls):
    assert run_script(project, "hang", image="alpine", timeout_seconds=0.3).code is None

    *_, started, removed = calls()
    assert removed[:3] == ["rm", "--force", started[1].removeprefix("--name=")]


def test_an_engine_that_is_down_is_no_sandbox(project, calls, tmp_path):
    (tmp_path / "docker.down").touch()

    with pytest.raises(CannotRun, match="no sandbox: Cannot connect"):
        run_script(project, "defect", image="alpine")
