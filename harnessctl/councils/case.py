"""One council on one subject: its dossier, its seats, and what it owes."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from typing import TYPE_CHECKING

from harnessctl.councils.accept import Need, accept
from harnessctl.councils.owed import Owed
from harnessctl.dossier.model import Dossier
from harnessctl.findings.answers import answered
from harnessctl.findings.history import FindingHistory
from harnessctl.findings.merging import identified
from harnessctl.findings.weighing import Weighing
from harnessctl.ledger.entries import Ballot, Judged
from harnessctl.records.councils import COUNCILS
from harnessctl.records.findings import Finding
from harnessctl.records.models import ModelChoice
from harnessctl.records.verdicts import Verdict
from harnessctl.records.votes import Problem
from harnessctl.reviewers.interface import Reviewer
from harnessctl.scope.claim import authors_claim
from harnessctl.scope.evidence import Evidence
from harnessctl.scope.model import Scope
from harnessctl.workspace.git.repository import TreeFiles

if TYPE_CHECKING:
    from harnessctl.specs.plan import Plan

# These also judge receipts and exempt files, which no pass of a file vouches for.
_NO_REVIEW_COVERS = ("failed-receipt", "secret", "credential-file", "conflict-marker", "syntax-error")


@dataclass(frozen=True)
class Case:
    scope: Scope
    # Without the parsed plan and the tree, which `gate` and a replay may not need; see `full_dossier`.
    dossier: Dossier
    seats: tuple[Reviewer, ...]
    owed: Owed
    history: FindingHistory
    evidence: Evidence
    # A fingerprint of all that the seats are asked. The digest adds the waivers.
    question: str

    @property
    def subject(self) -> str:
        return self.history.subject

    @property
    def engine(self) -> str:
        return next((seat.choice.engine for seat in self.seats if seat.choice), "rules")

    @cached_property
    def examiner(self) -> ModelChoice | None:
        own = self.scope.choice(self.scope.policy.examiner)
        return (
            own if own.engine != "rules" else next((seat.choice for seat in self.seats if seat.choice), None)
        )

    @property
    def models(self) -> list[object]:
        """The examiner's and each seat's, for fingerprints."""
        return [one and one.model_dump() for one in (self.examiner, *(seat.choice for seat in self.seats))]

    @property
    def weighing(self) -> Weighing:
        return Weighing(self.owed.council, self.owed.risk, self.scope.policy.block_likelihood)

    @property
    def tree(self) -> TreeFiles | None:
        """Without the epic's untracked documents, as receipts and tools know it."""
        return self.scope.position.tree if self.scope.local.in_git else None

    @cached_property
    def plan(self) -> "Plan | None":
        from harnessctl.specs.formats import load_plan

        return load_plan(self.scope.content, self.owed.epic_id) if self.owed.epic_id else None

    def full_dossier(self) -> Dossier:
        change = self.dossier.change
        claim = authors_claim(self.scope, change) if change and self.examiner else ""
        given = answered(self.scope.ledger, self.history.texts, self.owed.waiving.waivers)
        return replace(
            self.dossier,
            plan=self.plan,
            tree=self.tree,
            claim=claim,
            follow_ups=self._follow_ups(),
            answered=given,
        )

    def _follow_ups(self) -> tuple[Finding, ...]:
        if self.owed.council.type != "acceptance_council" or not self.owed.epic_id:
            return ()
        runs = self.scope.ledger.about(self.subject, Judged)
        last = {run.council: run for run in runs if run.passed and not COUNCILS[run.council].judges_change}
        ballots = filter(None, map(self.ballot_of, last.values()))
        return tuple(
            found
            for ballot in ballots
            for found in ballot.findings
            if found.stands and not found.check and found.severity != "low"
        )

    def ballot_of(self, run: Judged) -> Ballot | None:
        ballots = self.scope.ledger.about(run.content, Ballot)
        return next((ballot for ballot in ballots if ballot.at == run.ballot), None)

    def accepted(self, need: Need = Need.FRESH) -> Verdict:
        owed, passed = self.owed, frozenset[str]()
        if need in (Need.STILL_GOOD, Need.BUT_FOR_EDITS):
            passed = self.scope.passes.passed_edits(owed.edits, owed.stated_risk, enforced=True)
            owed = replace(owed, failed_command=owed.failed_command or self._failed_check())
        return accept(owed, self.ballot_of, need, passed, partial(secrets_in, self.dossier))

    def is_covered(self) -> bool:
        """Whether reviews have passed each of its file versions, and nothing has been found in it since."""
        owed, change = self.owed, self.dossier.change
        passed = self.scope.passes.passed_edits(owed.edits, owed.stated_risk)
        found = (
            owed.waiving.applied(each.finding) for each in owed.blockers if each.state in ("held", "gone")
        )
        is_read = not owed.unreadable and passed.issuperset(
            file.path for file in (change.readable if change else ())
        )
        return is_read and not any(each.holds_up(owed.council) for each in found) and not self._failed_check()

    @property
    def runs_programs(self) -> bool:
        policy = self.scope.policy
        has_linter = any(seat.command for role, seat in policy.seats.items() if role in self.owed.roles)
        return has_linter or bool(policy.proof and policy.proof.test)

    def _failed_check(self) -> Problem | None:
        """A receipt or an exempt file may be newer than the verdict that is carried over."""
        from harnessctl.reviewers.checks import CHECKS, run_checks

        checks = [check for check in CHECKS if check.id in _NO_REVIEW_COVERS]
        by_seat = run_checks(replace(self.dossier, plan=self.plan), self.owed.roles, checks)
        findings = identified(self.scope.masker.mask_record(list(chain(*by_seat.values()))))
        for found in map(self.owed.waiving.applied, findings):
            if found.holds_up(self.owed.council):
                return Problem(kind="tests", cause=found.title, remedy=found.recommendation)
        return None


def secrets_in(dossier: Dossier) -> set[str]:
    """Masked lines. A commit can bring one and leave the content as it was, in history or in bookkeeping."""
    from harnessctl.reviewers.checks.secrets import secrets

    found = (finding.quote for finding in secrets(dossier) if finding.severity == "critical")
    return set(map(dossier.masker.mask, found))
