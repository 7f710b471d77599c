"""The entry point: the table of commands, and the one place where errors become exit codes."""

import atexit
import builtins
import gc
import io
import os
import signal
import sys
from contextlib import chdir, suppress
from itertools import takewhile
from pathlib import Path
from typing import Any, NoReturn, TextIO

import click

from harnessctl.cli.lazy_group import LazyGroup
from harnessctl.cli.output import print_error
from harnessctl.records.errors import ExitCode, HarnessError, IncompleteError

# Each is in the file of its name, with `_` after one that Python uses.
COMMANDS: dict[str, str] = {
    "review": "Review the current change; needs no epic and no set-up.",
    "next": "Run what an epic's stage needs, and move on when it passes.",
    "hook": "Judge the work when a coding agent stops, or before a push.",
    "council": "Run a council on an epic and record its verdict.",
    "gate": "Check for a fresh, passing verdict; calls no model.",
    "aggregate": "Roll up votes that were made elsewhere.",
    "retry": "Give an escalated council a new set of rounds.",
    "override": "Pass the current content on a person's authority.",
    "dispute": "Have a fresh examiner check your answer to a finding.",
    "waive": "Stop one finding from blocking.",
    "reproduce": "Run the script that shows a finding's defect.",
    "approve": "Approve the edits by which a change loosens its own gate.",
    "ledger": "Show, publish and import the record of runs and decisions.",
    "ci": "Run the councils that a CI event calls for, and publish the results.",
    "report": "Write an epic's verdicts as HTML, Markdown, SARIF and more.",
    "stats": "Count what was stopped, what became of blockers, and the cost.",
    "attest": "Write an in-toto statement for content that has passed.",
    "trace": "Follow each requirement to its tasks, files and tests.",
    "eval": "Measure the council on labelled commits from your own history.",
    "deliberate": "Put a question to council members or advisors.",
    "decision": "List, show and follow up decision records.",
    "advisor": "Distil, import and consult persona advisors.",
    "init": "Create the .harness folder; set up a coding agent or a pipeline.",
    "status": "Show every epic's stage and tasks.",
    "epic": "Create, link, list and show epics.",
    "state": "Read or change an epic's stage and risk.",
    "task": "Create, list, start and finish tasks.",
    "receipt": "Run a task's checks and record the result.",
    "budget": "Check, spend or extend an epic's interrupt budget.",
    "validate": "List every problem in the .harness folder.",
    "doctor": "Check the policy, git, credentials and models.",
}
_TABLE = {name: (f"{name}_" if hasattr(builtins, name) else name, text) for name, text in COMMANDS.items()}


@click.group(cls=LazyGroup, table=_TABLE, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="harnessctl")
@click.option(
    "-C",
    "directory",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="Run as if started in DIR.",
)
@click.pass_context
def cli(ctx: click.Context, directory: Path | None) -> None:
    """A stage gate for CI: a council of checks and language models that fails closed.

    Exit codes: 0 passed, 1 blocked, 2 bad input, 3 revise, 4 could not judge, 5 a person must act.
    """
    if directory:
        ctx.with_resource(chdir(directory))


def run(argv: list[str]) -> int:
    """Runs one command and returns its exit code."""
    try:
        code = cli.main(argv, prog_name="harnessctl", standalone_mode=False)
        sys.stdout.flush()
        return int(code or ExitCode.PASSED)
    except (Exception, KeyboardInterrupt) as error:
        failure = as_failure(error)
    # Read from the arguments, because a usage error comes before any option is parsed.
    options = {word.partition("=")[0] for word in takewhile(lambda word: word != "--", argv)}
    with suppress(OSError):
        print_error(failure, as_json=bool(options & {"--json", "--jq"}))
    return int(failure.exit_code)


def as_failure(error: BaseException) -> HarnessError:
    if isinstance(error, HarnessError):
        return error
    if isinstance(error, click.exceptions.NoArgsIsHelpError):
        click.echo(error.format_message(), err=True)
        return HarnessError("A command is missing", "Choose one of those above.")
    if isinstance(error, click.ClickException):
        context = getattr(error, "ctx", None)
        command = context.command_path if context else "harnessctl"
        return HarnessError(error.format_message(), f"See `{command} --help`.")
    if isinstance(error, OSError) and error.strerror:
        path = None if error.filename is None else str(error.filename)
        return HarnessError(error.strerror, "Check the path, its permissions and the free space.", path)
    if isinstance(error, MemoryError) or "can't start new thread" in str(error):
        return IncompleteError("Memory ran out", "Give the job more, or lower limits.concurrency in policy.")
    if isinstance(error, click.Abort | KeyboardInterrupt):
        return HarnessError("Interrupted").exiting(ExitCode.INTERRUPTED)
    return HarnessError(f"harnessctl has a bug ({type(error).__name__})", _log_bug(error)).exiting(
        ExitCode.BUG
    )


def _log_bug(error: BaseException) -> str:
    """Keeps the traceback out of CI logs, where the values in it would be public."""
    import tempfile
    import traceback
    from importlib.metadata import version

    from harnessctl.secrets.masking import Masker

    try:
        with tempfile.NamedTemporaryFile(
            "w", errors="backslashreplace", prefix="harnessctl-", suffix=".log", delete=False
        ) as log:
            print(f"harnessctl {version('harnessctl')}, Python {sys.version}, {sys.platform}", file=log)
            log.write(Masker().mask_known("".join(traceback.format_exception(error))))
    except OSError as unwritable:
        return f"Its traceback could not be saved: {unwritable.strerror}."
    return f"Please report it with the traceback in {log.name}"


class _ClosablePipe(io.FileIO):
    """Drops output once its reader has gone, so that `| head` cannot change the exit code."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


def _stream(original: TextIO | None) -> io.TextIOWrapper:
    """`original` is None when the caller has closed it, as with `>&-`."""
    descriptor = original.fileno() if original else os.open(os.devnull, os.O_WRONLY)
    pipe = io.BufferedWriter(_ClosablePipe(descriptor, "w", closefd=False))
    return io.TextIOWrapper(pipe, encoding="utf-8", errors="backslashreplace", line_buffering=True)


def main() -> NoReturn:
    # Collecting during imports frees nothing and slows them; only a long run reaches this threshold.
    gc.set_threshold(2_000_000)
    sys.stdout, sys.stderr = _stream(sys.stdout), _stream(sys.stderr)
    # A cancelled CI job gets SIGTERM, and must end as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    code = run(sys.argv[1:])
    # `os._exit` skips these, and they kill the programs that other threads still wait for.
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    # Skips the interpreter's tear-down, and waits for no request that is still in flight.
    os._exit(code)
