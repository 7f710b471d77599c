"""Puts the turns of a debate to a model, with one system prompt, schema and shared text for all."""

import json
from collections.abc import Sequence
from typing import TypeVar

from harnessctl.deliberation.material import Material
from harnessctl.deliberation.prompting import AnswerTurn, ResponseTurn, SynthesisTurn, Turn, ViewTurn, prompt
from harnessctl.deliberation.speakers import Speaker
from harnessctl.dossier.fencing import FENCE_RULE, fence
from harnessctl.engines.interface import Request
from harnessctl.personas.access import ModelAccess, filler
from harnessctl.records.decisions import CHAIR, Decision, Response, Synthesis, Urgency, View
from harnessctl.records.text import one_line
from harnessctl.secrets.masking import mask_strings

PartT = TypeVar("PartT")
REMEMBERED_CALLS = 5
_TOKENS_A_TURN = 600


class DebateClient:
    def __init__(
        self, access: ModelAccess, question: str, material: Material, past: Sequence[Decision]
    ) -> None:
        self.question_text = material.after(question, access.masker)
        self._access = access
        self._material = material
        self._past = sorted((old for old in past if old.outcomes), key=lambda old: old.outcomes[-1].at)

    def view(self, speaker: Speaker) -> View:
        return _given(self._ask(speaker, prompt("view"), ViewTurn).view)

    def response(self, speaker: Speaker, transcript: str) -> Response:
        return _given(self._ask(speaker, f"{transcript}\n\n{prompt('response')}", ResponseTurn).response)

    def synthesis(self, transcript: str, task: str = "") -> Synthesis:
        asked = f"{transcript}\n\n{prompt('synthesis')}\n\n{task}".strip()
        synthesis = _given(self._ask(None, asked, SynthesisTurn).synthesis)
        known = self._material.decision_paths
        synthesis.earlier_decisions = [one for one in synthesis.earlier_decisions if one.path in known]
        return synthesis

    def answer(self, speaker: Speaker | None, task: str) -> str:
        """From the chair if there is no speaker."""
        return _given(self._ask(speaker, task, AnswerTurn).answer)

    def expected_requests(self, speakers: Sequence[Speaker], urgency: Urgency) -> list[Request[Turn]]:
        """All three rounds, with filler for what the earlier ones will say."""

        def transcript(turns: int) -> str:
            return filler(turns * _TOKENS_A_TURN)

        count = len(speakers)
        tasks: list[tuple[Speaker | None, str]] = [(one, prompt("view")) for one in speakers]
        tasks += [
            (one, transcript(count + before * (urgency == "low")) + prompt("response"))
            for before, one in enumerate(speakers)
        ]
        tasks.append((None, transcript(2 * count) + prompt("synthesis")))
        return [self._request(speaker, task, Turn) for speaker, task in tasks]

    def _request(self, speaker: Speaker | None, task: str, shape: type[Turn]) -> Request[Turn]:
        who = f"Your viewpoint:\n\n{speaker.brief}{self._lessons(speaker)}" if speaker else "The debate:"
        system, task = f"{prompt('system')}\n\n{FENCE_RULE}", self._access.masker.mask(f"{who}\n\n{task}")
        return Request(
            speaker.key if speaker else CHAIR, self._access.choice, system, self.question_text, task, shape
        )

    def _ask(self, speaker: Speaker | None, task: str, shape: type[Turn]) -> Turn:
        """Every reply passes here, so no citation goes on unchecked."""
        turn = self._access.ask(self._request(speaker, task, shape))
        if synthesis := turn.synthesis:
            synthesis.citations = list(filter(None, map(self._material.locate, synthesis.citations)))
        return shape.model_validate(mask_strings(turn.model_dump(), self._material.mark_unchecked))

    def _lessons(self, speaker: Speaker) -> str:
        calls = [
            {
                "question": one_line(old.question, 500),
                "your_position": one.position,
                "decision": old.decided,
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
