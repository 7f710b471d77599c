"""Look-ups written into the reply, for a model that cannot make a tool call.

A program has no tool calls, and many servers suppress them while they enforce a schema. So the reply's
schema gains one field, and a reply that fills it asks for look-ups and is not yet an answer.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from harnessctl.engines.failures import invalid_reply
from harnessctl.engines.transport import Json, Prompt, ToolCall

FIELD = "tool_calls"
_INSTRUCTION = f"""\
# Tools

To use a tool, list your calls in the reply's `{FIELD}` and leave its other fields empty. You will be sent \
the results and asked again. Ask for all that you need at once. In your final reply `{FIELD}` is empty. \
The tools are:"""


def offered_in_reply(prompt: Prompt) -> Prompt:
    if not (prompt.tools and prompt.schema):
        return prompt
    call = {
        "name": {"type": "string", "enum": [tool["name"] for tool in prompt.tools]},
        # Text, because a strict schema cannot hold an object with optional fields.
        "arguments": {"type": "string", "description": "A JSON object that fits the tool's input_schema."},
    }
    fields = {FIELD: {"type": "array", "items": _closed(call)}, **prompt.schema["properties"]}
    system = "\n".join([prompt.system, "", _INSTRUCTION, *map(json.dumps, prompt.tools)])
    return replace(prompt, system=system, schema={**prompt.schema, **_closed(fields)})


def take_calls(value: Any) -> list[ToolCall]:
    """Removes the field from a reply, and returns the calls that it held."""
    calls = (value.pop(FIELD, None) if isinstance(value, dict) else None) or []
    try:
        return [ToolCall("", str(call["name"]), arguments_in(call.get("arguments"))) for call in calls]
    except (LookupError, TypeError) as error:
        raise invalid_reply(f"{FIELD}: each call needs a name and arguments") from error


def arguments_in(written: Any) -> Json:
    """Empty if they cannot be read. The toolbox then tells the model what the call lacks."""
    with suppress(TypeError, ValueError, RecursionError):
        return dict(json.loads(written) if isinstance(written, str) else written)
    return {}


def results_as_text(calls: Sequence[ToolCall], results: Sequence[str], note: str) -> str:
    shown = [
        f"Result of {json.dumps({'name': call.name, 'arguments': call.arguments})}:\n{result}"
        for call, result in zip(calls, results, strict=True)
    ]
    return "\n\n".join([*shown, note]).strip()


def _closed(fields: Json) -> dict[str, Any]:
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}
