"""A reply model as a schema that providers accept, and a model's text as a reply."""

import json
import re
from collections.abc import Callable
from functools import cache
from threading import Lock
from typing import Any

from pydantic import BaseModel, ValidationError

from harnessctl.engines.failures import invalid_reply
from harnessctl.engines.interface import ReplyT
from harnessctl.engines.transport import Json
from harnessctl.records.base import without_repeated_keys
from harnessctl.secrets.masking import mask_strings

_FENCED = re.compile(r"(`{3,})[ \t]*\w*[ \t]*\r?\n(.*)\1", re.S)
_FINDINGS = re.compile(r'"findings"\s*:\s*\[\s*\{')
_KEPT = ("type", "enum", "const", "description")
_BOUNDS = re.compile(r"(min|max|exclusive).*|pattern|format|multipleOf")
_building = Lock()


def reply_schema(model: type[BaseModel]) -> Json:
    """Closed objects with every field required. Bounds become hints; the model class enforces them."""
    # A deferred pydantic model is not safe to build from two threads at once.
    with _building:
        return _schema_of(model)


@cache
def _schema_of(model: type[BaseModel]) -> Json:
    model.model_rebuild()
    schema = model.model_json_schema()
    return _narrow(schema, schema.get("$defs", {}))


def _narrow(node: Json, definitions: Json) -> dict[str, Any]:
    if "$ref" in node:
        node = {**definitions[node["$ref"].rpartition("/")[2]], **node}
    schema = {key: node[key] for key in _KEPT if key in node}
    if hints := ", ".join(f"{key}: {value}" for key, value in node.items() if _BOUNDS.fullmatch(key)):
        schema["description"] = f"{schema.get('description', '')} ({hints})".strip()
    if variants := node.get("anyOf") or node.get("oneOf"):
        schema["anyOf"] = [_narrow(variant, definitions) for variant in variants]
    if "items" in node:
        schema["items"] = _narrow(node["items"], definitions)
    if node.get("type") == "object":
        fields = {name: _narrow(field, definitions) for name, field in node.get("properties", {}).items()}
        schema |= {"properties": fields, "required": list(fields), "additionalProperties": False}
    return schema


def schema_instruction(schema: Json) -> str:
    """For engines that cannot be trusted to show the schema to the model."""
    return f"Reply with one JSON object and nothing else. It must fit this schema:\n{json.dumps(schema)}"


def json_in(text: str) -> Any:
    """The one JSON value that `text` is, bare or in a Markdown fence."""
    text = text.removeprefix("\ufeff").strip()
    if fenced := _FENCED.fullmatch(text):
        text = fenced[2]
    try:
        return json.loads(text, object_pairs_hook=without_repeated_keys)
    except (ValueError, RecursionError) as error:
        raise invalid_reply(f"not one JSON value: {error}") from error


def as_reply(value: Any, model: type[ReplyT], mask: Callable[[str], str]) -> tuple[ReplyT, Any]:
    """The reply and the JSON value that it came from, both masked."""
    try:
        _refuse_unknown_lists(value, model)
        value = mask_strings(_match_case(value, reply_schema(model)), mask)
        return model.model_validate_json(json.dumps(value)), value
    except ValidationError as error:
        first = error.errors()[0]
        raise invalid_reply(f"{'.'.join(map(str, first['loc'])) or 'reply'}: {first['msg']}") from error
    except RecursionError as error:
        raise invalid_reply("nested too deeply") from error


def reports_findings(text: str) -> bool:
    return bool(_FINDINGS.search(text))


def _refuse_unknown_lists(value: Any, model: type[BaseModel]) -> None:
    """Where the schema is not enforced, findings may come under another name."""
    for key, items in value.items() if isinstance(value, dict) and "findings" in model.model_fields else ():
        if (
            key not in model.model_fields
            and isinstance(items, list)
            and any(type(each) is dict for each in items)
        ):
            raise invalid_reply(f"{key[:40]}: the schema has no such field")


def _match_case(value: Any, schema: Json) -> Any:
    """Some models write "High" for the enum value "high"."""
    for variant in schema.get("anyOf", ()):
        value = _match_case(value, variant)
    if isinstance(value, dict):
        fields = schema.get("properties", {})
        return {key: _match_case(item, fields.get(key, {})) for key, item in value.items()}
    if isinstance(value, list):
        return [_match_case(item, schema.get("items", {})) for item in value]
    if isinstance(value, str) and value not in (words := schema.get("enum", ())):
        return next((word for word in words if str(word).casefold() == value.casefold()), value)
    return value
