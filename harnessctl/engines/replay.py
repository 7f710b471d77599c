"""Finished replies, kept outside the work tree so that the same question is paid for once."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from harnessctl.engines.endpoints import engine_of
from harnessctl.engines.interface import Toolbox
from harnessctl.engines.transport import Prompt
from harnessctl.records.base import fingerprint
from harnessctl.records.errors import HarnessError
from harnessctl.workspace.writing import write_atomic

SCHEMA_VERSION = 1


@dataclass(frozen=True)
class Entry:
    """`readings` holds each tool call's name, its arguments and the fingerprint of its result."""

    model: str
    reply: Any
    readings: list[tuple[str, Any, str]] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    # What it cost when it was asked.
    usage: dict[str, Any] = field(default_factory=lambda: {"cost_usd": None})

    def still_holds(self, tools: Toolbox | None) -> bool:
        return all(
            tools is not None and fingerprint(tools.call(name, arguments)) == result
            for name, arguments, result in self.readings
        )


def replay_key(prompt: Prompt, tool_turns: int) -> str:
    """Two servers may give one name to different models, so the server is part of the key."""
    server = engine_of(prompt.choice).server(prompt.choice)
    return fingerprint(prompt.prefix, prompt.history, prompt.max_tokens, tool_turns, server)


class ReplayStore:
    def __init__(self, state_dir: Path, *, fresh: bool) -> None:
        self._folder = state_dir / "replies"
        self._fresh = fresh

    def load(self, key: str) -> Entry | None:
        if self._fresh:
            return None
        with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
            stored = json.loads(self._path(key).read_bytes())
            if stored["schema_version"] == SCHEMA_VERSION and stored["check"] == fingerprint(
                key, stored["entry"]
            ):
                return Entry(**stored["entry"])
        return None

    def save(self, key: str, entry: Entry) -> None:
        """Never fails: the answer in hand matters more than the copy."""
        body = asdict(entry)
        stored = {"schema_version": SCHEMA_VERSION, "check": fingerprint(key, body), "entry": body}
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            write_atomic(self._path(key), json.dumps(stored))
        except (OSError, HarnessError):
            # An older reply must not come back in place of the one that could not be kept.
            self.drop(key)

    def drop(self, key: str) -> None:
        with suppress(OSError):
            self._path(key).unlink()

    def _path(self, key: str) -> Path:
        return self._folder / f"{key}.json"
