"""Sets a deliberation up, runs it and hands back what is to go on record."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from harnessctl.deliberation import panel
from harnessctl.deliberation.archive import Archive
from harnessctl.deliberation.client import DebateClient
from harnessctl.deliberation.context_files import read_context, require_room_for, reread_context
from harnessctl.deliberation.follow_ups import FollowUpRunner
from harnessctl.deliberation.gathering import LOOK_UP_TOKENS, Gatherer
from harnessctl.deliberation.material import Excerpt, Material
from harnessctl.deliberation.question import question_text
from harnessctl.deliberation.rounds import Debate, require_quorum
from harnessctl.deliberation.speakers import Roster, Speaker, distinct
from harnessctl.dossier.fencing import fence
from harnessctl.engines.interface import Progress, Request
from harnessctl.personas.access import ModelAccess, filler
from harnessctl.records.decisions import Decision, FollowUp, SpeakerKind
from harnessctl.records.errors import HarnessError, IncompleteError

_LOOKING = "Reading the repository"


class Seating(NamedTuple):
    """Who is to sit, as the flags have it."""

    members: Sequence[str]
    advisors: Sequence[str]
    quick: str | None


class DeliberationRunner:
    """Serves one command."""

    def __init__(self, access: ModelAccess, progress: Progress, *, look_up: bool) -> None:
        self._access = access
        self._workspace, self._session, self._masker = access.workspace, access.session, access.masker
        self._progress = progress
        self._looks_up = look_up
        self._gatherer = Gatherer(access)
        self._past = Archive(access.workspace, access.policy).all()

    def deliberate(self, decision: Decision, files: Sequence[Path], seating: Seating) -> None:
        """Fills in the decision. Raises `IncompleteError` if nobody spoke at all."""
        speakers, catalogues = self._speakers(seating)
        self._session.warm_up([self._access.choice])
        question, material = self._prepare(decision, files)
        try:
            self._look_up(material, question)
            _note_reading(decision, material)
            for catalogue in catalogues:
                speakers += self._pick(catalogue, question)
            require_quorum(speakers := distinct(speakers))
            client = DebateClient(self._access, question, material, self._past)
            Debate(decision, speakers, client, self._progress).hold()
        finally:
            self._session.cancel()
        if not any(one.view for one in decision.participants):
            problem = decision.missing[0].problem
            raise IncompleteError(
                f"Nobody answered, so nothing was recorded: {problem.cause}", problem.remedy
            )
        decision.models, decision.usage = sorted(self._access.models), self._session.usage

    def estimate(self, decision: Decision, files: Sequence[Path], seating: Seating) -> None:
        """Fills in who would sit, what they would read, and the cost if a model picks all that it may."""
        speakers, catalogues = self._speakers(seating)
        question, material = self._prepare(decision, files)
        _note_reading(decision, material)
        decision.participants = [speaker.participant() for speaker in speakers]
        requests: list[Request[Any]] = []
        if self._looks_up and (look_up := self._gatherer.look_up_request(material, question)):
            requests.append(look_up)
            material.excerpts.append(Excerpt.of("", filler(LOOK_UP_TOKENS)))
        for catalogue in catalogues:
            requests.append(catalogue.request(question, self._access))
            speakers += list(catalogue.speakers.values())[: panel.MOST_PICKED]
        client = DebateClient(self._access, question, material, self._past)
        decision.usage = self._session.estimate(
            requests + client.expected_requests(speakers, decision.urgency)
        )

    def follow_up(self, decision: Decision, entry: FollowUp, name: str, files: Sequence[Path]) -> None:
        """Fills in the entry. `name` is whom to ask or add."""
        if entry.kind in ("ask", "dig") and not entry.prompt:
            raise HarnessError("The follow-up is empty", "Give the question or the dispute.")
        runner = FollowUpRunner(self._workspace, decision, entry.kind, name, self._progress)
        self._session.warm_up([self._access.choice])
        earlier = [*decision.context_files, *decision.looked_up]
        earlier += [file for other in decision.follow_ups for file in other.files_read]
        material = Material(reread_context(self._workspace, earlier, self._masker))
        self._gatherer.add_decisions(material, decision.decisions_read)
        material.excerpts += filter(material.lacks, read_context(self._workspace, files, self._masker))
        question = question_text(decision, self._masker)
        entry.prompt = self._masker.mask(entry.prompt)
        require_room_for(question, material)
        try:
            if entry.prompt:
                self._gatherer.add_named(material, entry.prompt)
                self._look_up(material, f"{question}\n\n{fence('follow-up', entry.prompt)}")
            runner.hold(entry, DebateClient(self._access, question, material, self._past))
        finally:
            self._session.cancel()
        entry.files_read = [one.name for one in material.excerpts if not (one.status or one.name in earlier)]
        entry.usage = self._session.usage

    def _speakers(self, seating: Seating) -> tuple[list[Speaker], list[panel.Catalogue]]:
        """Those who are named, and the lists from which a model is to choose more."""
        flags: dict[SpeakerKind, Sequence[str]] = {"member": seating.members, "advisor": seating.advisors}
        catalogues = [panel.Catalogue(self._workspace, kind) for kind in flags if panel.is_auto(flags[kind])]
        members, advisors = (() if panel.is_auto(names) else names for names in flags.values())
        speakers = panel.named_members(self._workspace, members, seating.quick)
        speakers += panel.named_advisors(self._workspace, advisors) if advisors else []
        if not catalogues:
            require_quorum(speakers := distinct(speakers or Roster(self._workspace).nine()))
        return speakers, catalogues

    def _prepare(self, decision: Decision, files: Sequence[Path]) -> tuple[str, Material]:
        if not decision.question:
            raise HarnessError("The question is empty", "Say what has to be decided.")
        material = Material(read_context(self._workspace, files, self._masker))
        decision.context_files = [one.name for one in material.excerpts]
        question = question_text(decision, self._masker)
        require_room_for(question, material)
        self._gatherer.add_named(material, "\n".join([decision.question, *decision.context]))
        return question, material

    def _look_up(self, material: Material, question: str) -> None:
        if self._looks_up:
            self._progress(_LOOKING, "reading")
            self._gatherer.look_up(material, question)
            self._progress(_LOOKING, "done")

    def _pick(self, catalogue: panel.Catalogue, question: str) -> list[Speaker]:
        self._progress(step := f"Choosing {catalogue.kind}s", "reading")
        reply = self._access.ask(catalogue.request(question, self._access))
        self._progress(step, "done")
        return catalogue.picked(reply)


def _note_reading(decision: Decision, material: Material) -> None:
    found = material.excerpts[len(decision.context_files) :]
    decision.looked_up = [one.name for one in found if not one.status]
    decision.decisions_read = material.decision_paths
