"""What the reviewers and examiners of one run share, so that their requests share a cached prefix."""

from functools import partial

from harnessctl.dossier.anchoring import Quotes
from harnessctl.dossier.fencing import fence
from harnessctl.dossier.model import Answered, Dossier
from harnessctl.dossier.parts import LastRound, Part, split
from harnessctl.dossier.tools import RepositoryTools
from harnessctl.engines.interface import Answer, Request, Unanswered
from harnessctl.engines.parallel import attempts
from harnessctl.engines.session import Session
from harnessctl.records.models import ModelChoice
from harnessctl.records.text import one_line
from harnessctl.reviewers.prompting import Reply, prompt, system_prompt


class ReviewContext:
    def __init__(
        self,
        dossier: Dossier,
        session: Session,
        *,
        with_models: bool = True,
        last_round: LastRound | None = None,
    ) -> None:
        self.dossier = dossier
        self.session = session
        self.quotes = Quotes(dossier)
        self.parts = split(dossier, last_round) if with_models else []
        self.tools = RepositoryTools(dossier) if dossier.tree else None
        # Set by a seat that runs a program, which may read any file.
        self.ran_programs = False
        self._system = system_prompt(dossier.council, dossier.policy.language)

    def request(self, label: str, choice: ModelChoice, part: Part | None, task: str) -> Request[Reply]:
        shared = part.text if part else "The change now holds nothing that a reviewer needs to read."
        if claim := self.dossier.claim:
            shared = f"What the author says that the change is for:\n\n{fence('claim', claim)}\n\n{shared}"
        # Outside the part, so that a new waiver does not make the last answers look out of date.
        if answered := [each for each in self.dossier.answered if part and each.finding.path in part.paths]:
            shared = "\n\n".join([shared, prompt("answered"), *map(_shown, answered)])
        if dropped := self.dossier.dropped_tests:
            rows = (one_line(f"{failure.quote}: {failure.explanation}", 600) for failure in dropped)
            shared = "\n\n".join([shared, prompt("dropped-tests"), fence("dropped-tests", "\n".join(rows))])
        return Request(label, choice, self._system, shared, task, Reply, self.tools)

    def ask_all(self, requests: list[Request[Reply]]) -> list[Answer[Reply] | Unanswered]:
        return attempts([partial(self.session.ask, request) for request in requests])


def _shown(answered: Answered) -> str:
    finding = answered.finding
    text = f"Finding: {finding.title}\nQuote:\n{finding.quote}\n\n{answered.reason}"
    return fence("answered", text, path=finding.path)
