"""The stop hooks of Claude Code, Codex and Cursor: what they send, and what they take back."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from harnessctl.records.errors import HarnessError


class Answer(NamedTuple):
    # The agent goes back to work, or the person is told why it has stopped.
    to: Literal["agent", "person"]
    text: str


@dataclass(frozen=True)
class Stop:
    folder: Path = Path()
    # Told from the input and not from a flag, since Cursor also runs the hooks in Claude Code's settings.
    is_cursor: bool = False
    # False if the turn was cut short, or the agent may only plan.
    can_revise: bool = True
    session: str = ""

    @classmethod
    def read(cls, data: bytes) -> "Stop":
        try:
            sent = json.loads(data.strip() or b"{}")
            return cls(
                Path(sent.get("cwd") or next(iter(sent.get("workspace_roots") or ()), ".")),
                is_cursor="loop_count" in sent,
                can_revise=sent.get("status") in (None, "completed")
                and sent.get("permission_mode") != "plan",
                session=str(sent.get("session_id") or sent.get("conversation_id") or ""),
            )
        except (ValueError, AttributeError, TypeError) as error:
            raise HarnessError("The hook's input is not the JSON object that an agent sends") from error

    def reply(self, answer: Answer) -> dict[str, str]:
        if self.is_cursor:
            # It has no field for the person, who finds stderr in its hooks log.
            return {"followup_message": answer.text} if answer.to == "agent" else {}
        if answer.to == "agent":
            return {"decision": "block", "reason": answer.text}
        return {"systemMessage": answer.text}
