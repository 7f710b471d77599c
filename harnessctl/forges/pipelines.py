"""What `init` needs to write a forge's pipeline: its template, and where it gets harnessctl."""

import re
from pathlib import Path
from typing import NamedTuple

UNKNOWN_ORIGIN = "Replace the placeholder YOUR-ORG in {} with your copy of harnessctl and its commit."
# Users and passwords are left behind, and nothing gets through that YAML or a shell would act on.
_ADDRESS = re.compile(
    r"(?:git\+)?(?:https://(?:[^/]*@)?(?P<web>[\w.-]+(?::\d+)?)/"
    r"|ssh://(?:[^/]*@)?(?P<ssh>[\w.-]+)(?::\d+)?/|[\w.-]+@(?P<scp>[\w.-]+):)"
    r"(?P<path>[\w.-]+(?:/[\w.-]+?)+?)(?:\.git)?/?",
    re.ASCII,
)


class Origin(NamedTuple):
    host: str
    path: str
    commit: str


def located(address: str) -> tuple[str, str] | None:
    """The host and path of a repository on a forge."""
    match = _ADDRESS.fullmatch(address)
    return (match["web"] or match["ssh"] or match["scp"], match["path"]) if match else None


def template(name: str) -> str:
    """Each is a link to `examples/`. A wheel holds its text."""
    return (Path(__file__).with_name("templates") / name).read_text(encoding="utf-8")
