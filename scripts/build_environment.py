"""Builds `.envs/NAME` from `requirements/NAME.txt`, with the standard library and pip alone."""

import fcntl
import os
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENTS = ROOT / ".envs"


def link_checkout(packages: Path) -> None:
    """What `pip install -e` does, but with no build tool, and by a path that survives a move."""
    (packages / "harnessctl.pth").write_text(os.path.relpath(ROOT, packages) + "\n")
    version = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
    info = packages / f"harnessctl-{version}.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: harnessctl\nVersion: {version}\n")


def build(name: str, recipe: str, guard: int) -> None:
    lock_file = ROOT / "requirements" / f"{name}.txt"
    folder = ENVIRONMENTS / name
    python = folder / "bin" / "python"
    stamp = folder / "installed.txt"
    if python.exists() and stamp.exists() and stamp.read_text() == recipe:
        return  # Another run built it while this one waited.

    def run(interpreter: Path | str, *arguments: Path | str, check: bool = True) -> None:
        # The child inherits the guard, so a pip that outlives this process still keeps others out.
        done = subprocess.run(
            [interpreter, "-I", *arguments],
            pass_fds=[guard],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        if check:
            done.check_returncode()

    print(f"Installing harnessctl's libraries into {folder} (needed once)...", file=sys.stderr)
    stamp.unlink(missing_ok=True)
    run(sys.executable, "-m", "venv", "--clear", folder)
    run(python, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", "--no-user", "-r", lock_file)

    packages = next(folder.glob("lib/*/site-packages"))
    link_checkout(packages)
    # On every core, which pip does not do. A file that fails here is compiled if it is ever imported.
    run(python, "-m", "compileall", "-q", "-j0", packages, ROOT / "harnessctl", check=False)
    # A `target` or `prefix` in pip's configuration sends a successful install somewhere else.
    run(python, "-c", "import click, pydantic")
    stamp.write_text(recipe)


def main(name: str, recipe: str) -> int:
    try:
        ENVIRONMENTS.mkdir(exist_ok=True)
        with (ENVIRONMENTS / f"{name}.lock").open("w") as guard:
            fcntl.flock(guard, fcntl.LOCK_EX)
            build(name, recipe, guard.fileno())
    except KeyboardInterrupt:
        return 130
    except (OSError, subprocess.CalledProcessError) as error:
        print(error.output if isinstance(error, subprocess.CalledProcessError) else error, file=sys.stderr)
        print(
            "harnessctl could not be set up. It needs Python's venv module, a pip that reaches a "
            f"package index, and write access to {ENVIRONMENTS}. Fix the error above and run it again.",
            file=sys.stderr,
        )
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
