"""One sitting of a council: the checks and every seat in parallel, then the proof of what they found."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from harnessctl.councils.case import Case
from harnessctl.councils.memory import Memory
from harnessctl.councils.proof import Proof
from harnessctl.engines.interface import Progress, Request, Unanswered
from harnessctl.engines.parallel import in_background, in_parallel
from harnessctl.engines.session import Session
from harnessctl.records.usage import Usage
from harnessctl.records.votes import Vote
from harnessctl.reviewers.checks import run_checks
from harnessctl.reviewers.hearing import Hearing
from harnessctl.reviewers.interface import Reviewer


class Sitting:
    def __init__(
        self, case: Case, seats: Sequence[Reviewer], progress: Progress, *, warm_up: bool = True
    ) -> None:
        self._case = case
        self._seats = seats
        self._progress = progress
        venue, masker = case.venue, case.dossier.masker
        self.session = Session(
            venue.policy.limits,
            venue.policy.prices,
            state_dir=venue.local.state_dir,
            mask=masker.mask,
            fresh=venue.options.fresh,
        )
        masker.warm_up()
        if warm_up:
            self.session.warm_up(seat.choice for seat in seats if seat.choice)
        self.hearing = Hearing(case.full_dossier(), self.session, with_models=case.examiner is not None)

    def estimate(self) -> Usage:
        return self.session.estimate(self._requests(), self._case.examiner)

    def hear(self, memory: Memory) -> tuple[list[Vote], Proof]:
        """Finished votes: checks run, findings proven, coverage and digest recorded."""
        case = self._case
        proof = Proof(case, self.hearing, memory, self._progress)
        try:
            checks = in_background(partial(run_checks, self.hearing.dossier, case.roles))
            votes = self._fan_out()
            for vote in votes:
                vote.findings += checks.result().get(vote.role, [])
            votes = proof.finish(votes)
        finally:
            self.session.cancel()
        stamp = {"digest": case.digest, "files": case.coverage()}
        votes = [case.dossier.masker.mask_record(vote).model_copy(update=stamp) for vote in votes]
        # One copy serves `aggregate`, and a large suite's results are long.
        return [votes[0].model_copy(update=case.evidence_fields()), *votes[1:]], proof

    @property
    def looked_beyond_dossier(self) -> bool:
        """Whether the result depends on files that the digest does not cover."""
        tools = self.hearing.tools
        return (
            self._case.dossier.change is not None or bool(tools and tools.used) or self.hearing.ran_programs
        )

    def _requests(self) -> list[Request[Any]]:
        return [request for seat in self._seats for request in seat.requests(self.hearing)]

    def _fan_out(self) -> list[Vote]:
        try:
            self.session.require_affordable(self._requests(), self._case.examiner)
        except Unanswered as too_dear:
            return [
                Vote(role=seat.role, engine=seat.choice.engine, problem=too_dear.problem)
                if seat.choice
                else self._vote_of(seat)
                for seat in self._seats
            ]
        return in_parallel([partial(self._vote_of, seat) for seat in self._seats])

    def _vote_of(self, seat: Reviewer) -> Vote:
        self._progress(seat.role, "reviewing")
        vote = seat.review(self.hearing)
        self._progress(seat.role, "done" if vote.answered else "failed")
        return vote
