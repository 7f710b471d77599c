"""The CLI as a real process, stopped from outside."""

import socket
import subprocess
import sys
import time

# A background job inherits an ignored SIGINT, so this puts back what a terminal gives.
_MAIN = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
from harnessctl.cli.main import main
main()
"""
# Stops before each step of a write until it is told to go on.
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
"""


def start(project, argv, *, prelude="", **options):
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    return subprocess.Popen(
        [sys.executable, "-c", prelude + _MAIN, *argv], cwd=project.root, **quiet, **options
    )


def kill_at_write(project, argv, step, delay=0):
    """Kills it `delay` seconds into that step of its writes. Returns its exit code and the steps begun."""
    ours, theirs = socket.socketpair()
    with theirs:
        line = theirs.fileno()
        process = start(project, [str(line), *argv], prelude=_ANNOUNCING, pass_fds=[line])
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
