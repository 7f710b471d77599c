"""One command's model, for advice: work that no check can do in its place."""

from collections.abc import Iterator
from contextlib import contextmanager

from harnessctl.engines.endpoints import key_variable, require_access
from harnessctl.engines.failures import Failure
from harnessctl.engines.interface import ReplyT, Request, Unanswered
from harnessctl.engines.session import Session
from harnessctl.records.errors import IncompleteError
from harnessctl.secrets.masking import Masker
from harnessctl.workspace.policy.loading import load_policy
from harnessctl.workspace.root import Workspace


class ModelAccess:
    def __init__(
        self, workspace: Workspace, engine: str | None = None, model: str | None = None, fresh: bool = False
    ) -> None:
        self.workspace, self.policy = workspace, load_policy(workspace)
        self.choice = self.policy.choice(engine=engine, model=model)
        if self.choice.engine == "rules":
            raise IncompleteError("This needs a model, and the engine is `rules`", "Choose another --engine.")
        self.masker = Masker(workspace.state_dir)
        self.session = Session(
            self.policy.limits,
            self.policy.prices,
            state_dir=workspace.state_dir,
            mask=self.masker.mask,
            fresh=fresh,
        )
        # Those that really answered.
        self.models: set[str] = set()

    def ask(self, request: Request[ReplyT]) -> ReplyT:
        with self.asking():
            answer = self.session.ask(request)
        self.models.add(answer.model)
        return answer.reply

    def require_credentials(self) -> None:
        with self.asking():
            try:
                require_access(self.choice)
            except Failure as failure:
                raise Unanswered(
                    failure.kind, f"{self.choice.model} {failure.cause}", failure.remedy
                ) from None

    @contextmanager
    def asking(self) -> Iterator[None]:
        """An engine's remedy may offer the checks in place of a key, and only a council has any."""
        try:
            yield
        except Unanswered as failure:
            if failure.problem.kind != "credentials":
                raise
            remedy = (
                f"Set {key_variable(self.choice)} to a valid key, or choose another provider with --engine."
            )
            raise Unanswered(failure.problem.kind, failure.cause, remedy) from None


def filler(tokens: int) -> str:
    """Stands in an estimate for text that a model has yet to write."""
    return "to " * tokens
