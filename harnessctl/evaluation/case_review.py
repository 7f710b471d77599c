"""One review of one case, by the council or by one general reviewer. It never learns the label."""

from dataclasses import replace
from pathlib import Path

from harnessctl.councils.asking import CouncilRun
from harnessctl.councils.case import Case
from harnessctl.councils.decide import decide
from harnessctl.engines.interface import Request, no_progress
from harnessctl.evaluation.results import Arm, Review
from harnessctl.findings.examination import anchored
from harnessctl.findings.merging import identified
from harnessctl.ledger.entries import Ballot
from harnessctl.records.errors import ExitCode
from harnessctl.records.usage import Usage
from harnessctl.reviewers.briefed import BriefedReviewer
from harnessctl.reviewers.context import ReviewContext
from harnessctl.reviewers.prompting import Reply

GENERAL_REVIEWER = "general-reviewer"
_ALONE = "This time no other reviewer sits with you."


class _GeneralReviewer(BriefedReviewer):
    def requests(self, context: ReviewContext) -> list[Request[Reply]]:
        """With a prefix of its own, or the council would have paid for its reading of the dossier."""
        return [replace(one, system=f"{one.system}\n\n{_ALONE}") for one in super().requests(context)]


class CaseReview:
    def __init__(self, case: Case, arm: Arm) -> None:
        self._arm = arm
        self.case = case
        if arm == "single":
            brief = Path(__file__).with_name(f"{GENERAL_REVIEWER}.md").read_text(encoding="utf-8").strip()
            with_criteria = case.owed.council.type != "light_council"
            seat = _GeneralReviewer(GENERAL_REVIEWER, case.scope.choice(), brief, with_criteria)
            self.case = replace(case, seats=(seat,), owed=replace(case.owed, roles=[seat.role]))
        self._run = CouncilRun(self.case, self.case.seats, no_progress, warm_up=False)
        self._session = self._run.session

    def estimate(self) -> Usage:
        return self._session.estimate(self._run.requests()) if self._arm == "single" else self._run.estimate()

    def review(self) -> Review:
        ballot = self._run.ballot() if self._arm == "council" else self._alone()
        verdict = decide(self.case.owed, ballot)
        problems = verdict.all_problems
        # A block that missed a seat or its examination is not the block that a whole run would give.
        is_judged = not problems and verdict.exit_code() is not ExitCode.INCOMPLETE
        return Review(
            outcome=("passed" if verdict.passed else "blocked") if is_judged else "incomplete",
            seats=list(self.case.owed.roles),
            models=sorted({vote.model for vote in ballot.votes if vote.model}),
            blocking_findings=verdict.blocking_findings,
            advisory_findings=verdict.advisory_findings,
            problems=problems,
            usage=self._session.usage_with_replays,
            spent=self._session.usage,
        )

    def _alone(self) -> Ballot:
        """The reviewer's findings as it reports them: no checks and no cross-examination."""
        context = self._run.context
        vote = self.case.seats[0].review(context)
        findings = identified(
            (anchored(found, context.quotes, found.path, found.quote) or found).model_copy(
                update={"roles": [vote.role]}
            )
            for found in vote.findings
        )
        read = [file.path for file in self.case.owed.files]
        ballot = Ballot(
            topic="",
            votes=[vote.model_copy(update={"findings": []})],
            findings=findings,
            read=read,
            engine=self.case.engine,
        )
        return self.case.scope.masker.mask_record(ballot)
