"""A conversation with one advisor."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from harnessctl.deliberation.context_files import read_context, require_room_for
from harnessctl.deliberation.gathering import Gatherer
from harnessctl.deliberation.material import Material
from harnessctl.dossier.fencing import FENCE_RULE, fence
from harnessctl.engines.interface import Message, Request
from harnessctl.personas.access import ModelAccess
from harnessctl.personas.distilling.replies import Spoken
from harnessctl.personas.model import Persona
from harnessctl.records.text import inert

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
    """Each question is sent with what was found for it and has not been sent before."""

    def __init__(
        self, access: ModelAccess, persona: Persona, context: Sequence[str | Path], *, look_up: bool
    ) -> None:
        # Before anyone has typed a question.
        access.require_credentials()
        self._access, self._gatherer = access, Gatherer(access)
        access.session.warm_up([access.choice])
        files = [item for item in context if isinstance(item, Path)]
        self.material = Material(read_context(access.workspace, files, access.masker))
        self._texts = [fence("context", item) for item in context if isinstance(item, str)]
        self._system = access.masker.mask(
            _SYSTEM.format(name=persona.name, fence_rule=FENCE_RULE, voice=persona.voice())
        )
        self._looks_up = look_up
        self._history: list[Message] = []
        self._sent = 0

    def ask(self, question: str, show: Callable[[str], None] | None = None) -> str:
        """`show` receives the answer as it arrives, masked and inert."""
        asked = [*self._history, Message("user", self._with_material(question))]
        masker, check = self._access.masker, self.material.mark_unchecked
        stream = SafeStream(show or (lambda _: None), lambda text: check(masker.mask_known(text)))
        try:
            with self._access.asking():
                answer = self._answer(asked, stream.write if show else None)
        finally:
            stream.close()
        self._history = [*asked, Message("assistant", answer)]
        return check(answer)

    def _with_material(self, question: str) -> str:
        masker, material = self._access.masker, self.material
        question = masker.mask("\n\n".join([question, *self._texts]))
        require_room_for(question, material)
        self._gatherer.add_named(material, question)
        self._access.session.restart_clock()
        if self._looks_up:
            self._gatherer.look_up(material, fence("question", question))
        unsent = Material(material.excerpts[self._sent :])
        self._texts, self._sent = [], len(material.excerpts)
        return unsent.after(question, masker)

    def _answer(self, asked: list[Message], on_text: Callable[[str], None] | None) -> str:
        choice = self._access.choice
        if choice.engine != "command":
            return self._access.session.chat(choice, self._system, asked, on_text)
        # A program is always given a schema and prints one JSON object, so it cannot stream.
        talk = "\n\n".join(f"[{role}]\n{text}" for role, text in asked)
        self._access.session.restart_clock()
        answer = self._access.ask(Request("chat", choice, self._system, "", talk, Spoken)).answer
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
