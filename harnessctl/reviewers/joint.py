"""One request that answers for several seats. Each still has its own vote."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from harnessctl.engines.interface import Request
from harnessctl.records.models import ModelChoice
from harnessctl.records.votes import Vote
from harnessctl.reviewers.briefed import BriefedReviewer
from harnessctl.reviewers.interface import Reviewer
from harnessctl.reviewers.prompting import Reply, prompt

if TYPE_CHECKING:
    from harnessctl.reviewers.context import ReviewContext

_LABEL = re.compile(r"\s*\[([^\]\n]{1,80})\][:.]?\s*")


@dataclass(frozen=True)
class JointReview:
    seats: Sequence[BriefedReviewer]

    def requests(self, context: "ReviewContext") -> list[Request[Reply]]:
        first = self.seats[0]
        task = "\n\n".join([*(seat.task(context) for seat in self.seats), prompt("joint")])
        return [context.request(first.role, first.choice, part, task) for part in context.parts]

    def votes(self, context: "ReviewContext") -> list[Vote]:
        """A finding that names no seat counts as the first one's."""
        requests = self.requests(context)
        results = context.ask_all(requests)
        votes = [
            seat.vote(context, requests, results, with_findings=seat is self.seats[0]) for seat in self.seats
        ]
        by_role, first = {vote.role: vote for vote in votes}, votes[0]
        reported, first.findings = first.findings, []
        for finding in reported:
            label = _LABEL.match(finding.explanation)
            vote = by_role.get(label[1].strip().lower()) if label else None
            if label and vote:
                finding = finding.model_copy(update={"explanation": finding.explanation[label.end() :]})
            (vote or first).findings.append(finding)
        return votes


def joint_reviews(seats: Sequence[Reviewer], *, all_of_them: bool = False) -> list[JointReview]:
    """Seats can share a request if each is a brief and they have one model."""
    by_model: dict[ModelChoice, list[BriefedReviewer]] = defaultdict(list)
    for seat in seats:
        if isinstance(seat, BriefedReviewer) and (all_of_them or seat.is_joint):
            by_model[seat.choice].append(replace(seat, others=()))
    return [JointReview(group) for group in by_model.values() if len(group) > 1]
