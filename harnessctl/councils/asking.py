"""Asking a council: the checks and every seat in parallel, then the examiner."""

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any, TypeVar

from harnessctl.councils.case import Case
from harnessctl.councils.rereading import rereading
from harnessctl.councils.reuse import reading_terms
from harnessctl.councils.rollup import voters_of
from harnessctl.dossier.parts import split
from harnessctl.engines.interface import Progress, Request, Unanswered
from harnessctl.engines.parallel import in_background, in_parallel
from harnessctl.engines.session import Session
from harnessctl.findings.examination import NO_QUOTE
from harnessctl.findings.reproduction import Reproducer
from harnessctl.findings.resolver import FindingResolver
from harnessctl.findings.revisions import Revisions
from harnessctl.ledger.entries import Ballot, Snapshot, View
from harnessctl.records.base import Record, fingerprint
from harnessctl.records.findings import Finding
from harnessctl.records.usage import Usage
from harnessctl.records.votes import Problem, Vote
from harnessctl.reviewers.checks import run_checks
from harnessctl.reviewers.context import ReviewContext
from harnessctl.reviewers.interface import Reviewer
from harnessctl.reviewers.joint import JointReview, joint_reviews
from harnessctl.scope.code_execution import runner_of

_LARGEST_NAMED = 3
_NOT_READ_AGAIN = "Files that are as the last round read them, and were not read again:"
RecordT = TypeVar("RecordT", bound=Record)


