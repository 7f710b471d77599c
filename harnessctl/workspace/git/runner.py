"""The only module that starts git. Output is raw bytes, and the user's settings have no say in it."""

import os
import subprocess
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from harnessctl.records.errors import HarnessError
from harnessctl.workspace.files import decode

if TYPE_CHECKING:
    from git import Git

_NEUTRAL = {
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_DIFF_OPTS": "",
    "GIT_ATTR_NOSYSTEM": "1",
    **{f"GIT_{kind}_PATHSPECS": "0" for kind in ("LITERAL", "GLOB", "NOGLOB", "ICASE")},
}
_NO_REPOSITORY_OR_SETTINGS = {
    "GIT_DIR": os.devnull,
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_PARAMETERS": "",
    "GIT_CONFIG_COUNT": "0",
}
_COMMAND_SECONDS = 600


class GitError(HarnessError):
    """git refused a command; the cause holds its own words."""


class GitRunner:
    """Runs git in one folder."""

    def __init__(self, folder: Path, environment: Mapping[str, str]) -> None:
        self._folder = folder
        self._environment = {**_NEUTRAL, **environment}

    @cached_property
    def client(self) -> "Git":
        try:
            from git import Git
        except ImportError as error:  # GitPython looks for the program as it is imported.
            raise HarnessError(
                "git was not found", "Install git 2.32 or later and put it on PATH."
            ) from error
        client = Git(self._folder)
        client.update_environment(**self._environment)
        return client

    @contextmanager
    def started(
        self, args: Sequence[str], env: Mapping[str, str] | None, seconds: float
    ) -> Iterator["subprocess.Popen[bytes]"]:
        """A running command, which is ended on leaving the block or after `seconds`."""
        handle = self.client.execute(["git", *args], as_process=True, istream=subprocess.PIPE, env=env)
        assert handle.proc
        watchdog = threading.Timer(seconds, handle.proc.kill)
        watchdog.daemon = True
        watchdog.start()
        with handle.proc as process:
            try:
                yield process
            finally:
                watchdog.cancel()
                process.kill()

    def run(
        self, *args: str, stdin: bytes = b"", env: Mapping[str, str] | None = None, ok: Sequence[int] = (0,)
    ) -> bytes:
        """The command's output. An exit status outside `ok` is a GitError."""
        with self.started(args, env, _COMMAND_SECONDS) as process:
            output, complaint = process.communicate(stdin)
        if process.returncode not in ok:
            raise failure_of(process.returncode, complaint)
        return output


def failure_of(status: int, complaint: bytes) -> GitError:
    reason = "it took too long" if status < 0 else " ".join(decode(complaint).split())[:600]
    return GitError(f"git failed: {reason}", "Put that right and run the command again.")


def diff_folders(parent: Path, *options: str) -> bytes:
    """The patch from `parent/a` to `parent/b`, with the diff drivers named in `parent/attributes`."""
    return GitRunner(parent, _NO_REPOSITORY_OR_SETTINGS).run(
        *("-c", f"core.attributesFile={parent / 'attributes'}"),
        *("diff", "--no-index", "--text", "--no-ext-diff", "--no-renames", *options, "a", "b"),
        ok=(0, 1),
    )
