"""Policy's `[proof]` table: how to run the project's code."""

import posixpath
import re
from typing import Annotated, Self

from pydantic import Field, model_validator

from harnessctl.records.models import Setting
from harnessctl.workspace.names import InsidePath

Word = Annotated[str, Field(pattern=r"^[^\x00]*$")]
Command = Annotated[tuple[Word, ...], Field(min_length=1)]
_SUFFIXES = {"python": ".py", "node": ".mjs", "sh": ".sh", "bash": ".sh", "ruby": ".rb", "php": ".php"}


class ProofSettings(Setting):
    setup: Command | None = Field(None, description="Installs the dependencies, on the trusted tree.")
    run: Command | None = Field(None, description="Runs the examiner's script, which `{script}` names.")
    script: InsidePath | None = Field(None, description="Where the script is put in the project.")
    test: Command | None = Field(None, description="Runs the tests; `{report}` names a JUnit file to write.")
    image: str | None = Field(None, pattern=r"^\w\S*$", description="A container, in place of bubblewrap.")
    env: dict[Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")], Word] = Field(
        default_factory=dict, description="Variables to set; `{project}` names the project's copy."
    )
    mounts: tuple[Annotated[str, Field(pattern=r"^(/|~/)[^\x00]+$")], ...] = Field(
        (), description="More folders of this machine that bubblewrap may read, such as a toolchain."
    )
    timeout_seconds: float = Field(30, gt=0, description="For one run of a script.")
    test_timeout_seconds: float = Field(900, gt=0, description="For `test`, and for `setup`.")
    memory_mb: int = Field(4096, ge=64, description="For one run's processes, and again for its files.")
    processes: int = Field(256, ge=8, description="At once, in one run.")

    @model_validator(mode="after")
    def _has_something_to_run(self) -> Self:
        if not (self.run or self.test):
            raise ValueError("give `run`, `test` or both")
        if self.run and not (self.script or any("{script}" in word for word in self.run)):
            raise ValueError('`run` must name the script, as in ["python3", "{script}"]')
        return self

    @property
    def has_report(self) -> bool:
        return any("{report}" in word for word in self.test or ())

    @property
    def script_path(self) -> str:
        programs = (re.sub(r"[\d.]+$", "", posixpath.basename(word)) for word in self.run or ())
        suffix = next((_SUFFIXES[name] for name in programs if name in _SUFFIXES), "")
        return self.script or f"harness_proof{suffix}"
