"""Builds `.envs/NAME` from `requirements/NAME.txt`, with the standard library and pip alone."""

import fcntl
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENTS = ROOT / ".envs"


def build(name: str, guard: int) -> None:
    lock_file = ROOT / "requirements" / f"{name}.txt"
    pins = lock_file.read_bytes()
    folder = ENVIRONMENTS / name
    python = folder / "bin" / "python"
    stamp = folder / "installed.txt"
    if python.exists() and stamp.exists() and stamp.read_bytes() == pins:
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

    # A relative path, so that the environment follows a checkout that is moved or copied.
    packages = next(folder.glob("lib/*/site-packages"))
    (packages / "harnessctl.pth").write_text(os.path.relpath(ROOT, packages) + "\n")
    # On every core, which pip does not do. A file that fails here is compiled if it is ever imported.
    run(python, "-m", "compileall", "-q", "-j0", packages, ROOT / "harnessctl", check=False)
    # A `target` or `prefix` in pip's configuration sends a successful install somewhere else.
    run(python, "-c", "import click, pydantic")
    stamp.write_bytes(pins)


def main(name: str) -> int:
    try:
        ENVIRONMENTS.mkdir(exist_ok=True)
        with (ENVIRONMENTS / f"{name}.lock").open("w") as guard:
            fcntl.flock(guard, fcntl.LOCK_EX)
            build(name, guard.fileno())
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
    sys.exit(main(sys.argv[1]))
