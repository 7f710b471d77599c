"""`harnessctl hook`. It runs after every turn of an agent, so it imports little until there is a change."""

import json
import os
import sys
from dataclasses import replace
from pathlib import Path

import click

from harnessctl.agents.hook_state import HookState, ledger_mark, work_tree_mark
from harnessctl.agents.protocols import Answer, Stop
from harnessctl.cli.main import as_failure
from harnessctl.records.errors import ExitCode
from harnessctl.records.text import inert, one_line
from harnessctl.workspace.root import HARNESS_FOLDER, Workspace, find_workspace

_LEDGER_BRANCH = "refs/heads/harness-ledger"


@click.group()
def hook() -> None:
    """Judge the work when a coding agent stops, or before a push. `init` installs these."""


@hook.command()
def stop() -> None:
    """Send Claude Code, Codex or Cursor back to its blockers. Reads the agent's JSON, and always exits 0."""
    event = Stop()
    try:
        event = Stop.read(_input())
        answer = _answer(event) if event.can_revise else None
    # Exit 2 would send the agent back with the error as its orders, and nothing would end that loop.
    except Exception as error:
        answer = _unjudged(error)
    if answer:
        click.echo(json.dumps(event.reply(answer)))
        if answer.to == "person":
            click.echo(answer.text, err=True)


def _answer(event: Stop) -> Answer | None:
    workspace = find_workspace(event.folder, required=False)
    if not workspace.in_git:
        return None
    if outer := _around_submodule(workspace):
        return _answer(replace(event, folder=outer))
    memory, mark = HookState.load(workspace), work_tree_mark(workspace)
    if mark + ledger_mark(workspace) == memory.settled:
        return None
    if event.session != memory.session:
        memory.session, memory.revisions = event.session, 0
    from harnessctl.agents.judging import on_stop
    from harnessctl.scope.options import Options

    try:
        options = Options(directory=event.folder, work_tree=True)
        answer = on_stop(options, memory, is_unchanged=mark == memory.sent_back)
    except Exception as error:
        answer = _unjudged(error)
    if answer and answer.to == "agent":
        memory.sent_back, memory.settled = mark, ""
    else:
        memory.sent_back, memory.settled, memory.revisions = "", mark + ledger_mark(workspace), 0
    memory.save(workspace)
    return answer


def _around_submodule(workspace: Workspace) -> Path | None:
    """The agent may have ended its turn in one."""
    if not (workspace.root / ".git").is_file() or (workspace.root / HARNESS_FOLDER).is_dir():
        return None
    outer = workspace.repository.run("rev-parse", "--show-superproject-working-tree").rstrip(b"\n")
    return Path(os.fsdecode(outer)) if outer else None


def _unjudged(error: Exception) -> Answer:
    from harnessctl.agents.judging import hand_over
    from harnessctl.agents.verdicts import Unapproved
    from harnessctl.secrets.masking import Masker

    cause = as_failure(error).located_cause
    why = f"could not judge this change: {one_line(Masker().mask_known(cause), 300)}"
    # `review` goes by the policy on disk, and would show nothing.
    return hand_over(why, "harnessctl approve --help") if isinstance(error, Unapproved) else hand_over(why)


@hook.command("pre-push")
@click.argument("remote", nargs=-1)
def pre_push(remote: tuple[str, ...]) -> ExitCode:
    """Refuse to push a branch that does not pass. Reads git's list of refs."""
    workspace = find_workspace(required=False)
    memory = HookState.load(workspace)
    for commit, branch, replaced in _pushed_commits():
        from harnessctl.agents.judging import on_push

        code, text = on_push(commit, branch, replaced, memory.began)
        if code:
            click.echo(inert(text), err=True)
            return code
        memory.save(workspace)
    return ExitCode.PASSED


def _pushed_commits() -> list[tuple[str, str, str | None]]:
    """Each with its branch on the remote, and the commit that is there now."""
    # pre-commit reads git's list itself. For a first push it names the branch alone.
    if target := os.environ.get("PRE_COMMIT_REMOTE_BRANCH"):
        local = os.environ.get("PRE_COMMIT_TO_REF") or find_workspace(required=False).repository.head
        pushes = [(str(local), target, os.environ.get("PRE_COMMIT_FROM_REF", ""))]
    else:
        lines = (line.split() for line in _input().decode(errors="replace").splitlines())
        pushes = [(words[-3], words[-2], words[-1]) for words in lines if len(words) >= 4]
    return [
        (commit, ref.removeprefix("refs/heads/"), replaced if replaced.strip("0") else None)
        for commit, ref, replaced in pushes
        if commit.strip("0") and ref.startswith("refs/heads/") and ref != _LEDGER_BRANCH
    ]


def _input() -> bytes:
    return b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read()
