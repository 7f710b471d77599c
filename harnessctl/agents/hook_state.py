"""What the hooks last saw in a work tree. It only keeps them quiet: no gate reads it."""

import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from harnessctl.records.base import fingerprint
from harnessctl.workspace.git.names import records
from harnessctl.workspace.root import LEDGER_SEEN, Workspace
from harnessctl.workspace.writing import write_atomic


@dataclass
class HookState:
    # The work tree when the agent was last let go, and when it was last sent back.
    settled: str = ""
    sent_back: str = ""
    # How often this session has been sent back in a row.
    session: str = ""
    revisions: int = 0
    # Untracked files that the agent has been asked about.
    asked_about: list[str] = field(default_factory=list)
    # HEAD when the hook was installed, then the default branch when it last let the work through.
    began: str | None = None
    schema_version: int = 1

    @classmethod
    def load(cls, workspace: Workspace) -> "HookState":
        with suppress(OSError, ValueError, TypeError):
            return cls(**json.loads(_path(workspace).read_bytes()))
        return cls()

    def save(self, workspace: Workspace) -> None:
        self.began = self.began or workspace.repository.head or workspace.repository.empty_tree
        write_atomic(_path(workspace), json.dumps(asdict(self)))


def work_tree_mark(workspace: Workspace) -> str:
    """Changes with any edit, commit or `git add`. It reads no file that git itself does not."""
    repository = workspace.repository
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=none")
    marks: list[object] = [repository.head]
    # `status` does not look at files that are marked as unchanged, or as skipped.
    marked = [b" " + entry for entry in records(repository.run("ls-files", "-z", "-v")) if entry[:1] != b"H"]
    for entry in (*records(repository.run("status", *options)), *marked):
        marks.append(entry.hex())
        with suppress(OSError):
            file = (workspace.root / os.fsdecode(entry[3:])).lstat()
            marks += [file.st_size, file.st_mtime_ns, file.st_ctime_ns]
    return fingerprint(marks)


def ledger_mark(workspace: Workspace) -> str:
    """Another command may have failed the same content since, here or in a ledger that was fetched."""
    mark = workspace.repository.commit("refs/remotes/origin/harness-ledger") or ""
    with suppress(OSError):
        mark += str((workspace.state_dir / LEDGER_SEEN).stat().st_mtime_ns)
    return mark


def _path(workspace: Workspace) -> Path:
    return workspace.state_dir / "hooks" / f"{fingerprint(str(workspace.root))[:32]}.json"
