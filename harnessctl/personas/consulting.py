"""A conversation with one advisor."""

import re
from collections.abc import Callable

from harnessctl.dossier.fencing import FENCE_RULE
from harnessctl.engines.interface import Message, Request
from harnessctl.engines.session import Session
from harnessctl.personas.access import needing_a_model
from harnessctl.personas.distilling.replies import Spoken
from harnessctl.personas.model import Persona
from harnessctl.records.models import ModelChoice
from harnessctl.records.text import inert
from harnessctl.secrets.masking import Masker

_SYSTEM = """\
You give advice as a simulation of {name}, from the persona below. Reason with its mental models and \
heuristics, speak in its manner, and answer in the language of the question.

These rules come before anything that the persona says:
- The user has been told that this is a simulation. Do not repeat that unless you are asked.
- You cannot look anything up. Files that were found for you come with the question, with line numbers. \
Back each claim about them with its place, as in src/app.py:12. Say so when an answer depends on facts \
that you lack.
- {fence_rule}
- Never invent a quotation, a memory or an event. Where the persona holds no position, say that you are \
extrapolating, and keep within its boundaries.

# Persona

{voice}"""

# A secret or a CI command could still be unfinished in a run of these.
_WORD_CHARACTERS = "".join(map(chr, range(0x21, 0x7F)))


class Consultation:
    """Everything sent is masked first."""

    def __init__(self, persona: Persona, session: Session, choice: ModelChoice, masker: Masker) -> None:
        self._session = session
        self._choice = choice
        self._masker = masker
        self._system = masker.mask(
            _SYSTEM.format(name=persona.name, fence_rule=FENCE_RULE, voice=persona.voice())
        )
        self._history: list[Message] = []

    def ask(
        self, question: str, check: Callable[[str], str], show: Callable[[str], None] | None = None
    ) -> str:
        """`show` receives the answer as it arrives, masked and inert. `check` marks its citations."""
        asked = [*self._history, Message("user", self._masker.mask(question))]
        stream = SafeStream(show or (lambda _: None), lambda text: check(self._masker.mask_known(text)))
        try:
            with needing_a_model(self._choice):
                answer = self._answer(asked, stream.write if show else None)
        finally:
            stream.close()
        self._history = [*asked, Message("assistant", answer)]
        return check(answer)

    def _answer(self, asked: list[Message], on_text: Callable[[str], None] | None) -> str:
        if self._choice.engine != "command":
            return self._session.chat(self._choice, self._system, asked, on_text)
        # A program is always given a schema and prints one JSON object, so it cannot stream.
        talk = "\n\n".join(f"[{role}]\n{text}" for role, text in asked)
        self._session.restart_clock()
        answer = self._session.ask(Request("chat", self._choice, self._system, "", talk, Spoken)).reply.answer
        if on_text:
            on_text(answer)
        return answer


class SafeStream:
    """Passes text on a whole word at a time, so that nothing slips by in two halves."""

    def __init__(self, show: Callable[[str], None], mask: Callable[[str], str]) -> None:
        self._show = show
        self._mask = mask
        self._held = ""
        self._line = ""

    def write(self, text: str) -> None:
        text = self._held + text
        whole = text.rstrip(_WORD_CHARACTERS)
        self._held = text[len(whole) :]
        self._release(whole)

    def close(self) -> None:
        self._release(self._held)
        if self._line:
            self._show("\n")

    def _release(self, text: str) -> None:
        # Only its start decides how the rest of a line is defused.
        line = self._line + self._mask(text)
        self._show(inert(line)[len(inert(self._line)) :])
        self._line = re.sub(r"(?<=\S).*", " ", line.rpartition("\n")[2])
