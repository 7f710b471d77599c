"""Test results that a pipeline gave to a council."""

import re
from collections.abc import Sequence
from typing import ClassVar, Literal

from pydantic import Field

from harnessctl.records.base import Record, fingerprint

# The result of policy's test command as a whole. It stands in for receipts.
TEST_COMMAND = "`test` under [proof]"
# The id of the check that reports a failed result.
FAILING_TEST = "failing-test"
# This many failures each get a finding. The others share one.
LISTED_FAILURES = 100


def name_for_unlisted(names: Sequence[str]) -> str:
    """It makes their finding's id, so a waiver covers these tests and no others."""
    return f"more ({fingerprint(list(names))[:16]})"


class TestResult(Record):
    # Or pytest would collect it wherever it is imported.
    __test__: ClassVar[bool] = False

    name: str = Field(description="With its class or suite, as `class.name`.")
    path: str = Field("", description="The test's file, where the report names it.")
    status: Literal["passed", "failed", "skipped"] = Field(description="An error counts as failed.")
    message: str = Field("", description="Why it failed or was skipped; masked and shortened.")
    legs: list[str] = Field(
        default_factory=list,
        description="Hashes of the names of the reports that fail it or, if none does, that skip it.",
    )
    before: Literal["passed", "failed", "skipped"] | None = Field(
        None, description="Its result on the base's source, if harnessctl ran it there."
    )

    @property
    def kind_of_failure(self) -> list[str]:
        """Enough to tell a timeout from a wrong result. The rest may differ from run to run."""
        return re.findall(r"\b[^\W\d]+\b", self.message.partition("\n")[0])[:2]


class SuiteRun(Record):
    """A run of policy's test command."""

    schema_version: Literal[1] = 1
    tests: list[TestResult] = Field(description="The command as a whole comes first.")
    passed: list[str] = Field(description="With the suites and modules that hold only passing tests.")
    not_run: list[str] = Field(default_factory=list, description="Those that may only have lacked a package.")
