"""The sandbox where policy names an image: a container, through Docker or Podman."""

import csv
import io
import math
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from harnessctl.proof.process import watched
from harnessctl.proof.registries import registry_files, registry_variables
from harnessctl.proof.sandbox import SCRATCH, CannotRun, Job, Mount, Outcome
from harnessctl.workspace.policy.proof import ProofSettings

_ISOLATION = ("--rm", "--interactive", "--read-only", "--cap-drop=ALL", "--security-opt=no-new-privileges")
_GRACE_SECONDS = 10


class Container:
    def __init__(self, settings: ProofSettings) -> None:
        if not (program := shutil.which("docker") or shutil.which("podman")):
            raise CannotRun("There is no sandbox: neither Docker nor Podman is installed", "Install one.")
        self._program, self._settings = program, settings
        self.name = f"{Path(program).name} with {settings.image}"
        self.identity = settings.image
        # This pulls the image, which must not count against a script's time.
        trial = self.run(Job(argv=["tar", "--help"], seconds=settings.test_timeout_seconds))
        if trial.code != 0:
            remedy = "The engine must be running, and the image needs sh, tar and timeout."
            raise CannotRun(f"There is no sandbox: {' '.join(trial.log.split())[-300:]}", remedy)

    def run(self, job: Job) -> Outcome:
        name = f"harnessctl-{uuid4().hex}"
        # The container outlives its client, so it must end by itself if harnessctl is killed.
        timed = ["-s", "KILL", str(math.ceil(job.seconds) + _GRACE_SECONDS), *job.argv]
        argv = [self._program, "run", f"--name={name}", *_ISOLATION, *self._options(job)]
        argv += ["--entrypoint=timeout", str(self._settings.image), *timed]
        outcome = None
        try:
            outcome = watched(argv, os.environ, job, lambda _: None)
            return outcome
        finally:
            if outcome is None or outcome.code is None:
                with suppress(OSError, subprocess.TimeoutExpired):
                    remove = [self._program, "rm", "--force", name]
                    subprocess.run(remove, capture_output=True, timeout=_GRACE_SECONDS, check=False)

    def _options(self, job: Job) -> Iterator[str]:
        memory = f"{self._settings.memory_mb}m"
        yield from ("--init", f"--memory={memory}", f"--memory-swap={memory}")
        yield f"--pids-limit={self._settings.processes}"
        is_podman = Path(self._program).name == "podman"
        yield "--userns=keep-id" if is_podman and os.getuid() else f"--user={os.getuid()}:{os.getgid()}"
        taken = {mount.target for mount in job.mounts}
        yield from (f"--tmpfs={path}:exec,mode=1777,size={memory}" for path in SCRATCH if path not in taken)
        yield from map(_bind, (*(registry_files() if job.online else ()), *job.mounts))
        if job.online:
            # By name alone, since a value may hold a password and a command line is public.
            yield from (f"--env={name}" for name in registry_variables())
        else:
            yield "--network=none"
            # The client would otherwise hand on its own proxy settings, with their passwords.
            proxies = (f"{kind}_proxy" for kind in ("http", "https", "ftp", "all"))
            yield from (f"--env={name}=" for lower in proxies for name in (lower, lower.upper()))
        yield from (f"--env={name}={value}" for name, value in job.env.items())


def _bind(mount: Mount) -> str:
    fields = ["type=bind", f"source={mount.source}", f"target={mount.target}"]
    row = io.StringIO()
    csv.writer(row, lineterminator="").writerow(fields if mount.writable else [*fields, "readonly"])
    return f"--mount={row.getvalue()}"
