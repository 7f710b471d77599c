"""The CLI as a real process, stopped from outside."""

import os
import socket
import subprocess
import sys
import time

from tests.support.project import HARNESSCTL

# The real entry point, which stops before each step of a write until it is told to go on.
_ANNOUNCING = """
import os, sys, threading
line, turn = int(sys.argv.pop(1)), threading.Lock()

def announce(event, arguments):
    if event in ("open", "os.rename", "os.remove") and isinstance(arguments[0], str | os.PathLike):
        is_read = event == "open" and not arguments[2] & os.O_EXCL
        if not is_read and str(arguments[0]).endswith((".tmp", ".json")):
            with turn:
                os.write(line, b".")
                os.read(line, 1)

sys.addaudithook(announce)
from harnessctl.cli.main import main
main()
"""


def start(project, argv, *, program=HARNESSCTL, env=None, **options):
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    return subprocess.Popen(
        [*program, *argv], cwd=project.root, env=os.environ | (env or {}), **quiet, **options
    )


def kill_at_write(project, argv, step, delay=0):
    """Kills it `delay` seconds into that step of its writes. Returns its exit code and the steps begun."""
    ours, theirs = socket.socketpair()
    with theirs:
        program = (sys.executable, "-c", _ANNOUNCING, str(theirs.fileno()))
        process = start(project, argv, program=program, pass_fds=[theirs.fileno()])
    steps = 0
    with ours:
        while ours.recv(1):
            steps += 1
            if steps == step:
                if delay:
                    ours.send(b".")
                    time.sleep(delay)
                process.kill()
                break
            ours.send(b".")
        return process.wait(), steps


def kill_after(project, argv, seconds):
    process = start(project, argv)
    try:
        return process.wait(seconds)
    except subprocess.TimeoutExpired:
        process.kill()
        return process.wait()
