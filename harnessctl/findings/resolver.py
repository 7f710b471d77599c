"""From what the seats reported, and what is still open, to findings that have been examined."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

from harnessctl.engines.interface import Progress, Request
from harnessctl.findings.examination import EXAMINER, NO_QUOTE, anchored, requests_on, ruled_on, rulings_on
from harnessctl.findings.history import Blocker, FindingHistory
from harnessctl.findings.merging import Places, absorb, duplicates, identified, joined, merged, worst_first
from harnessctl.findings.reproduction import Reproducer
from harnessctl.findings.revisions import Revisions
from harnessctl.findings.texts import relocated
from harnessctl.findings.waiving import Waiving
from harnessctl.findings.weighing import Weighing
from harnessctl.ledger.entries import Snapshot
from harnessctl.records.findings import Finding
from harnessctl.records.models import ModelChoice
from harnessctl.records.votes import Problem, Vote
from harnessctl.reviewers.context import ReviewContext
from harnessctl.reviewers.prompting import Reply, Ruling

MOVED_GOAL = "It is new, below high, and on unchanged text that this seat had already reviewed."
_NO_EXAMINER = Problem(
    kind="no-examiner",
    cause="A blocker that a model raised stays open until a model finds it fixed",
    remedy="Run with a model engine.",
)


@dataclass(frozen=True, kw_only=True)
class FindingResolver:
    context: ReviewContext
    history: FindingHistory
    blockers: Mapping[str, Blocker]
    waiving: Waiving
    weighing: Weighing
    revisions: Revisions
    examiner: ModelChoice | None
    reproducer: Reproducer
    progress: Progress
    # The tree that is judged; None if the models saw just what they saw when they last ruled.
    tree: str | None
    # Of the last round: what the seats read, and what they found.
    last_read: Snapshot | None
    last_found: Sequence[Finding]
    # Per finding id, why no examiner ruled on it.
    unruled: dict[str, Problem] = field(default_factory=dict)

    def resolve(self, votes: Sequence[Vote], kept: Sequence[Finding] = ()) -> list[Finding]:
        """`kept` are the last round's, in files that were not read again."""
        reported = [
            found if found.roles and found.id else found.model_copy(update={"roles": [vote.role]})
            for vote in votes
            for found in vote.findings
        ]
        by_checks = identified(self.context.dossier.masker.mask_record(f) for f in reported if f.check)
        claims = self._claims([*kept, *(found for found in reported if not found.check)])
        return worst_first([*by_checks, *self._examined([self._unless_too_late(c, votes) for c in claims])])

    def expected_requests(self, kept: Sequence[Finding]) -> list[Request[Reply]]:
        """What the examiner will be asked if the seats add nothing. With scripts, that is not known yet."""
        proof = self.context.dossier.policy.proof
        if not self.examiner or (proof and proof.run):
            return []
        grave = self._grave(self._claims(list(kept)))
        return [one for one, _ in requests_on(grave, self.context, self.examiner, self._unsettled(grave))]

    def _claims(self, reported: list[Finding]) -> list[Finding]:
        """One for each defect. A seat that repeats an open blocker adds to it."""
        quotes = self.context.quotes
        ruled = {claim.id: claim for claim in reported if claim.id}
        placed = (
            anchored(claim, quotes, claim.path, claim.quote) or claim.model_copy(update={"line": None})
            for claim in reported
            if not claim.id
        )
        claims = merged(placed, lambda a, b: self._weigh_alike(a, b) and duplicates(a, b))
        carried = {
            name: _as_claim(blocker)
            for name, blocker in self.blockers.items()
            if not blocker.finding.check
            and (blocker.state == "held" or (self.examiner and blocker.state != "fixed"))
        }
        places, fresh = Places(carried.values()), []
        for claim in claims:
            nearby = (carried[places.findings[position].id] for position in places.shared_with(claim))
            if twin := _likest(claim, (old for old in nearby if self._weigh_alike(old, claim))):
                carried[twin.id] = absorb(twin, claim)
            else:
                fresh.append(claim)
        # An earlier ruling on this very view holds, unless the ledger has since upheld the finding.
        held = {
            name for name, blocker in self.blockers.items() if blocker.state == "held" and blocker.is_proven
        }
        kept = {name: claim for name, claim in ruled.items() if claim.counts or name not in held}
        return identified([*(carried | kept).values(), *fresh])

    def _weigh_alike(self, first: Finding, second: Finding) -> bool:
        """Only claims of one weight are examined as one, or a true nit would uphold a false blocker."""
        stance_for = self.history.council.stance_for
        return len({(stance_for(claim.severity), self._is_waived(claim)) for claim in (first, second)}) == 1

    def _is_waived(self, claim: Finding) -> bool:
        return self.waiving.applied(claim).waived

    def _unless_too_late(self, claim: Finding, votes: Sequence[Vote]) -> Finding:
        since = self.last_read
        is_new = claim.stands and claim.status == "new" and not claim.examined and claim.line is not None
        if not (since and is_new and claim.severity == "medium"):
            return claim
        twins = [self._said_before.findings[position] for position in self._said_before.shared_with(claim)]
        if any(twin.counts for twin in twins):
            return claim
        models = {vote.role: vote.model for vote in votes}
        had_seen_it = all(since.reviewed_by.get(role, "") == models.get(role) for role in claim.roles)
        is_late = had_seen_it and self.revisions.was_reviewed(claim, since)
        if is_late and twins:
            # A follow-up that is repeated stays one, and is not weighed until it blocks.
            return claim.model_copy(update={"examined": twins[0].examined, "weight": twins[0].weight})
        return claim.model_copy(update={"demoted": MOVED_GOAL}) if is_late else claim

    @cached_property
    def _said_before(self) -> Places:
        # A low finding that is rated higher on a second look moves the goal as a new one would.
        earlier = (old for old in self.last_found if old.stands and old.severity != "low" and not old.check)
        return Places(relocated(old, self.history.texts) for old in earlier)

    def _examined(self, claims: list[Finding]) -> list[Finding]:
        known, needed = self.blockers, self._unsettled(self._grave(claims))
        rerun = self.reproducer.rerun([claim for claim in claims if claim.id in needed], known)
        claims, needed = [rerun.get(claim.id, claim) for claim in claims], needed - rerun.keys()
        grave = self._grave(claims)
        if needed and self.examiner:
            self.progress(EXAMINER, "examining")
            examine = partial(rulings_on, grave, self.context, self.examiner)
            rulings = self.reproducer.rulings(grave, needed, examine, self.weighing)
            failed = any(isinstance(ruling, Problem) for ruling in rulings.values())
            self.progress(EXAMINER, "failed" if failed else "done")
        else:
            rulings = dict.fromkeys(needed, _NO_EXAMINER)
        results = []
        for claim in claims:
            ruling, blocker = rulings.get(claim.id), known.get(claim.id)
            if isinstance(ruling, Problem):
                self.unruled[claim.id] = ruling
            elif ruling:
                claim = self.reproducer.with_proof(claim)
                since = self._since(blocker) if blocker and claim.status == "open" else None
                claim = ruled_on(claim, ruling, self.context.quotes, self.revisions, self.history, since)
            if claim.stands and claim.line is None and claim.status == "new":
                claim = claim.model_copy(update={"demoted": NO_QUOTE})
            # What has been upheld stays so, whatever it would weigh now.
            is_upheld = claim.status == "open" and blocker is not None and blocker.is_proven
            results.append(claim if is_upheld else self.weighing.applied(claim))
        ids = {claim.id.lower(): claim.id for claim in grave}
        pairs = [
            (name, other)
            for name, ruling in sorted(rulings.items())
            if isinstance(ruling, Ruling) and (other := ids.get(ruling.same_as.strip().lower()))
        ]
        return joined(results, [pair for pair in pairs if pair[1] not in self.unruled], known)

    def _grave(self, claims: Sequence[Finding]) -> list[Finding]:
        return [c for c in claims if c.stands and self.weighing.could_matter(c) and not self._is_waived(c)]

    def _unsettled(self, claims: Sequence[Finding]) -> set[str]:
        return {claim.id for claim in claims if not self._is_settled(claim, self.blockers.get(claim.id))}

    def _is_settled(self, claim: Finding, blocker: Blocker | None) -> bool:
        """Whether it has already survived examination on this content. Asking again would be a reroll."""
        if blocker and claim.status == "open":
            return blocker.was_upheld_on(self.history.content, self.tree)
        return claim.examined

    def _since(self, blocker: Blocker) -> Snapshot | None:
        snapshots = (self.history.snapshot(raised.content, raised.at) for raised in blocker.raised)
        return next(filter(None, snapshots), None)


def _as_claim(blocker: Blocker) -> Finding:
    status = "new" if blocker.state == "alike" else "open"
    weight = blocker.finding.weight if blocker.is_proven else None
    return blocker.finding.model_copy(
        update={"status": status, "examined": blocker.is_proven, "weight": weight}
    )


def _likest(claim: Finding, nearby: Iterable[Finding]) -> Finding | None:
    return max(nearby, key=lambda old: (old.title == claim.title, old.quote == claim.quote), default=None)
