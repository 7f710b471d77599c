"""A real git repository, and the CLI run inside it."""

import io
import json
import os
import subprocess
import sys
from contextlib import chdir
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from harnessctl.cli.main import run
from harnessctl.workspace.epics import spec_path
from harnessctl.workspace.git.folders import own_git_dir
from harnessctl.workspace.new_epic import create_epic
from harnessctl.workspace.root import find_workspace
from harnessctl.workspace.setup import initialise
from harnessctl.workspace.tasks import create_task

HARNESSCTL = (sys.executable, "-c", "from harnessctl.cli.main import main; main()")

SOUND_SPEC = """\
# Order totals

## Goal

Customers see what an order costs before they pay.

## Acceptance Criteria

- [ ] FR-01: The total is the sum of the line prices, in cents.
- [ ] FR-02: An order with no lines has a total of 0.
"""


@dataclass(frozen=True)
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def data(self):
        """Without the keys that every result has."""
        return {
            key: value for key, value in self.json.items() if key not in ("exit_code", "problems", "next")
        }


class Project:
    def __init__(self, root):
        self.root = Path(root).resolve()

    @classmethod
    def create(cls, root):
        """A repository on `main` with one commit."""
        project = cls(root)
        project.write("README.md", "# Shop\n")
        project.init("[user]\n\tname = maintainer\n\temail = maintainer@example.com\n")
        project.commit("Start the project")
        return project

    def init(self, settings):
        """What `git init` writes. Starting git is much of the time that the tests take."""
        for folder in ("objects/info", "objects/pack", "refs/heads", "refs/tags"):
            (self.root / ".git" / folder).mkdir(parents=True)
        self.write(".git/HEAD", "ref: refs/heads/main\n")
        self.write(".git/config", f"[core]\n\trepositoryformatversion = 0\n\tbare = false\n{settings}")

    @property
    def head(self):
        """By git's own log of it."""
        return (own_git_dir(self.root) / "logs/HEAD").read_bytes().splitlines()[-1].split()[1].decode()

    @property
    def workspace(self):
        return find_workspace(self.root, required=False)

    def write(self, path, content):
        target = self.root / path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content.encode() if isinstance(content, str) else content)
        return target

    def read_json(self, path):
        return json.loads((self.root / path).read_bytes())

    def edit_json(self, path, **fields):
        self.write(path, json.dumps(self.read_json(path) | fields))

    def git(self, *args):
        done = subprocess.run(["git", *args], cwd=self.root, capture_output=True)
        assert done.returncode == 0, done.stderr
        return os.fsdecode(done.stdout).strip()

    def commit(self, message="Change the project"):
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        return self.head

    def run(self, *argv, env=None, input=None):
        """Runs the CLI in this process."""
        out, err = _stream(), _stream()
        with (
            chdir(self.root),
            patch.dict(os.environ, env or {}),
            patch.multiple(sys, stdin=_stream(input or ""), stdout=out, stderr=err),
        ):
            code = run([str(word) for word in argv])
        return Result(code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())

    def spawn(self, *argv, env=None):
        """Runs the CLI as a real process."""
        done = subprocess.run(
            [*HARNESSCTL, *map(str, argv)],
            cwd=self.root,
            env=os.environ | (env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )
        return Result(done.returncode, done.stdout, done.stderr)

    def sound_epic(self, risk="medium"):
        """An uncommitted epic at CLARIFY whose spec and two pending tasks pass every plan check."""
        workspace = self.workspace
        initialise(workspace)
        epic_id = create_epic(workspace, "Order totals", risk).id
        self.write(spec_path(workspace, epic_id), SOUND_SPEC)
        first = create_task(
            workspace, epic_id, "Add up the lines", criteria=["FR-01: A test shows 100 and 250 total 350."]
        )
        create_task(
            workspace, epic_id, "Handle an empty order", [first.id], ["FR-02: A test shows no lines total 0."]
        )
        return epic_id


def _stream(text=""):
    buffer = io.BytesIO(text.encode())
    return io.TextIOWrapper(buffer, encoding="utf-8", errors="backslashreplace", write_through=True)
