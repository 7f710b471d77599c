"""What a script that was written to show a defect did, before and after the change."""

from typing import Literal

from pydantic import Field

from harnessctl.records.base import Record

PASSES, SHOWS_DEFECT = 0, 42
ProofResult = Literal["regression", "new", "existing", "not-reproduced", "inconclusive"]


class Runs(Record):
    """A script's runs on one tree."""

    exit_codes: list[int | None] = Field(description="Null for a run that was stopped at a limit.")
    output: str = Field("", description="The end of what the most telling run printed, masked.")

    @property
    def passes(self) -> bool:
        return set(self.exit_codes) == {PASSES}

    @property
    def shows_defect(self) -> bool:
        return SHOWS_DEFECT in self.exit_codes

    @property
    def always_shows_defect(self) -> bool:
        return set(self.exit_codes) == {SHOWS_DEFECT}


class Proof(Record):
    result: ProofResult
    script: str = Field(description="A model wrote it. It exits 0 if the behaviour is right, 42 if not.")
    base: Runs
    head: Runs
    note: str = Field("", description="Why the exit codes alone do not give the result.")
    after_fix: Runs | None = Field(None, description="The runs on later content that showed it fixed.")

    @property
    def is_reproduced(self) -> bool:
        return self.result in ("regression", "new", "existing")
