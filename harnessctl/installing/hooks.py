"""Installing the stop hook and the skill for a coding agent, and git's pre-push hook."""

import json
import os
import posixpath
import re
import shlex
import shutil
from pathlib import Path
from typing import Any, NamedTuple

from harnessctl.records.base import without_repeated_keys
from harnessctl.records.errors import HarnessError
from harnessctl.workspace.git.folders import git_common_dir
from harnessctl.workspace.pending_files import PendingFiles

PLUGIN = Path(__file__).with_name("plugin")
_SKILL = "harnessctl-gate/SKILL.md"
_STOP = "harnessctl hook stop"
# A hook that runs out of time lets the agent stop, and says nothing.
_SECONDS = 1800
_NESTED = {"hooks": [{"type": "command", "command": _STOP, "timeout": _SECONDS}]}


class Agent(NamedTuple):
    settings: str
    skills: str
    event: str = "Stop"
    entry: dict[str, Any] = _NESTED
    required: tuple[tuple[str, object], ...] = ()
    note: str = ""


AGENTS = {
    "claude": Agent(".claude/settings.json", ".claude/skills"),
    "codex": Agent(
        ".codex/hooks.json", ".agents/skills", note="Codex runs the hook once you have trusted it."
    ),
    "cursor": Agent(
        ".cursor/hooks.json",
        ".cursor/skills",
        "stop",
        {"command": _STOP, "timeout": _SECONDS},
        (("version", 1),),
    ),
}


def add_agent(pending: PendingFiles, name: str) -> None:
    agent, workspace = AGENTS[name], pending.workspace
    path = posixpath.join(pending.project, agent.settings)
    if settings := with_hook(workspace.files.read(path) or b"", agent, path):
        pending.replace(workspace.disk(path), settings)
        pending.notes += filter(None, [agent.note])
    skill = (PLUGIN / "skills" / _SKILL).read_text(encoding="utf-8")
    pending.add(posixpath.join(pending.project, agent.skills, _SKILL), skill)
    _note_path(pending)


def with_hook(data: bytes, agent: Agent, path: str) -> bytes | None:
    """The settings with every value, the order, the indent and the line ends kept. None if it is there."""
    remedy = f"Correct it, or add this to `hooks.{agent.event}` yourself: {json.dumps(agent.entry)}"
    try:
        text = data.decode("utf-8-sig")
        settings = json.loads(text.strip() or "{}", object_pairs_hook=without_repeated_keys)
    except ValueError as error:
        raise HarnessError(f"This is not plain JSON in UTF-8: {error}", remedy, path) from error
    hooks = settings.setdefault("hooks", {}) if isinstance(settings, dict) else None
    entries = hooks.setdefault(agent.event, []) if isinstance(hooks, dict) else None
    if not isinstance(entries, list):
        raise HarnessError(f"It has no place for a list at `hooks.{agent.event}`", remedy, path)
    if re.search(r"harnessctl\b[^,]* hook stop", json.dumps(entries)):
        return None
    entries.append(agent.entry)
    for key, value in agent.required:
        settings.setdefault(key, value)
    indent = re.search(r'^[ \t]+(?=")', text, re.MULTILINE)
    written = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
    return written.replace("\n", "\r\n" if "\r\n" in text else "\n").encode(errors="backslashreplace")


def add_pre_push(pending: PendingFiles) -> None:
    workspace = pending.workspace
    if not workspace.in_git:
        raise HarnessError("There is no git repository here to give a hook", "Run `git init`.")
    words = ["harnessctl", *(["-C", pending.project] if pending.project else []), "hook", "pre-push"]
    command = shlex.join(words)
    hook = git_common_dir(workspace.root) / "hooks" / "pre-push"
    # That folder belongs to a hook manager, or serves other repositories too.
    if managed := workspace.repository.config("core.hooksPath"):
        pending.notes.append(f"Git takes its hooks from {managed}. Add `{command}` to your pre-push hook.")
    elif not os.path.lexists(hook):
        pending.replace(hook, f"#!/bin/sh\nexec {command}\n".encode(), executable=True)
    elif not (hook.is_file() and command.encode() in hook.read_bytes()):
        pending.notes.append(f"{hook} was left as it is. Add `{command} || exit` to it, with git's input.")
    _note_path(pending)


def _note_path(pending: PendingFiles) -> None:
    if not shutil.which("harnessctl"):
        pending.notes.append(
            "Hooks call `harnessctl`, which is not on your PATH. Install it, or link it there."
        )
