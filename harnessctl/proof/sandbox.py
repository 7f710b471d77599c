"""What a sandbox is asked to do, and the places that a command sees inside one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from harnessctl.records.errors import HarnessError

# Every tree is at one path, so whatever `setup` points at the project points at the tree being tried.
TREE = "/sandbox/tree"
PACKAGES = "/sandbox/packages"
HOME = "/sandbox/home"
SCRATCH = (TREE, HOME, "/tmp")


class CannotRun(HarnessError):
    """There is no sandbox here, or `setup` failed. It says nothing about the code."""


class Mount(NamedTuple):
    source: Path
    target: str
    writable: bool = False


@dataclass(frozen=True, kw_only=True)
class Job:
    argv: Sequence[str]
    seconds: float
    env: Mapping[str, str] = field(default_factory=dict)
    mounts: Sequence[Mount] = ()
    stdin: bytes = b""
    # Only `setup` has the network, and the settings with which this machine reaches its package registries.
    online: bool = False


class Outcome(NamedTuple):
    # None if it was stopped at a limit, which `log` then names.
    code: int | None
    data: bytes
    log: str


class Sandbox(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def identity(self) -> object:
        """JSON that differs where what `setup` installed may no longer work."""

    def run(self, job: Job) -> Outcome: ...
