"""Everything that a pass needs, worked out from the trusted side and the ledger."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from harnessctl.findings.history import Blocker
from harnessctl.findings.waiving import Waiving
from harnessctl.ledger.entries import Judged
from harnessctl.ledger.passes import Edits
from harnessctl.ledger.rounds import Loop
from harnessctl.records.councils import Council, RiskLevel
from harnessctl.records.evidence import TestResult
from harnessctl.records.findings import CriterionResult
from harnessctl.records.verdicts import Loosening, Override
from harnessctl.records.votes import FileCoverage, Problem
from harnessctl.scope.base import Range


@dataclass(frozen=True, kw_only=True)
class Owed:
    council: Council
    # None for `review`.
    epic_id: str | None
    risk: RiskLevel
    # Before policy's rules raised it for the files in the change.
    stated_risk: RiskLevel
    roles: Sequence[str]
    accepts_rules: bool
    report_only: bool = False
    loop: Loop

    # Fingerprints: of what is judged, of what it is judged by, and of those with the results and waivers.
    content: str
    standard: str
    digest: str
    # Of the spec and tasks alone.
    spec: str = ""

    range: Range | None = None
    head: str | None = None
    # As `--head` gave it, for the command that a refusal names.
    head_name: str | None = None
    files: Sequence[FileCoverage] = ()
    edits: Edits = field(default_factory=dict)
    # The old paths of renamed files.
    renamed: Mapping[str, str] = field(default_factory=dict)
    # What is required and `--base` leaves out.
    left_out: frozenset[str] = frozenset()
    # Files that another council of the same job has passed.
    read_elsewhere: frozenset[str] = frozenset()
    # Files that an earlier run has passed. The seats may be shown them all the same.
    passed_before: frozenset[str] = frozenset()
    # Files of the projects below an epic's own. They have their own seats.
    of_other_projects: frozenset[str] = frozenset()
    # How to deal with the files that cannot be read.
    unreadable: Sequence[Problem] = ()
    tests: Sequence[TestResult] = ()
    # A fingerprint of the test results that were given for this content; empty if none were.
    results: str = ""
    # Why tests that policy asks for have no result.
    untested: Problem | None = None
    # The author's own last run of the tests, if it failed and no check will say so.
    failed_command: Problem | None = None
    # Blockers whose failing test is still there, and was skipped or left out.
    tests_not_run: frozenset[str] = frozenset()
    # Those whose test has been deleted. A reading from before `read_after` was not told of them.
    tests_dropped: frozenset[str] = frozenset()
    read_after: str = ""
    # At release, those of the acceptance that it builds on.
    criteria: Sequence[CriterionResult] = ()

    blockers: Sequence[Blocker] = ()
    waiving: Waiving
    unapproved: Sequence[Loosening] = ()
    override: Override | None = None
    notices: Sequence[str] = ()

    @property
    def is_complete(self) -> bool:
        return self.range is None or self.range.complete

    def edited_since(self, run: Judged) -> set[str]:
        """The files that are not as that acceptance had them."""
        now = {path: new for path, (_, new) in self.edits.items()}
        return {path for path in now.keys() | run.versions.keys() if now.get(path) != run.versions.get(path)}

    def counts(self, engine: str) -> bool:
        """Whether a pass by this engine is a pass."""
        return engine != "rules" or self.accepts_rules
