"""What every phase works with: the model, the prompts, and the person at the checkpoints."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Protocol, TypeVar

from harnessctl.dossier.fencing import FENCE_RULE
from harnessctl.engines.interface import ReplyT, Request, Unanswered
from harnessctl.engines.parallel import in_parallel
from harnessctl.engines.session import Session
from harnessctl.personas.access import needing_a_model
from harnessctl.personas.distilling.sources import SourceText
from harnessctl.personas.distilling.subject import Subject
from harnessctl.records.models import ModelChoice
from harnessctl.secrets.masking import Masker
from harnessctl.workspace.policy.model import Policy
from harnessctl.workspace.root import Workspace

T = TypeVar("T")


class Watcher(Protocol):
    def tell(self, text: str) -> None: ...

    def agrees(self, summary: str, question: str) -> bool: ...

    def top_up(self, weak: Sequence[str]) -> tuple[list[SourceText], bool]:
        """More material for these dimensions, and whether to search the web for them."""


@dataclass
class DistillContext:
    """No request holds a date or a path of this machine, so a second run replays the first."""

    workspace: Workspace
    policy: Policy
    choice: ModelChoice
    watcher: Watcher
    fresh: bool = False

    def __post_init__(self) -> None:
        state_dir, policy = self.workspace.state_dir, self.policy
        self.masker = Masker(state_dir)
        self.session = Session(
            policy.limits, policy.prices, state_dir=state_dir, mask=self.masker.mask_known, fresh=self.fresh
        )
        self.models: set[str] = set()

    def request(self, subject: Subject, shared: str, task: str, reply: type[ReplyT]) -> Request[ReplyT]:
        return Request(reply.__name__.lower(), self.choice, self.system(subject), shared, task, reply)

    def system(self, subject: Subject) -> str:
        about = [f"The subject: {subject.name}", prompt(f"subject-{subject.kind}")]
        about += [f"The user's focus: {subject.focus}"] if subject.focus else []
        language = f"Write in {subject.language}, but leave quotations in the language of their source."
        return self.masker.mask_known("\n\n".join([prompt("system"), FENCE_RULE, *about, language]))

    def ask(self, request: Request[ReplyT]) -> ReplyT:
        with needing_a_model(self.choice):
            answer = self.session.ask(request)
        self.models.add(answer.model)
        return answer.reply

    def agrees(self, summary: str, question: str) -> bool:
        agreed = self.watcher.agrees(summary, question)
        self.session.restart_clock()
        return agreed


@cache
def prompt(name: str) -> str:
    return (Path(__file__).with_name("prompts") / f"{name}.md").read_text(encoding="utf-8").strip()


def attempts(jobs: Sequence[Callable[[], T]]) -> list[T | Unanswered]:
    """Every job runs to its end, so that one failure wastes no reply that is being paid for."""

    def attempt(job: Callable[[], T]) -> T | Unanswered:
        try:
            return job()
        except Unanswered as failure:
            return failure

    return in_parallel([partial(attempt, job) for job in jobs])


def answered(outcome: T | Unanswered) -> T:
    if isinstance(outcome, Unanswered):
        raise outcome
    return outcome
