"""The scripts, with real pip, in a tiny checkout whose libraries come from a folder of stand-in wheels."""

import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).parents[2] / "scripts"
PROGRAM = """
import os, sys, click
from importlib.metadata import version

def main():
    print(version("harnessctl"), click.origin, os.getcwd(), sys.argv[1:], sys.stdin.read())
    sys.exit(3)
"""


def write_wheel(folder, name):
    info = f"{name}-1.dist-info"
    with zipfile.ZipFile(folder / f"{name}-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}.py", "origin = 'installed'\n")
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{info}/RECORD", "")


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    root = tmp_path / "a checkout"
    shutil.copytree(SCRIPTS, root / "scripts")
    (root / "harnessctl/cli").mkdir(parents=True)
    (root / "harnessctl/cli/main.py").write_text(PROGRAM)
    (root / "pyproject.toml").write_text('[project]\nversion = "7.0"\n')
    (root / "requirements").mkdir()
    (root / "requirements/runtime.txt").write_text("click==1\npydantic==1\n")
    for name in ("click", "pydantic"):
        write_wheel(tmp_path, name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", tmp_path.as_uri())
    return root


def start(script, cwd):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([script, "two words"], cwd=cwd, text=True, **pipes)


def finish(process):
    out, err = process.communicate("piped")
    return process.returncode, out, err


def test_the_life_of_an_environment(checkout, tmp_path, monkeypatch):
    caller = tmp_path / "caller"
    caller.mkdir()
    for module in ("click", "harnessctl", "venv", "pip", "subprocess"):
        (caller / f"{module}.py").write_text("raise SystemExit('imported from the caller')")
    monkeypatch.setenv("PYTHONPATH", str(caller))
    link = caller / "hctl"
    link.symlink_to("../a checkout/scripts/harnessctl")
    expected = (3, f"7.0 installed {caller.resolve()} ['two words'] piped\n")
    left_by_an_interrupted_install = checkout / ".envs/runtime/half-written"
    left_by_an_interrupted_install.parent.mkdir(parents=True)
    left_by_an_interrupted_install.touch()

    first_runs = [finish(process) for process in [start(link, caller) for _ in range(3)]]
    assert [run[:2] for run in first_runs] == [expected] * 3
    assert sum("Installing" in err for _, _, err in first_runs) == 1
    assert not left_by_an_interrupted_install.exists()
    assert list(checkout.glob(".envs/runtime/lib/*/site-packages/__pycache__/pydantic.*.pyc"))

    moved = checkout.rename(tmp_path / "moved")
    assert finish(start(moved / "scripts/harnessctl", caller)) == (*expected, "")

    (moved / "requirements/runtime.txt").write_text("click==2\npydantic==1\n")
    code, out, err = finish(start(moved / "scripts/harnessctl", caller))
    assert (code, out) == (2, "")
    assert "click==2" in err
    assert "could not be set up" in err
    assert not (moved / ".envs/runtime/installed.txt").exists()


@pytest.mark.parametrize("script", ["harnessctl", "test"])
def test_a_missing_python_is_not_a_verdict(checkout, tmp_path, monkeypatch, script):
    programs = tmp_path / "bin"
    programs.mkdir()
    (programs / "dirname").symlink_to(shutil.which("dirname"))
    monkeypatch.setenv("PATH", str(programs))
    code, out, err = finish(start(checkout / "scripts" / script, tmp_path))
    assert (code, out) == (2, "")
    assert "Python 3.11" in err


def test_a_copy_of_the_script_says_to_link_it(checkout, tmp_path):
    code, _, err = finish(start(shutil.copy(checkout / "scripts/harnessctl", tmp_path), tmp_path))
    assert code == 2
    assert "Link to it" in err
