"""Files to write, gathered first so that a refusal leaves nothing half done."""

import posixpath
from dataclasses import dataclass, field
from pathlib import Path

from harnessctl.workspace.root import Workspace
from harnessctl.workspace.writing import write_atomic


@dataclass
class PendingFiles:
    workspace: Workspace
    # What is left for the person to do.
    notes: list[str] = field(default_factory=list)
    _files: dict[Path, tuple[bytes, bool]] = field(default_factory=dict)

    @property
    def project(self) -> str:
        """The folder that holds `.harness/`; empty at the top of the repository."""
        return posixpath.dirname(self.workspace.harness)

    def replace(self, target: Path, content: bytes, *, executable: bool = False) -> None:
        self._files[target] = content, executable

    def add(self, path: str, text: str) -> None:
        """A file that exists may hold the team's edits, so it stays."""
        present = self.workspace.files.read(path)
        if present is None:
            self.replace(self.workspace.disk(path), text.encode())
        elif present.splitlines() != text.encode().splitlines():
            self.notes.append(f"{path} was left as it is. For this version's, delete it and run this again.")

    def write(self) -> dict[str, list[str]]:
        """The paths that were `created` and `updated`."""
        written: dict[str, list[str]] = {"created": [], "updated": []}
        root = self.workspace.root
        for target, (content, executable) in self._files.items():
            name = target.relative_to(root) if target.is_relative_to(root) else target
            written["updated" if target.exists() else "created"].append(name.as_posix())
            write_atomic(target, content)
            if executable:
                target.chmod(0o755)
        return written
