"""Starting a sandbox's program, and stopping it at a limit."""

import os
import selectors
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from tempfile import TemporaryFile

from harnessctl.proof.sandbox import CannotRun, Job, Outcome

MAX_OUTPUT_BYTES = 64_000_000
_KEPT_LOG_BYTES = 32_000
_POLL_SECONDS = 0.05


def watched(
    argv: Sequence[str], env: Mapping[str, str], job: Job, excess: Callable[[int], str | None]
) -> Outcome:
    """`excess` is given the process id, and names a limit that it has passed."""
    with TemporaryFile() as stdin:
        stdin.write(job.stdin)
        stdin.seek(0)
        try:
            # A session of its own, so that it has no terminal to type into.
            process = subprocess.Popen(
                argv,
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=env,
                cwd="/",
                start_new_session=True,
            )
        except OSError as error:
            raise CannotRun(f"{argv[0]} could not be started: {error.strerror}") from error
    data, log = bytearray(), bytearray()
    with process:
        try:
            limit = _collect(process, data, log, job.seconds, excess)
        finally:
            process.kill()
    text = log[-_KEPT_LOG_BYTES:].decode(errors="replace")
    if limit:
        return Outcome(None, b"", f"{text}\nStopped at the limit of {limit}.")
    return Outcome(process.returncode, bytes(data), text)


def _collect(
    process: "subprocess.Popen[bytes]",
    data: bytearray,
    log: bytearray,
    seconds: float,
    excess: Callable[[int], str | None],
) -> str | None:
    """Until it ends, or passes the limit that is returned."""
    assert process.stdout and process.stderr
    started = checked = time.monotonic()
    with selectors.DefaultSelector() as pipes:
        pipes.register(process.stdout, selectors.EVENT_READ, data)
        pipes.register(process.stderr, selectors.EVENT_READ, log)
        while pipes.get_map() or process.poll() is None:
            for pipe, _ in pipes.select(_POLL_SECONDS if pipes.get_map() else 0.002):
                if chunk := os.read(pipe.fd, 1 << 16):
                    pipe.data.extend(chunk)
                else:
                    pipes.unregister(pipe.fd)
            if len(data) + len(log) > MAX_OUTPUT_BYTES:
                return f"{MAX_OUTPUT_BYTES:,} bytes of output"
            if (now := time.monotonic()) - started > seconds:
                return f"{seconds:g} seconds"
            if now - checked >= _POLL_SECONDS:
                checked = now
                if limit := excess(process.pid):
                    return limit
    return None
