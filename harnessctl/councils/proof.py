"""From what reviewers reported to what stands: anchored, merged, remembered, waived and cross-examined."""

from collections.abc import Iterable, Sequence

from harnessctl.councils.case import Case
from harnessctl.councils.examination import EXAMINER, NO_QUOTE, anchored, ruled_on, rulings_on
from harnessctl.councils.fixes import Fixes
from harnessctl.councils.memory import Memory
from harnessctl.councils.merging import Places, absorb, duplicates, identified, merged, worst_first
from harnessctl.councils.revisions import Revisions
from harnessctl.councils.rollup import decided, holds_up, stance_for, voters_of
from harnessctl.councils.waiving import Waiving
from harnessctl.engines.interface import Progress
from harnessctl.records.findings import CriterionResult, Finding
from harnessctl.records.votes import Problem, Vote
from harnessctl.reviewers.hearing import Hearing

MOVED_GOAL = "It is new, below high, and on unchanged text that this seat had already reviewed."
_NO_EXAMINER = Problem(
    kind="no-examiner",
    cause="A blocker that a model raised stays open until a model finds it fixed",
    remedy="Run with a model engine, or waive it.",
)


class Proof:
    def __init__(self, case: Case, hearing: Hearing, memory: Memory, progress: Progress) -> None:
        self._case = case
        self._council = case.venue.council
        self._hearing = hearing
        self._memory = memory
        self._progress = progress
        self._waiving = Waiving(case.waivers, self._council)
        self.revisions = Revisions(hearing.dossier, hearing.quotes)
        self._fixes = Fixes(hearing.dossier, hearing.quotes)
        # Per finding id, why no examiner ruled on it.
        self.unruled: dict[str, Problem] = {}

    def finish(self, votes: Sequence[Vote]) -> list[Vote]:
        reported = [
            found.model_copy(update={"roles": [vote.role]}) for vote in votes for found in vote.findings
        ]
        sitting = {vote.role for vote in votes}
        reopened = self._fixes.reopened(self._memory, self._relocated)
        earlier = [*self._memory.blockers(), *self._memory.just_fixed(), *reopened]
        earlier = [found for found in earlier if sitting & set(voters_of(found, self._case.roles))]
        by_tools = self._from_tools([f for f in reported if f.check], [f for f in earlier if f.check], votes)
        claims = self._from_models([f for f in reported if not f.check], [f for f in earlier if not f.check])
        claims = [self._unless_too_late(self._unless_waived(claim), votes) for claim in claims]
        findings = worst_first(map(self._memory.with_status, [*by_tools, *self._examined(claims)]))
        return [decided(self._council, self._with_findings(vote, findings)) for vote in votes]

    def _from_tools(
        self, found: list[Finding], earlier: list[Finding], votes: Sequence[Vote]
    ) -> list[Finding]:
        """Checks run afresh each time, so one that has gone quiet is fixed, if its seat answered."""
        found = identified(self._hearing.dossier.masker.mask_record(finding) for finding in found)
        present = {finding.id for finding in found}
        silent = {vote.role for vote in votes if not vote.answered and vote.engine == "program"}
        gone = [
            old if silent & set(old.roles) else old.model_copy(update={"status": "fixed"})
            for old in earlier
            if old.id not in present
        ]
        return [self._waiving.applied(finding) for finding in (*found, *gone)]

    def _from_models(self, found: list[Finding], earlier: list[Finding]) -> list[Finding]:
        quotes = self._hearing.quotes
        placed = (anchored(claim, quotes, claim.path, claim.quote) or _adrift(claim) for claim in found)
        claims = merged(map(self._unless_waived, placed), lambda a, b: self._alike(a, b) and duplicates(a, b))
        if self._case.examiner:
            # The same requests as when they were found fixed, so they replay and absorb the same claims.
            earlier = [
                old.model_copy(update={"status": "open"}) if not old.stands else old for old in earlier
            ]
        carried = {old.id: self._unless_waived(self._relocated(old)) for old in earlier}
        closed = {
            name: self._relocated(entry.finding)
            for name, entry in self._memory.known.items()
            if claims and not entry.open and not entry.finding.check and name not in carried
        }
        places = Places([*carried.values(), *closed.values()])
        fresh = []
        for claim in claims:
            nearby = [places.findings[position].id for position in places.shared_with(claim)]
            twins = (carried[name] for name in nearby if name in carried and carried[name].status != "fixed")
            if twin := _likest(claim, (old for old in twins if self._alike(old, claim))):
                carried[twin.id] = absorb(twin, claim)
            elif twin := _likest(claim, (closed[name] for name in nearby if name in closed)):
                del closed[twin.id]
                fresh.append(claim.model_copy(update={"id": twin.id}))
            else:
                fresh.append(claim)
        return identified([*carried.values(), *fresh], taken=self._memory.known)

    def _alike(self, first: Finding, second: Finding) -> bool:
        """Only claims of one weight are examined as one, or a true nit would uphold a false blocker."""
        weights = {(stance_for(self._council, claim.severity), claim.waived) for claim in (first, second)}
        return len(weights) == 1

    def _relocated(self, old: Finding) -> Finding:
        """Where an earlier finding's quote is now. It is in another file only if it can have moved there."""
        quotes = self._hearing.quotes
        for path in (old.path, ""):
            now = anchored(old, quotes, path, old.quote)
            if now and now.side == old.side and (now.path == old.path or self._has_moved(old, now)):
                return now
        return _adrift(old)

    def _has_moved(self, old: Finding, now: Finding) -> bool:
        is_gone = not self._hearing.quotes.text(old.path)
        return is_gone or self.revisions.is_new_text(now, self._memory.raised_on(old.id))

    def _unless_waived(self, claim: Finding) -> Finding:
        return self._waiving.applied(claim, self._relocated)

    def _unless_too_late(self, claim: Finding, votes: Sequence[Vote]) -> Finding:
        since, known = self._memory.last_reviewed(), self._memory.known.get(claim.id)
        if not since or claim.severity != "medium" or not claim.stands or claim.line is None:
            return claim
        is_repeat = known and (known.finding.stands or known.ruled_on == self._case.content)
        # A low finding that is rated higher on a second look moves the goal as a new one would.
        if known and is_repeat and known.finding.severity != "low" and known.finding.demoted != MOVED_GOAL:
            return claim
        models = {vote.role: vote.model for vote in votes}
        had_seen_it = all(since.reviewed_by.get(role, "") == models.get(role) for role in claim.roles)
        is_late = had_seen_it and self.revisions.was_reviewed(claim, since)
        return claim.model_copy(update={"demoted": MOVED_GOAL}) if is_late else claim

    def _examined(self, claims: list[Finding]) -> list[Finding]:
        rebased = {claim.id for claim in claims if self._is_seen_on_a_new_base(claim)}
        claims = [c.model_copy(update={"status": "open"}) if c.id in rebased else c for c in claims]
        weighty = [claim for claim in claims if claim.stands and holds_up(self._council, claim)]
        needed = {
            claim.id for claim in weighty if claim.id in rebased or not self._memory.is_settled(claim.id)
        }
        if needed and (choice := self._case.examiner):
            self._progress(EXAMINER, "examining")
            rulings = rulings_on(weighty, needed, self._hearing, choice)
            failed = any(isinstance(ruling, Problem) for ruling in rulings.values())
            self._progress(EXAMINER, "failed" if failed else "done")
        else:
            rulings = dict.fromkeys(needed, _NO_EXAMINER)
        results = []
        for claim in claims:
            ruling = rulings.get(claim.id)
            if isinstance(ruling, Problem):
                self.unruled[claim.id] = ruling
            elif ruling:
                since = self._memory.raised_on(claim.id)
                judged = ruled_on(claim, ruling, self._hearing.quotes, self.revisions, self._fixes, since)
                claim = self._unless_waived(judged)
            if claim.stands and claim.line is None and claim.status == "new":
                claim = claim.model_copy(update={"demoted": NO_QUOTE})
            results.append(claim)
        return results

    def _is_seen_on_a_new_base(self, claim: Finding) -> bool:
        """A rebase that alters nothing the seats saw or read costs no request, here either."""
        is_settled = claim.stands and self._memory.is_settled(claim.id)
        return (
            is_settled and self._memory.base_has_moved(claim.id) and self._hearing.session.usage.requests > 0
        )

    def _with_findings(self, vote: Vote, findings: list[Finding]) -> Vote:
        own = [finding for finding in findings if vote.role in voters_of(finding, self._case.roles)]
        unruled = [finding for finding in own if finding.id in self.unruled]
        doubtful = next((finding for finding in unruled if finding.demoted == NO_QUOTE), None)
        standing = next((finding for finding in unruled if finding.stands), None)
        return vote.model_copy(
            update={
                "findings": own,
                "criteria": [_after_examination(result, findings) for result in vote.criteria],
                "problem": vote.problem or (doubtful and self._why(doubtful, "has no real quote, and")),
                "unexamined": standing and self._why(standing, "stands because it"),
            }
        )

    def _why(self, finding: Finding, consequence: str) -> Problem:
        problem = self.unruled[finding.id]
        cause = f"{finding.id} {consequence} was not cross-examined. {problem.cause}"
        return problem.model_copy(update={"cause": cause})


def _adrift(finding: Finding) -> Finding:
    return finding.model_copy(update={"line": None})


def _likest(claim: Finding, nearby: Iterable[Finding]) -> Finding | None:
    return max(nearby, key=lambda old: (old.title == claim.title, old.quote == claim.quote), default=None)


def _after_examination(result: CriterionResult, findings: Sequence[Finding]) -> CriterionResult:
    about = [finding for finding in findings if finding.criterion == result.id]
    if any(finding.stands for finding in about):
        return result.model_copy(update={"status": "unmet"})
    if result.status == "unmet" and any(finding.examined for finding in about):
        return result.model_copy(update={"status": "met" if result.code else "unverifiable"})
    return result
