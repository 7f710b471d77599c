"""One review of one case, by the council or by one general reviewer. It never learns the label."""

from dataclasses import replace
from pathlib import Path

from harnessctl.councils.case import open_case
from harnessctl.councils.conclusion import verdict_of
from harnessctl.councils.examination import anchored
from harnessctl.councils.memory import Memory
from harnessctl.councils.merging import identified
from harnessctl.councils.rollup import decided
from harnessctl.councils.sitting import Sitting
from harnessctl.councils.venue import Venue
from harnessctl.evaluation.metering import MeteredSession
from harnessctl.evaluation.results import Arm, Review
from harnessctl.records.errors import ExitCode
from harnessctl.records.history import History
from harnessctl.records.usage import Usage
from harnessctl.records.verdicts import Verdict
from harnessctl.records.votes import Problem, Vote
from harnessctl.reviewers.briefed import BriefedReviewer

GENERAL_REVIEWER = "general-reviewer"


class Trial:
    def __init__(self, venue: Venue, arm: Arm) -> None:
        self._arm = arm
        self.case = open_case(venue)
        if arm == "single":
            brief = Path(__file__).with_name(f"{GENERAL_REVIEWER}.md").read_text(encoding="utf-8").strip()
            choice = venue.policy.choice(engine=venue.options.engine, model=venue.options.model)
            self.case = replace(self.case, seats=(BriefedReviewer(GENERAL_REVIEWER, choice, brief),))
        self._session = MeteredSession(self.case)
        self._sitting = Sitting(self.case, self.case.seats, lambda name, state: None, warm_up=False)
        self._sitting.session = self._sitting.hearing.session = self._session

    def estimate(self) -> Usage:
        if self._arm == "single":
            return self._session.estimate(self.case.seats[0].requests(self._sitting.hearing))
        return self._sitting.estimate()

    def review(self) -> Review:
        case = self.case
        votes = self._sitting.hear(Memory(case, History()))[0] if self._arm == "council" else [self._alone()]
        verdict = verdict_of(case, votes, case.engine)
        problems = _problems(verdict)
        # A block that missed a seat or its examination is not the block that a whole run would give.
        is_judged = not problems and verdict.exit_code() is not ExitCode.INCOMPLETE
        return Review(
            outcome=("passed" if verdict.passed else "blocked") if is_judged else "incomplete",
            models=sorted({vote.model for vote in votes if vote.model}),
            blocking_findings=verdict.blocking_findings,
            advisory_findings=verdict.advisory_findings,
            problems=problems,
            usage=self._session.cost,
            spent=self._session.usage,
        )

    def _alone(self) -> Vote:
        """The reviewer's findings as it reports them: no checks and no cross-examination."""
        hearing = self._sitting.hearing
        vote = self.case.seats[0].review(hearing)
        vote.findings = identified(
            (anchored(found, hearing.quotes, found.path, found.quote) or found).model_copy(
                update={"roles": [vote.role]}
            )
            for found in vote.findings
        )
        return self.case.dossier.masker.mask_record(decided(self.case.venue.council, vote))


def _problems(verdict: Verdict) -> list[Problem]:
    problems = [seat.problem for seat in verdict.reviewers if seat.problem] + verdict.problems
    problems += [
        Problem(kind="unread", cause=f"{file.path} was not read: {file.rule}")
        for file in verdict.files
        if file.status == "unread"
    ]
    return list({problem.cause: problem for problem in problems}.values())
