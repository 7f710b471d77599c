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
    from harnessctl.reviewers.hearing import Hearing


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

    def task(self, hearing: "Hearing") -> str:
        task = f"Your seat: {self.role}\n\n{hearing.dossier.masker.mask(self.standard)}"
        if self.others:
            task += f"\n\n{division_of_work(self.others, hearing.dossier.council)}"
        return task + criteria_task(hearing.dossier) if self.reports_criteria else task

    def requests(self, hearing: "Hearing") -> list[Request[Reply]]:
        task = self.task(hearing)
        return [hearing.request(self.role, self.choice, part, task) for part in hearing.parts]

    def review(self, hearing: "Hearing") -> Vote:
        requests = self.requests(hearing)
        return self.vote(hearing, requests, hearing.ask_all(requests))

    def vote(
        self,
        hearing: "Hearing",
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
            notices=hearing.session.notices_of(self.role),
            usage=hearing.session.usage_of(self.role),
        )
        vote = with_criteria(vote, hearing, replies) if self.reports_criteria else vote
        if vote.answered and unsettled(vote.criteria):
            # Or every later run would replay the same omission.
            for request in requests:
                hearing.session.forget(request)
        return vote
