"""The `--report FORMAT=PATH` flag, and the paths that a report may be written to."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import click

from harnessctl.records.errors import HarnessError, one_of
from harnessctl.reports.formats import FORMATS
from harnessctl.workspace.git.repository import Repository
from harnessctl.workspace.root import Workspace, find_workspace

_ELSEWHERE = "Give the report a file of its own, such as .harness/reports/NAME."


class ReportFile(NamedTuple):
    format: str
    path: Path


def _parse(context: click.Context, parameter: click.Parameter, values: Sequence[str]) -> list[ReportFile]:
    reports = []
    for value in values:
        name, _, path = value.partition("=")
        if path.strip() in ("", "-"):
            raise HarnessError(
                f"--report {value!r} names no file", "Write it as in --report html=report.html."
            )
        # No shell expands a tilde after the equals sign.
        reports.append(ReportFile(one_of(FORMATS, name, "report format"), Path(os.path.expanduser(path))))  # noqa: PTH111
    return reports


report_flag = click.option(
    "--report",
    "reports",
    multiple=True,
    metavar="FORMAT=PATH",
    callback=_parse,
    help=f"Also write a report; repeatable. Formats: {', '.join(FORMATS)}.",
)


def check_report_paths(paths: Sequence[Path], inputs: Sequence[Path] = ()) -> None:
    """A report must not overwrite, or become part of, what is being judged."""
    if not paths:
        return
    workspace = find_workspace(required=False)
    taken = {os.path.realpath(path) for path in inputs}
    for path in paths:
        real = os.path.realpath(path)
        if real in taken:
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
    if workspace.in_git and Repository(workspace.root).run("ls-files", "--", f":(literal){path}"):
        raise HarnessError(
            "git tracks this file, so a report here would change what is judged", _ELSEWHERE, path
        )
