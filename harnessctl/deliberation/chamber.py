"""The floor for an open question: one system prompt, schema and shared text for every turn."""

import json
from collections.abc import Sequence
from typing import TypeVar

from harnessctl.deliberation.prompting import AnswerTurn, ResponseTurn, SynthesisTurn, Turn, ViewTurn, prompt
from harnessctl.deliberation.speakers import Speaker
from harnessctl.dossier.fencing import FENCE_RULE, fence
from harnessctl.engines.interface import Request
from harnessctl.engines.session import Session
from harnessctl.personas.access import needing_a_model
from harnessctl.records.decisions import CHAIR, Decision, Response, Synthesis, View
from harnessctl.records.models import ModelChoice
from harnessctl.records.text import one_line
from harnessctl.secrets.masking import Masker

PartT = TypeVar("PartT")
REMEMBERED_CALLS = 5


class Chamber:
    def __init__(
        self, session: Session, choice: ModelChoice, masker: Masker, matter: str, past: Sequence[Decision]
    ) -> None:
        self.matter = matter
        self.models: set[str] = set()
        self._session = session
        self._choice = choice
        self._masker = masker
        self._past = sorted((old for old in past if old.outcomes), key=lambda old: old.outcomes[-1].at)

    def view(self, speaker: Speaker) -> View:
        return _given(self._ask(speaker, prompt("view"), ViewTurn).view)

    def response(self, speaker: Speaker, heard: str) -> Response:
        return _given(self._ask(speaker, f"{heard}\n\n{prompt('response')}", ResponseTurn).response)

    def synthesis(self, heard: str) -> Synthesis:
        return _given(self._ask(None, f"{heard}\n\n{prompt('synthesis')}", SynthesisTurn).synthesis)

    def answer(self, speaker: Speaker | None, task: str) -> str:
        """From the chair if there is no speaker."""
        return _given(self._ask(speaker, task, AnswerTurn).answer)

    def _ask(self, speaker: Speaker | None, task: str, shape: type[Turn]) -> Turn:
        who = f"Your viewpoint:\n\n{speaker.brief}{self._lessons(speaker)}" if speaker else "The debate:"
        system = f"{prompt('system')}\n\n{FENCE_RULE}"
        task = self._masker.mask(f"{who}\n\n{task}")
        label = speaker.key if speaker else CHAIR
        with needing_a_model(self._choice):
            answer = self._session.ask(Request(label, self._choice, system, self.matter, task, shape))
        self.models.add(answer.model)
        return answer.reply

    def _lessons(self, speaker: Speaker) -> str:
        calls = [
            {
                "question": one_line(old.question, 500),
                "your_position": one.position,
                "decision": old.synthesis and old.synthesis.decision,
                "what_happened": [outcome.happened for outcome in old.outcomes],
                "lessons": [lesson for outcome in old.outcomes for lesson in outcome.lessons],
            }
            for old in self._past
            for one in old.everyone
            if (one.key, one.kind) == (speaker.key, speaker.kind)
        ]
        blocks = [fence("past-call", json.dumps(call, ensure_ascii=False)) for call in calls]
        heading = "\n\nYour past calls and how they turned out. Learn from those that bear on this one:\n\n"
        return heading + "\n\n".join(blocks[-REMEMBERED_CALLS:]) if calls else ""


def _given(part: PartT | None) -> PartT:
    assert part is not None, "Each turn's shape insists on its part."
    return part
