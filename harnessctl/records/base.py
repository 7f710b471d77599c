"""The base of every stored model, and helpers for times, hashes and JSON."""

import hashlib
import json
from datetime import UTC, datetime
from typing import Any

from pydantic import BaseModel, ConfigDict

_as_json = json.JSONEncoder(sort_keys=True).encode


class Record(BaseModel):
    """Keeps the fields that it does not know, so another tool's data survives our writes."""

    # Validators are built on first use, so a command pays only for the models that it touches.
    model_config = ConfigDict(extra="allow", defer_build=True)


def utc_now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def fingerprint(*values: object) -> str:
    """SHA-256 of JSON values, whatever the order of their keys."""
    return hashlib.sha256(_as_json(values).encode()).hexdigest()


def without_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """For `object_pairs_hook`. By default the last value would silently replace the others."""
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {key!r} is there twice")
        found[key] = value
    return found
