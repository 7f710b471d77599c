"""The `command` engine: a program that takes the prompt on stdin and prints the reply."""

import json
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import BaseModel, ConfigDict

from harnessctl.engines.endpoints import Engine
from harnessctl.engines.failures import Failure, invalid_reply
from harnessctl.engines.interface import Message
from harnessctl.engines.programs import Finished, Program, is_path, last_lines, without_forge_credentials
from harnessctl.engines.replies import json_in, reply_schema, schema_instruction
from harnessctl.engines.transport import Attempt, Json, Prompt, Transport, Turn
from harnessctl.records.models import ModelChoice
from harnessctl.records.usage import Usage, estimate_tokens

MAX_OUTPUT_BYTES = 4_000_000
_BY_HAND = "Run engine_command by hand to see why."


class CommandEngine(Engine):
    streams = False
    look_ups_in_reply = True

    def require_access(self, choice: ModelChoice) -> None:
        if not choice.engine_command:
            raise Failure("configuration", "has no program to run", "Set engine_command in the policy.")

    def connect(self, choice: ModelChoice) -> Transport:
        return CommandTransport(choice)


# A program is always given a schema, so this one stands in when the reply is to be prose.
class _Prose(BaseModel):
    model_config = ConfigDict(defer_build=True)

    answer: str


class CommandTransport:
    def __init__(self, choice: ModelChoice) -> None:
        self._argv = [_anchored(word) for word in choice.engine_command]
        self._field = choice.engine_reply_field

    def send(self, prompt: Prompt, attempt: Attempt) -> Turn:
        schema = prompt.schema or reply_schema(_Prose)
        request = _render(prompt, schema)
        # An empty folder: an agent must not pick up instructions or hooks from the change under review.
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            argv = [_with_schema(word, schema, Path(folder)) for word in self._argv]
            run = _run(argv, Path(folder), request, attempt)
        text, complaint = run.output.decode(errors="replace"), run.complaint.decode(errors="replace")
        attempt.usage = Usage(input_tokens=estimate_tokens(request), output_tokens=estimate_tokens(text))
        if run.code != 0:
            raise Failure("command", f"exited with code {run.code}", _BY_HAND, last_lines(complaint or text))
        if run.too_long:
            raise invalid_reply(f"over {MAX_OUTPUT_BYTES:,} bytes")
        if self._field:
            text = _unwrapped(text, self._field)
        if not prompt.schema:
            with suppress(Failure, ValueError):
                text = _Prose.model_validate(json_in(text)).answer
        attempt.received(text)
        return Turn(text, "end_turn")


def _run(argv: list[str], folder: Path, request: str, attempt: Attempt) -> Finished:
    try:
        # Model keys stay, since the program needs its own.
        program = Program(argv, folder, without_forge_credentials(), request.encode())
    except (OSError, ValueError) as error:
        remedy = "Install it, or correct engine_command in the policy."
        raise Failure("configuration", "could not be started", remedy, str(error)) from error
    with program:
        attempt.on_abandon = program.kill
        try:
            if attempt.abandoned:
                program.kill()
            return program.finish(MAX_OUTPUT_BYTES)
        finally:
            attempt.on_abandon = None


def _anchored(word: str) -> str:
    """The program runs in another folder, so a relative path to a file is made absolute."""
    return str(Path(word).absolute()) if is_path(word) else word


def _with_schema(word: str, schema: Json, folder: Path) -> str:
    if "{schema_file}" not in word:
        return word.replace("{schema}", json.dumps(schema))
    path = folder / "schema.json"
    path.write_text(json.dumps(schema), encoding="utf-8")
    return word.replace("{schema_file}", str(path))


def _unwrapped(text: str, field: str) -> str:
    """The reply inside an envelope, which may be the last of a list of events."""
    printed = json_in(text)
    envelope = printed[-1] if printed and isinstance(printed, list) else printed
    if not isinstance(envelope, dict) or envelope.get(field) is None or envelope.get("is_error"):
        raise Failure("command", f"gave no reply in `{field}`", _BY_HAND, json.dumps(envelope))
    reply = envelope[field]
    return reply if isinstance(reply, str) else json.dumps(reply)


def _render(prompt: Prompt, schema: Json) -> str:
    messages = [
        Message("assistant", entry.text) if isinstance(entry, Turn) else entry
        for entry in prompt.history
        if isinstance(entry, Message | Turn)
    ]
    if len(messages) == 1:
        turns = [messages[0].text]
    else:
        turns = [f"[{role}]\n{text}" for role, text in messages] + ["Write the assistant's next message."]
    return (
        "\n\n".join(filter(None, [prompt.system, prompt.shared, *turns, schema_instruction(schema)])) + "\n"
    )


ENGINE = CommandEngine()
