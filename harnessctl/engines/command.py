"""The `command` engine: a program that takes the prompt on stdin and prints the reply."""

import atexit
import os
import re
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

from harnessctl.engines.failures import Failure, invalid_reply
from harnessctl.engines.interface import Message
from harnessctl.engines.replies import schema_instruction
from harnessctl.engines.transport import Exchange, Prompt, Turn
from harnessctl.records.models import ModelChoice
from harnessctl.records.usage import Usage, estimate_tokens

MAX_OUTPUT_BYTES = 4_000_000
# Model keys stay, since the program needs its own. Everything that a forge hands to a job goes.
_FORGE_VARIABLE = re.compile(
    r"(^|_)(GITHUB|GH|GITLAB|GLAB)_|^(CI|ACTIONS|INPUT|GIT_CONFIG)_|^GL_TOKEN$", re.I
)


class CommandTransport:
    def __init__(self, choice: ModelChoice) -> None:
        self._argv = [_anchored(word) for word in choice.engine_command]

    def send(self, prompt: Prompt, exchange: Exchange) -> Turn:
        request = _render(prompt)
        # Files, not pipes: a child that the program leaves behind cannot hold them open against us.
        # An empty folder: an agent must not pick up instructions or hooks from the change under review.
        with (
            TemporaryFile() as stdin,
            TemporaryFile() as stdout,
            TemporaryFile() as stderr,
            TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        ):
            stdin.write(request.encode())
            stdin.seek(0)
            code = self._run(exchange, folder, stdin, stdout, stderr)
            text, complaint = _text(stdout), _text(stderr)
            too_long = os.fstat(stdout.fileno()).st_size > MAX_OUTPUT_BYTES
        exchange.usage = Usage(input_tokens=estimate_tokens(request), output_tokens=estimate_tokens(text))
        if code != 0:
            remedy = "Run engine_command by hand to see why."
            last_lines = "\n".join((complaint or text).strip().splitlines()[-3:])
            raise Failure("command", f"exited with code {code}", remedy, last_lines)
        if too_long:
            raise invalid_reply(f"over {MAX_OUTPUT_BYTES:,} bytes")
        exchange.heard(text)
        return Turn(text, "end_turn")

    def _run(self, exchange: Exchange, folder: str, stdin: IO[bytes], out: IO[bytes], err: IO[bytes]) -> int:
        env = {name: value for name, value in os.environ.items() if not _FORGE_VARIABLE.search(name)}
        try:
            process = subprocess.Popen(
                self._argv,
                stdin=stdin,
                stdout=out,
                stderr=err,
                cwd=folder,
                env=env | {"PWD": folder},
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            remedy = "Install it, or correct engine_command in the policy."
            raise Failure("configuration", "could not be started", remedy, str(error)) from error

        def kill() -> None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)

        # In its own session the program does not get our Ctrl-C.
        atexit.register(kill)
        exchange.on_abandon = kill
        try:
            if exchange.abandoned:
                kill()
            return process.wait()
        finally:
            exchange.on_abandon = None
            kill()
            atexit.unregister(kill)


def _anchored(word: str) -> str:
    """The program runs in another folder, so a relative path to a file is made absolute."""
    is_path = ("/" in word or "." in word) and os.path.isfile(word)  # noqa: PTH113 (this never raises)
    return str(Path(word).absolute()) if is_path else word


def _render(prompt: Prompt) -> str:
    messages = [entry for entry in prompt.history if isinstance(entry, Message)]
    if len(messages) == 1:
        turns = [messages[0].text]
    else:
        turns = [f"[{role}]\n{text}" for role, text in messages] + ["Write the assistant's next message."]
    ending = schema_instruction(prompt.schema) if prompt.schema else ""
    return "\n\n".join(filter(None, [prompt.system, prompt.shared, *turns, ending])) + "\n"


def _text(output: IO[bytes]) -> str:
    output.seek(0)
    return output.read(MAX_OUTPUT_BYTES).decode(errors="replace")