class CouncilRun:
    def __init__(
        self,
        case: Case,
        seats: Sequence[Reviewer],
        progress: Progress,
        *,
        warm_up: bool = True,
        fresh: bool = False,
    ) -> None:
        self._case = case
        self._seats = seats
        self._progress = progress
        scope, policy = case.scope, case.scope.policy
        self.session = Session(
            policy.limits,
            policy.prices,
            state_dir=scope.local.state_dir,
            mask=scope.masker.mask,
            fresh=fresh or scope.fresh,
        )
        scope.masker.warm_up()
        if warm_up:
            self.session.warm_up(seat.choice for seat in seats if seat.choice)
        self._is_whole = len(seats) == len(case.seats)
        self._rereading = rereading(case) if self._is_whole else None
        self._joint = joint_reviews(seats, all_of_them=bool(self._rereading and self._rereading.is_joint))
        together = {seat.role for review in self._joint for seat in review.seats}
        self._alone = [seat for seat in seats if seat.role not in together]
        self.context = ReviewContext(
            case.full_dossier(),
            self.session,
            with_models=case.examiner is not None,
            last_round=self._rereading.last_round if self._rereading else None,
        )
        self._revisions = Revisions(self.context.dossier, self.context.quotes)
        self._tree = case.scope.position.code if case.tree else None

    def estimate(self) -> Usage:
        return self.session.estimate(self.requests(), self._case.examiner)

    def requests(self) -> list[Request[Any]]:
        askers: list[Reviewer | JointReview] = [*self._joint, *self._alone]
        return [request for asker in askers for request in asker.requests(self.context)]

    def would_see_the_same(self, ballot: Ballot) -> bool:
        """As the models that made it saw: the text that they were sent, and all that they looked up."""
        if ballot.tree == self._tree:
            return True
        tools = self.context.tools
        if ballot.view is None or ballot.view.parts != self._parts:
            return False
        return all(
            tools and fingerprint(tools.call(name, json.loads(arguments))) == result
            for name, arguments, result in ballot.view.lookups
        )

    def ballot(self, earlier: Ballot | None = None) -> Ballot:
        """With `earlier`, the models' votes are taken from it, and only the checks and programs run again."""
        case, again = self._case, None if earlier else self._rereading
        resolver, kept = self._resolver(is_same_view=earlier is not None), again.findings if again else ()
        try:
            checks = in_background(partial(run_checks, self.context.dossier, case.owed.roles))
            votes = self._fan_out(earlier, [] if earlier else resolver.expected_requests(kept))
            votes = [
                _with(vote, findings=[*vote.findings, *checks.result().get(vote.role, [])]) for vote in votes
            ]
            findings = resolver.resolve(votes, kept)
            self.session.wait_for_unused()
        finally:
            self.session.cancel()
        # Reused votes were made on the earlier view, which has just been found to hold.
        lookups = {
            (name, given): result for name, given, result in ((earlier and earlier.view) or View()).lookups
        }
        if tools := self.context.tools:
            # This ballot also rests on what was looked up for the files that were not read again.
            for name, given, _ in ((again and again.ballot.view) or View()).lookups:
                tools.call(name, json.loads(given))
            lookups |= tools.calls
        notices = [*(earlier.notices if earlier else ()), *self.session.notices]
        if again:
            notices.append(f"{_NOT_READ_AGAIN} {len(again.last_round.unchanged):,}.")
        change, mask = case.dossier.change, case.scope.masker.mask_record
        return Ballot(
            topic=case.owed.content,
            votes=mask([self._finished(vote, findings, resolver.unruled) for vote in votes]),
            findings=mask(findings),
            read=sorted({*(file.path for file in change.readable), *(earlier.read if earlier else ())})
            if change
            else [],
            engine=case.engine,
            notices=mask([*notices, *resolver.reproducer.notices]),
            tree=self._tree,
            git_tree=change.tree.id if change else None,
            terms=reading_terms(case) if self._is_whole else "",
            view=View(parts=self._parts, lookups=mask([(*call, result) for call, result in lookups.items()])),
            pipeline=case.scope.pipeline,
            usage=self.session.usage + earlier.usage if earlier else self.session.usage,
        )

    def snapshot(self, ballot: Ballot) -> Snapshot:
        return self._revisions.snapshot(ballot.topic, ballot.votes)

    @cached_property
    def _parts(self) -> str:
        """Of the whole change, in however many rounds it was read."""
        parts = split(self.context.dossier) if self._rereading else self.context.parts
        return fingerprint([part.text for part in parts])

    def _resolver(self, *, is_same_view: bool) -> FindingResolver:
        case, seated = self._case, {seat.role for seat in self._seats}
        last = next((run for run in reversed(case.owed.loop.runs) if run.is_round and run.ballot), None)
        last_ballot = last and case.ballot_of(last)
        own = (b for b in case.owed.blockers if seated & set(voters_of(b.finding, case.owed.roles)))
        return FindingResolver(
            context=self.context,
            history=case.history,
            blockers={blocker.finding.id: blocker for blocker in own},
            waiving=case.owed.waiving,
            weighing=case.weighing,
            revisions=self._revisions,
            examiner=case.examiner,
            reproducer=Reproducer(self.context, partial(runner_of, case.scope)),
            progress=self._progress,
            tree=None if is_same_view or not case.owed.council.judges_change else self._tree,
            last_read=case.history.snapshot(last.content, last.at) if last else None,
            last_found=last_ballot.findings if last_ballot else (),
        )

    def _fan_out(self, earlier: Ballot | None, examinations: Sequence[Request[Any]]) -> list[Vote]:
        if earlier:
            return in_parallel([partial(self._vote_again, seat, earlier) for seat in self._seats])
        try:
            self.session.require_affordable(self.requests(), self._case.examiner)
        except Unanswered as too_dear:
            problem = _with(too_dear.problem, remedy=f"{too_dear.problem.remedy} {self._largest()}".strip())
            return [
                Vote(role=seat.role, engine=seat.choice.engine, problem=problem)
                if seat.choice
                else self._vote_of(seat)
                for seat in self._seats
            ]
        joint = [in_background(partial(self._joint_votes, review)) for review in self._joint]
        self._examine_ahead(examinations)
        votes = in_parallel([partial(self._vote_of, seat) for seat in self._alone])
        by_role = {vote.role: vote for vote in (*votes, *(vote for one in joint for vote in one.result()))}
        return [by_role[seat.role] for seat in self._seats]

    def _examine_ahead(self, examinations: Sequence[Request[Any]]) -> None:
        """A seat's finding may make these useless, so they take no slot or money that the run needs."""
        requests = [*self.requests(), *examinations]
        if examinations and len(requests) <= self._case.scope.policy.limits.concurrency:
            with suppress(Unanswered):
                self.session.require_affordable(requests, self._case.examiner)
                for request in examinations:
                    self.session.ask_ahead(request)

    def _largest(self) -> str:
        change = self._case.dossier.change
        files = sorted(change.readable if change else (), key=lambda file: -len(file.patch))[:_LARGEST_NAMED]
        return f"The largest files are {', '.join(file.path for file in files)}." if files else ""

    def _vote_again(self, seat: Reviewer, earlier: Ballot) -> Vote:
        vote = next((vote for vote in earlier.votes if vote.role == seat.role and seat.choice), None)
        if vote is None:
            return self._vote_of(seat)
        roles = self._case.owed.roles
        own = [
            found for found in earlier.findings if not found.check and seat.role in voters_of(found, roles)
        ]
        return _with(vote, findings=own, unexamined=None)

    def _vote_of(self, seat: Reviewer) -> Vote:
        self._progress(seat.role, "reviewing")
        return self._cast(seat.review(self.context))

    def _joint_votes(self, review: JointReview) -> list[Vote]:
        for seat in review.seats:
            self._progress(seat.role, "reviewing")
        return list(map(self._cast, review.votes(self.context)))

    def _cast(self, vote: Vote) -> Vote:
        self._progress(vote.role, "done" if vote.answered else "failed")
        return _with(vote, findings=[_with(found, id="") for found in vote.findings])

    def _finished(self, vote: Vote, findings: Sequence[Finding], unruled: dict[str, Problem]) -> Vote:
        def why(consequence: str, is_meant: bool) -> Problem | None:
            own = (
                f for f in findings if f.id in unruled and vote.role in voters_of(f, self._case.owed.roles)
            )
            finding = next((f for f in own if (f.demoted == NO_QUOTE) == is_meant), None)
            if finding is None:
                return None
            problem = unruled[finding.id]
            return _with(problem, cause=f"{finding.id} {consequence} was not cross-examined. {problem.cause}")

        problem = vote.problem or why("has no real quote, and", True)
        return _with(vote, findings=[], problem=problem, unexamined=why("stands because it", False))


def _with(record: RecordT, **fields: object) -> RecordT:
    return record.model_copy(update=fields)
