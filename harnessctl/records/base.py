"""The base of every stored model, and two helpers that they all use."""

import hashlib
import json
from datetime import UTC, datetime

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
