"""Sets a deliberation up, runs it and hands back what is to go on record."""

from collections.abc import Sequence
from pathlib import Path

from harnessctl.deliberation import panel
from harnessctl.deliberation.archive import Archive
from harnessctl.deliberation.chamber import Chamber
from harnessctl.deliberation.follow_ups import Reopening
from harnessctl.deliberation.matter import matter_of, read_context, reread_context
from harnessctl.deliberation.rounds import Debate, require_quorum
from harnessctl.deliberation.speakers import distinct
from harnessctl.engines.interface import Progress
from harnessctl.engines.session import Session
from harnessctl.records.decisions import Decision, FollowUp
from harnessctl.records.errors import HarnessError, IncompleteError
from harnessctl.records.models import ModelChoice
from harnessctl.secrets.masking import Masker
from harnessctl.workspace.policy import Policy
from harnessctl.workspace.root import Workspace


class Clerk:
    """Serves one command."""

    def __init__(
        self, workspace: Workspace, policy: Policy, choice: ModelChoice, progress: Progress, *, fresh: bool
    ) -> None:
        if choice.engine == "rules":
            raise IncompleteError(
                "The rules engine calls no model, so it cannot deliberate", "Choose another --engine."
            )
        self._workspace = workspace
        self._choice = choice
        self._progress = progress
        self._past = Archive(workspace, policy).all()
        self._masker = Masker(workspace.state_dir)
        self._session = Session(
            policy.limits, policy.prices, state_dir=workspace.state_dir, mask=self._masker.mask, fresh=fresh
        )
        self._masker.warm_up()
        self._session.warm_up([choice])

    def deliberate(
        self,
        decision: Decision,
        files: Sequence[Path],
        members: Sequence[str],
        advisors: Sequence[str],
        quick: str | None,
    ) -> None:
        """Fills in the decision. Raises `IncompleteError` if nobody spoke at all."""
        if not decision.question:
            raise HarnessError("The question is empty", "Say what has to be decided.")
        workspace, session = self._workspace, self._session
        speakers = panel.chosen_members(workspace, members, quick, with_advisors=bool(advisors))
        context = [read_context(workspace, path) for path in files]
        decision.context_files = [name for name, _ in context]
        chamber = self._chamber(matter_of(decision, context, self._masker))
        try:
            if [name.lower() for name in advisors] == [panel.AUTO]:
                self._progress("Choosing advisors", "reading")
                mask = self._masker.mask
                speakers += panel.picked_advisors(workspace, chamber.matter, session, self._choice, mask)
                self._progress("Choosing advisors", "done")
            elif advisors:
                speakers += panel.named_advisors(workspace, advisors)
            require_quorum(speakers := distinct(speakers))
            Debate(decision, speakers, chamber, self._progress).hold()
        finally:
            session.cancel()
        if not any(one.view for one in decision.participants):
            problem = decision.missing[0].problem
            raise IncompleteError(
                f"Nobody answered, so nothing was recorded: {problem.cause}", problem.remedy
            )
        decision.models, decision.usage = sorted(chamber.models), session.usage

    def follow_up(self, decision: Decision, entry: FollowUp, name: str) -> None:
        """Fills in the entry. `name` is whom to ask or add."""
        if entry.kind in ("ask", "dig") and not entry.prompt:
            raise HarnessError("The follow-up is empty", "Give the question or the dispute.")
        chamber = self._chamber(matter_of(decision, reread_context(self._workspace, decision), self._masker))
        entry.prompt = self._masker.mask(entry.prompt)
        try:
            Reopening(self._workspace, decision, chamber, self._progress).hold(entry, name)
        finally:
            self._session.cancel()
        entry.usage = self._session.usage

    def _chamber(self, matter: str) -> Chamber:
        return Chamber(self._session, self._choice, self._masker, matter, self._past)
