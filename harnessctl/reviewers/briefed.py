"""A model with a brief: a built-in role, a team's own brief, an advisor or a deliberation member."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from harnessctl.engines.interface import Answer, Request, Unanswered
from harnessctl.records.findings import unsettled
from harnessctl.records.models import ModelChoice
from harnessctl.records.votes import Vote
from harnessctl.reviewers.criteria import criteria_task, with_criteria
from harnessctl.reviewers.prompting import Reply, division_of_work, findings_in

if TYPE_CHECKING:
    from harnessctl.reviewers.context import ReviewContext


@dataclass(frozen=True)
class BriefedReviewer:
    role: str
    choice: ModelChoice
    standard: str
    reports_criteria: bool = False
    # It may share one request with other seats.
    is_joint: bool = False
    # No part of the standard, since it depends on the engines and `gate` is told of none.
    others: tuple[str, ...] = ()

    def task(self, context: "ReviewContext") -> str:
        task = f"Your seat: {self.role}\n\n{context.dossier.masker.mask(self.standard)}"
        if self.others:
            task += f"\n\n{division_of_work(self.others, context.dossier.council)}"
        return task + criteria_task(context.dossier) if self.reports_criteria else task

    def requests(self, context: "ReviewContext") -> list[Request[Reply]]:
        task = self.task(context)
        return [context.request(self.role, self.choice, part, task) for part in context.parts]

    def review(self, context: "ReviewContext") -> Vote:
        requests = self.requests(context)
        return self.vote(context, requests, context.ask_all(requests))

    def vote(
        self,
        context: "ReviewContext",
        requests: Sequence[Request[Reply]],
        results: Sequence[Answer[Reply] | Unanswered],
        *,
        with_findings: bool = True,
    ) -> Vote:
        answers = [result for result in results if isinstance(result, Answer)]
        replies = [answer.reply for answer in answers]
        vote = Vote(
            role=self.role,
            summary=" ".join(dict.fromkeys(reply.summary for reply in replies)),
            findings=findings_in(replies) if with_findings else [],
            engine=self.choice.engine,
            model=", ".join(dict.fromkeys(answer.model for answer in answers)) or None,
            problem=next((result.problem for result in results if isinstance(result, Unanswered)), None),
            notices=context.session.notices_of(self.role),
            usage=context.session.usage_of(self.role),
        )
        vote = with_criteria(vote, context, replies) if self.reports_criteria else vote
        if vote.answered and unsettled(vote.criteria):
            # Or every later run would replay the same omission.
            for request in requests:
                context.session.forget(request)
        return vote
