import socket
from pathlib import Path
from uuid import uuid4

import pytest

from harnessctl.proof.sandbox import CannotRun
from tests.support.proving import PYTHON, needs_bubblewrap, run_script, runner_for, tree_with

pytestmark = needs_bubblewrap
IN_PYTHON = {"run": [PYTHON, "-S", "{script}"]}


def test_a_script_cannot_read_a_planted_key(project, tmp_path, monkeypatch):
    planted = uuid4().hex
    home = tmp_path / "home"
    home.mkdir()
    files = [home / ".npmrc", project.root / "untracked.txt", project.root / ".git/token"]
    for path in files:
        path.write_text(planted)
    monkeypatch.setenv("HOME", str(home))
    for name in ("ANTHROPIC_API_KEY", "PIP_INDEX_URL", "ANYTHING"):
        monkeypatch.setenv(name, planted)

    script = (
        f"cat README.md ~/.npmrc untracked.txt .git/token {' '.join(map(str, files))} /proc/*/environ; env"
    )
    log = run_script(project, script).log

    assert "# Shop" in log
    assert "HOME=/sandbox/home" in log
    assert planted not in log


def test_only_setup_reaches_a_server_on_loopback(project):
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"import socket; socket.create_connection({server.getsockname()})"
        outcome = run_script(project, connect, setup=[PYTHON, "-S", "-c", connect], **IN_PYTHON)
        server.setblocking(False)
        server.accept()[0].close()
        with pytest.raises(BlockingIOError):
            server.accept()
    assert "ConnectionRefusedError" in outcome.log


def test_a_script_writes_only_to_its_own_copy(project, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    (project.root / "link").symlink_to(outside)
    (project.root / "harness_proof.sh").symlink_to(outside / "script")
    project.commit()
    setup = ["sh", "-c", "mkdir .venv && echo installed >.venv/lib"]
    targets = (
        f"README.md link/a {outside}/b {project.root}/README.md .venv/lib /sandbox/source.tar /sandbox/c"
    )

    first = run_script(project, f"for f in {targets}; do (echo x >$f) && echo wrote $f; done", setup=setup)
    second = run_script(project, "cat README.md .venv/lib", setup=setup)

    assert [line for line in first.log.splitlines() if line.startswith("wrote")] == ["wrote README.md"]
    assert second.log == "# Shop\ninstalled\n"
    assert not list(outside.iterdir())
    assert not project.git("status", "--porcelain")


@pytest.mark.parametrize(("ending", "code"), [("wait", None), ("exit 0", 0)])
def test_nothing_that_a_script_starts_outlives_it(project, ending, code):
    mark = f"600.{uuid4().int}"

    outcome = run_script(project, f"trap '' TERM; setsid sleep {mark} & {ending}", timeout_seconds=0.5)

    assert outcome.code == code
    assert ("limit of 0.5 seconds" in outcome.log) == (code is None)
    assert not any(mark.encode() in _read(path) for path in Path("/proc").glob("[0-9]*/cmdline"))


@pytest.mark.parametrize(
    ("script", "settings", "said"),
    [
        ("for i in $(seq 20); do sleep 60 & done; wait", {"processes": 10}, "limit of 10 processes"),
        ("import time; x = b'x' * 90_000_000; time.sleep(60)", {"memory_mb": 64, **IN_PYTHON}, "64 MB of"),
        ("yes", {}, "bytes of output"),
        ("head -c 70000000 /dev/zero >big", {"memory_mb": 64}, "No space left"),
    ],
)
def test_limits(project, script, settings, said):
    outcome = run_script(project, script, **settings)

    assert outcome.code not in (0, 42)
    assert said in outcome.log[-200:]


def test_a_sandbox_that_is_missing_or_refused_says_why(project, tmp_path, monkeypatch):
    runners = [runner_for(project, tree_with(project, {})) for _ in range(2)]
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(CannotRun, match="bubblewrap is not installed"):
        runners[0].sandbox  # noqa: B018

    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: setting up uid map: denied' >&2; exit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    with pytest.raises(CannotRun, match=r"uid map: denied.*user namespaces"):
        runners[1].sandbox  # noqa: B018


def _read(path):
    try:
        return path.read_bytes()
    except OSError:
        return b""
