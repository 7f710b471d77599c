"""The dossier: everything that one council run judges."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from harnessctl.records.councils import Council, RiskLevel
from harnessctl.records.documents import Document
from harnessctl.records.evidence import TestResult
from harnessctl.records.findings import Finding
from harnessctl.records.verdicts import Verdict

if TYPE_CHECKING:
    from harnessctl.changes.change import Change
    from harnessctl.secrets.masking import Masker
    from harnessctl.specs.plan import Plan
    from harnessctl.workspace.git.repository import TreeFiles
    from harnessctl.workspace.policy.model import Policy
    from harnessctl.workspace.root import Workspace


@dataclass(frozen=True)
class Answered:
    """A finding that was waived or successfully disputed, at its present place."""

    finding: Finding
    reason: str


@dataclass(frozen=True)
class Dossier:
    council: Council
    risk: RiskLevel
    policy: "Policy"
    # The content under review, and the standard that it is held to. They differ under --policy-ref.
    workspace: "Workspace"
    trusted: "Workspace"
    masker: "Masker"
    documents: tuple[Document, ...]
    plan: "Plan | None" = None
    change: "Change | None" = None
    # The tracked files that reviewers may read; None outside git.
    tree: "TreeFiles | None" = None
    evidence: tuple[TestResult, ...] = ()
    # The failures of tests that have since left the report without passing.
    dropped_tests: tuple[Finding, ...] = ()
    # What the author says of the change, masked. It is no document, so nothing can be proved by quoting it.
    claim: str = ""
    # For acceptance: what the light and plan councils let pass, to be checked in the code.
    follow_ups: tuple[Finding, ...] = ()
    answered: tuple[Answered, ...] = ()
    # For the release council: the trusted verdicts of the stages before it.
    earlier_verdicts: dict[str, Verdict] = field(default_factory=dict)
    # The default branch or a tag, where an author's edits cannot be told from other people's.
    is_landed: bool = False
    # A tag has released the epic, so what has changed since is no part of its tasks.
    was_released: bool = False
