"""Running a program that policy names: for the `command` engine, and for a command seat."""

import atexit
import os
import re
import signal
import subprocess
import threading
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from harnessctl.engines.endpoints import key_variables
from harnessctl.forges.services import SERVICES

_FORGE_VARIABLE = re.compile("|".join(["^GIT_CONFIG_", *(each.own_variables for each in SERVICES)]), re.I)
# An agent behind the `command` engine may keep its key under any name, so all that look like one go.
_KEY_VARIABLE = re.compile(
    r"^(ANTHROPIC|OPENAI)_|(^|_)(KEY|APIKEY|TOKEN|SECRET|PASSWORD|PASSWD|PAT|CREDENTIALS)(_FILE)?$", re.I
)


def without_forge_credentials() -> dict[str, str]:
    """The environment, less everything that a forge hands to a job."""
    return {name: value for name, value in os.environ.items() if not _FORGE_VARIABLE.search(name)}


def without_credentials(named_keys: Collection[str]) -> dict[str, str]:
    """The environment, less what a forge hands to a job and every model's key."""
    keys = {*key_variables(), *named_keys}
    return {
        name: value
        for name, value in without_forge_credentials().items()
        if not _KEY_VARIABLE.search(name) and name not in keys
    }


def is_path(word: str) -> bool:
    """Whether a word of an engine's command names a file."""
    return ("/" in word or "." in word) and os.path.isfile(word)  # noqa: PTH113 (this never raises)


class Finished(NamedTuple):
    # Negative if a signal ended it.
    code: int
    output: bytes
    complaint: bytes
    too_long: bool


_running: set["Program"] = set()
_starting = threading.Lock()


@atexit.register
def _kill_all() -> None:
    """A program in its own session misses our Ctrl-C. Keeping the lock stops a retry starting another."""
    _starting.acquire()
    for program in list(_running):
        program.kill()


class Program:
    """Starts at once, or raises OSError or ValueError. Leaving the `with` block kills its process group."""

    def __init__(self, argv: Sequence[str], folder: Path, env: Mapping[str, str], stdin: bytes = b"") -> None:
        with _starting, ExitStack() as stack:
            # Files, not pipes: a child that the program leaves behind cannot hold them open against us.
            given, self._output, self._complaint = (stack.enter_context(TemporaryFile()) for _ in range(3))
            given.write(stdin)
            given.seek(0)
            self._process = subprocess.Popen(
                argv,
                stdin=given if stdin else subprocess.DEVNULL,
                stdout=self._output,
                stderr=self._complaint,
                cwd=folder,
                env={**env, "PWD": str(folder)},
                start_new_session=True,
            )
            self._files = stack.pop_all()
            _running.add(self)

    def __enter__(self) -> "Program":
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        self._process.wait()
        _running.discard(self)
        self._files.close()

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)

    def finish(self, max_bytes: int, seconds: float | None = None) -> Finished:
        """Raises `subprocess.TimeoutExpired` after `seconds`."""
        code = self._process.wait(seconds)
        self.kill()
        too_long = os.fstat(self._output.fileno()).st_size > max_bytes
        return Finished(
            code, _start_of(self._output, max_bytes), _start_of(self._complaint, max_bytes), too_long
        )


def last_lines(text: str) -> str:
    return "\n".join(text.strip().splitlines()[-3:])


def _start_of(file: IO[bytes], size: int) -> bytes:
    file.seek(0)
    return file.read(size)
