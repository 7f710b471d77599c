"""The three rounds. Members, advisors and gate seats all go through here."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Protocol

from harnessctl.deliberation.anonymity import MOST_SPEAKERS, Anonymiser, label, shuffled
from harnessctl.deliberation.dissent import all_alike, record_dissent
from harnessctl.deliberation.prompting import prompt
from harnessctl.deliberation.speakers import Speaker
from harnessctl.engines.interface import Progress, Unanswered
from harnessctl.engines.parallel import in_parallel
from harnessctl.records.decisions import CHAIR, Absence, Decision, Participant, Response, Synthesis, View
from harnessctl.records.errors import HarnessError


class Turns(Protocol):
    """Where turns are put to a model. Each raises `Unanswered` if there is no valid reply."""

    @property
    def question_text(self) -> str:
        """The text that everyone is given."""

    def view(self, speaker: Speaker) -> View: ...

    def response(self, speaker: Speaker, transcript: str) -> Response: ...

    def synthesis(self, transcript: str) -> Synthesis: ...


def require_quorum(speakers: Sequence[Speaker]) -> None:
    if not 2 <= len(speakers) <= MOST_SPEAKERS:
        cause = f"A deliberation takes 2 to {MOST_SPEAKERS} different speakers, and this has {len(speakers)}"
        raise HarnessError(cause, "Change who sits.")


def transcript_for(
    one: Participant, everyone: Sequence[Participant], anonymiser: Anonymiser, *, responses: bool
) -> str:
    own = anonymiser.transcript([one], "", responses=responses)
    others = anonymiser.transcript(
        [other for other in everyone if other is not one], one.key, responses=responses
    )
    return f"You are [{one.peer}], and said:\n\n{own}\n\nThe others said:\n\n{others}"


class Debate:
    """Fills in a decision. It stops at the round that someone misses.

    Going on without them would change every later request, so a second run would pay for those again.
    """

    def __init__(
        self, decision: Decision, speakers: Sequence[Speaker], turns: Turns, progress: Progress
    ) -> None:
        self._decision = decision
        self._speakers = {speaker.key: speaker for speaker in speakers}
        self._turns = turns
        self._progress = progress
        self._anonymiser = Anonymiser(speakers, turns.question_text)
        self._everyone = decision.participants = [speaker.participant() for speaker in speakers]

    def hold(self) -> None:
        for name in (*(one.caption for one in self._everyone), CHAIR):
            self._progress(name, "waiting")
        if self._views() and self._responses():
            self._together(3, [(CHAIR, self._synthesis)])
        record_dissent(self._decision)

    def _views(self) -> bool:
        if not self._together(1, [(one.caption, partial(self._view, one)) for one in self._everyone]):
            return False
        for number, one in enumerate(shuffled(self._everyone, self._decision.question)):
            one.peer = label(number)
        return True

    def _responses(self) -> bool:
        # Only the speakers can say whether two wordings are one position, so haste alone skips nobody.
        if self._decision.urgency == "high" and all_alike(self._everyone):
            return True
        in_sequence = self._decision.urgency == "low"
        order = sorted(self._everyone, key=lambda one: one.peer)
        turns = [(one.caption, partial(self._response, one, in_sequence)) for one in order]
        return all(self._together(2, [turn]) for turn in turns) if in_sequence else self._together(2, turns)

    def _view(self, one: Participant) -> None:
        one.view = self._turns.view(self._speakers[one.key])

    def _response(self, one: Participant, in_sequence: bool) -> None:
        transcript = transcript_for(one, self._everyone, self._anonymiser, responses=in_sequence)
        if self._decision.urgency == "high":
            transcript += f"\n\n{prompt('in-haste')}"
        one.response = self._turns.response(self._speakers[one.key], transcript)

    def _synthesis(self) -> None:
        self._decision.synthesis = self._turns.synthesis(self._anonymiser.transcript(self._everyone, CHAIR))

    def _together(self, number: int, turns: Sequence[tuple[str, Callable[[], None]]]) -> bool:
        """Whether everyone answered."""

        def take(name: str, turn: Callable[[], None]) -> Absence | None:
            self._progress(name, f"round {number}")
            try:
                turn()
            except Unanswered as failure:
                self._progress(name, "failed")
                return Absence(name=name, round=number, problem=failure.problem)
            self._progress(name, "done")
            return None

        self._decision.missing += filter(None, in_parallel([partial(take, *turn) for turn in turns]))
        return not self._decision.missing
