"""What every phase works with: the model, the prompts, and the person at the checkpoints."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, Protocol, TypeVar

from harnessctl.dossier.fencing import FENCE_RULE
from harnessctl.engines.interface import ReplyT, Request, Unanswered
from harnessctl.personas.access import ModelAccess
from harnessctl.personas.distilling.sources import SourceText
from harnessctl.personas.distilling.subject import Subject
from harnessctl.records.errors import IncompleteError
from harnessctl.workspace.root import Workspace

T = TypeVar("T")


class Console(Protocol):
    def tell(self, text: str) -> None: ...

    def agrees(self, summary: str, question: str) -> bool: ...

    def ask_for_more(
        self, context: "DistillContext", subject: Subject, weak: Sequence[str]
    ) -> tuple[list[SourceText], bool]:
        """More material for these dimensions, and whether to search the web for them."""


class DistillContext(ModelAccess):
    """No request holds a date or a path of this machine, so a second run replays the first."""

    def __init__(self, console: Console, workspace: Workspace, **model: Any) -> None:
        super().__init__(workspace, **model)
        self.console = console

    def request(self, subject: Subject, shared: str, task: str, reply: type[ReplyT]) -> Request[ReplyT]:
        return Request(reply.__name__.lower(), self.choice, self.system(subject), shared, task, reply)

    def system(self, subject: Subject) -> str:
        about = [f"The subject: {subject.name}", prompt(f"subject-{subject.kind}")]
        about += [f"The user's focus: {subject.focus}"] if subject.focus else []
        language = f"Write in {subject.language}, but leave quotations in the language of their source."
        return "\n\n".join([prompt("system"), FENCE_RULE, *about, language])

    def forget(self, requests: Sequence[Request[Any]]) -> None:
        """Their replies came to nothing, so a second run must ask again."""
        for request in requests:
            self.session.forget(request)

    def agrees(self, summary: str, question: str) -> bool:
        agreed = self.console.agrees(summary, question)
        self.session.restart_clock()
        return agreed

    def checkpoint(self, summary: str, question: str) -> None:
        if not self.agrees(summary, question):
            remedy = "Add material with --source, or run it again: finished replies are not paid for twice."
            raise IncompleteError("Stopped at a checkpoint, and nothing was saved", remedy)


@cache
def prompt(name: str) -> str:
    return (Path(__file__).with_name("prompts") / f"{name}.md").read_text(encoding="utf-8").strip()


def answered(outcome: T | Unanswered) -> T:
    if isinstance(outcome, Unanswered):
        raise outcome
    return outcome
