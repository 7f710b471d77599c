"""The paths that a report may be written to."""

import os
from collections.abc import Sequence
from pathlib import Path

from harnessctl.records.errors import HarnessError
from harnessctl.workspace.root import Workspace, find_workspace

_ELSEWHERE = "Give the report a file of its own, such as .harness/reports/NAME."


def check_report_paths(paths: Sequence[Path], inputs: Sequence[Path] = ()) -> None:
    """A report must not overwrite, or become part of, what is being judged."""
    if not paths:
        return
    workspace = find_workspace(required=False)
    taken = {os.path.realpath(path) for path in inputs}
    for path in paths:
        real = os.path.realpath(path)
        # A folder of test reports is read whole.
        if real in taken or (path.suffix == ".xml" and not taken.isdisjoint(map(str, Path(real).parents))):
            raise HarnessError("Another flag names this file too", _ELSEWHERE, str(path))
        taken.add(real)
        if path.is_symlink() or (path.exists() and not path.is_file()):
            raise HarnessError("A report cannot replace a folder, link or device", _ELSEWHERE, str(path))
        if workspace.root in Path(real).parents:
            _check_inside(workspace, Path(real).relative_to(workspace.root).as_posix())
        elif workspace.root in (written := Path(os.path.normpath(path.absolute()))).parents:
            raise HarnessError("A link in the repository leads this path out of it", _ELSEWHERE, str(written))


def _check_inside(workspace: Workspace, path: str) -> None:
    is_ours = path.startswith(f"{workspace.harness}/") and not path.startswith(
        f"{workspace.path('reports')}/"
    )
    if is_ours or ".git" in path.split("/"):
        raise HarnessError("A report cannot go among harnessctl's or git's own files", _ELSEWHERE, path)
    if workspace.in_git and workspace.repository.run("ls-files", "--", f":(literal){path}"):
        raise HarnessError(
            "git tracks this file, so a report here would change what is judged", _ELSEWHERE, path
        )
