"""The `command` engine: a program that takes the prompt on stdin and prints the reply."""

from pathlib import Path
from tempfile import TemporaryDirectory

from harnessctl.engines.failures import Failure, invalid_reply
from harnessctl.engines.interface import Message
from harnessctl.engines.programs import Finished, Program, is_path, last_lines, without_forge_credentials
from harnessctl.engines.replies import schema_instruction
from harnessctl.engines.transport import Exchange, Prompt, Turn
from harnessctl.records.models import ModelChoice
from harnessctl.records.usage import Usage, estimate_tokens

MAX_OUTPUT_BYTES = 4_000_000


class CommandTransport:
    def __init__(self, choice: ModelChoice) -> None:
        self._argv = [_anchored(word) for word in choice.engine_command]

    def send(self, prompt: Prompt, exchange: Exchange) -> Turn:
        request = _render(prompt)
        # An empty folder: an agent must not pick up instructions or hooks from the change under review.
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            run = self._run(exchange, Path(folder), request)
        text, complaint = run.output.decode(errors="replace"), run.complaint.decode(errors="replace")
        exchange.usage = Usage(input_tokens=estimate_tokens(request), output_tokens=estimate_tokens(text))
        if run.code != 0:
            remedy = "Run engine_command by hand to see why."
            raise Failure("command", f"exited with code {run.code}", remedy, last_lines(complaint or text))
        if run.too_long:
            raise invalid_reply(f"over {MAX_OUTPUT_BYTES:,} bytes")
        exchange.heard(text)
        return Turn(text, "end_turn")

    def _run(self, exchange: Exchange, folder: Path, request: str) -> Finished:
        try:
            # Model keys stay, since the program needs its own.
            program = Program(self._argv, folder, without_forge_credentials(), request.encode())
        except (OSError, ValueError) as error:
            remedy = "Install it, or correct engine_command in the policy."
            raise Failure("configuration", "could not be started", remedy, str(error)) from error
        with program:
            exchange.on_abandon = program.kill
            try:
                if exchange.abandoned:
                    program.kill()
                return program.finish(MAX_OUTPUT_BYTES)
            finally:
                exchange.on_abandon = None


def _anchored(word: str) -> str:
    """The program runs in another folder, so a relative path to a file is made absolute."""
    return str(Path(word).absolute()) if is_path(word) else word


def _render(prompt: Prompt) -> str:
    messages = [
        Message("assistant", entry.text) if isinstance(entry, Turn) else entry
        for entry in prompt.history
        if isinstance(entry, Message | Turn)
    ]
    if len(messages) == 1:
        turns = [messages[0].text]
    else:
        turns = [f"[{role}]\n{text}" for role, text in messages] + ["Write the assistant's next message."]
    ending = schema_instruction(prompt.schema) if prompt.schema else ""
    return "\n\n".join(filter(None, [prompt.system, prompt.shared, *turns, ending])) + "\n"
