"""A model with a brief: a built-in role, a team's own brief, an advisor or a deliberation member."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from harnessctl.engines.interface import Answer, Request, Unanswered
from harnessctl.records.findings import unsettled
from harnessctl.records.models import ModelChoice
from harnessctl.records.votes import Vote
from harnessctl.reviewers.criteria import criteria_task, judge_criteria
from harnessctl.reviewers.prompting import Reply, findings_in

if TYPE_CHECKING:
    from harnessctl.reviewers.hearing import Hearing


@dataclass(frozen=True)
class BriefedReviewer:
    role: str
    choice: ModelChoice
    standard: str
    reports_criteria: bool = False

    def requests(self, hearing: "Hearing") -> list[Request[Reply]]:
        task = f"Your seat: {self.role}\n\n{hearing.dossier.masker.mask(self.standard)}"
        if self.reports_criteria:
            task += criteria_task(hearing.dossier)
        return [hearing.request(self.role, self.choice, part, task) for part in hearing.parts]

    def review(self, hearing: "Hearing") -> Vote:
        requests = self.requests(hearing)
        results = hearing.ask_all(requests)
        answers = [result for result in results if isinstance(result, Answer)]
        replies = [answer.reply for answer in answers]
        criteria, unmet = judge_criteria(hearing, replies) if self.reports_criteria else ([], [])
        if len(answers) == len(results) and unsettled(criteria):
            # Or every later run would replay the same omission.
            for request in requests:
                hearing.session.forget(request)
        return Vote(
            role=self.role,
            summary=" ".join(dict.fromkeys(reply.summary for reply in replies)),
            findings=findings_in(replies) + unmet,
            criteria=criteria,
            engine=self.choice.engine,
            model=", ".join(dict.fromkeys(answer.model for answer in answers)) or None,
            problem=next((result.problem for result in results if isinstance(result, Unanswered)), None),
            notices=hearing.session.notices_of(self.role),
            usage=hearing.session.usage_of(self.role),
        )
