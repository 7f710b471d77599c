"""Going back to a finished deliberation: ask one speaker, add one, dig into a dispute, or get a ruling."""

import json
from collections.abc import Callable
from functools import partial

from harnessctl.deliberation.anonymity import Anonymiser, label
from harnessctl.deliberation.client import DebateClient
from harnessctl.deliberation.dissent import record_dissent
from harnessctl.deliberation.panel import require_table_size
from harnessctl.deliberation.prompting import prompt
from harnessctl.deliberation.rounds import require_quorum, transcript_for
from harnessctl.deliberation.speakers import Roster, Speaker, advisor
from harnessctl.dossier.fencing import fence
from harnessctl.engines.interface import Progress, Unanswered
from harnessctl.engines.parallel import in_parallel
from harnessctl.personas.store import Store
from harnessctl.records.decisions import CHAIR, Decision, FollowUp, FollowUpKind, Participant, Remark
from harnessctl.records.errors import HarnessError, IncompleteError
from harnessctl.records.text import slugify
from harnessctl.workspace.root import Workspace


class FollowUpRunner:
    _client: DebateClient
    _anonymiser: Anonymiser

    def __init__(
        self, workspace: Workspace, decision: Decision, kind: FollowUpKind, name: str, progress: Progress
    ) -> None:
        """`name` is whom to ask or add. A wrong one is refused here, before anything is paid for."""
        self._decision = decision
        self._progress = progress
        self._roster = Roster(workspace)
        self._store = Store(workspace)
        self._everyone = decision.everyone
        # Enough to hide a name, so that a ruling still works after a speaker's file has gone.
        self._speakers = [
            (one.kind == "member" and self._roster.get(one.key))
            or Speaker(one.key, one.name, one.kind, "", one.title)
            for one in self._everyone
        ]
        self._asked = self._present(name) if kind == "ask" else None
        self._newcomer = self._admit(name) if kind == "add" else None

    def hold(self, entry: FollowUp, client: DebateClient) -> None:
        """Fills in the entry."""
        self._client, self._anonymiser = client, Anonymiser(self._speakers, client.question_text)
        asked = f"\n\n{fence('follow-up', entry.prompt)}" if entry.prompt else ""
        if self._asked:
            entry.remarks = [self._remark(self._asked, prompt("ask") + asked)]
        elif self._newcomer:
            entry.joined = self._join(self._newcomer)
            entry.remarks = [
                self._remark(None, f"[{entry.joined.peer}] is new. {prompt('add-chair')}{asked}")
            ]
        elif entry.kind == "dig":
            task = prompt("dig") + asked
            entry.remarks = in_parallel([partial(self._remark, one, task) for one in self._everyone])
            entry.remarks.append(self._remark(None, f"{self._told(entry)}\n\n{prompt('dig-chair')}"))
        else:
            self._turn(CHAIR, partial(self._rule, entry, f"{prompt('ruling')}{asked}"))

    def _rule(self, entry: FollowUp, task: str) -> str:
        """A ruling takes the place of the synthesis."""
        ruling = self._client.synthesis(self._so_far(None), task)
        entry.remarks = [Remark(name=CHAIR, text=f"{ruling.decision}\n\n{ruling.rationale}")]
        entry.replaced, self._decision.synthesis = self._decision.synthesis, ruling
        record_dissent(self._decision)
        return ruling.decision

    def _present(self, name: str) -> Participant:
        for one, speaker in zip(self._everyone, self._speakers, strict=True):
            if speaker.answers_to(name):
                return one
        key = self._roster.member_or_advisor(name, self._store.find_loosely).key
        if found := next((one for one in self._everyone if one.key == key), None):
            return found
        remedy = f"Ask one of {', '.join(one.key for one in self._everyone)}, or use --add {slugify(name)}."
        raise HarnessError(f"{name} did not take part in this deliberation", remedy)

    def _admit(self, name: str) -> Speaker:
        speaker = self._roster.member_or_advisor(name, self._store.find_loosely)
        if any(one.key == speaker.key for one in self._everyone):
            raise HarnessError(f"{speaker.name} has taken part already", f"Use --ask {speaker.key}.")
        self._speakers.append(speaker)
        require_quorum(self._speakers)
        require_table_size(self._speakers)
        return speaker

    def _join(self, speaker: Speaker) -> Participant:
        one = speaker.participant()
        one.peer = label(len(self._everyone))
        self._everyone.append(one)

        def speak() -> str:
            one.view = self._client.view(speaker)
            transcript = transcript_for(one, self._everyone, self._anonymiser, responses=True)
            one.response = self._client.response(speaker, transcript)
            return one.position

        self._turn(one.caption, speak)
        return one

    def _remark(self, one: Participant | None, task: str) -> Remark:
        speaker = None
        if one:
            is_member = one.kind == "member"
            speaker = self._roster.find(one.key) if is_member else advisor(self._store.find(one.key))
        name, whole = one.caption if one else CHAIR, f"{self._so_far(one)}\n\n{task}"
        return Remark(name=name, text=self._turn(name, partial(self._client.answer, speaker, whole)))

    def _so_far(self, one: Participant | None) -> str:
        """The debate and all that has followed it, as one speaker or the chair is told it."""
        if one:
            transcript = transcript_for(one, self._everyone, self._anonymiser, responses=True)
        else:
            transcript = self._anonymiser.transcript(self._everyone, CHAIR)
        synthesis = self._decision.synthesis
        concluded = synthesis.model_dump_json(exclude_defaults=True) if synthesis else ""
        since = map(self._told, self._decision.follow_ups)
        outcomes = (fence("outcome", outcome.happened) for outcome in self._decision.outcomes)
        return "\n\n".join([transcript, fence("synthesis", concluded), *since, *outcomes])

    def _told(self, entry: FollowUp) -> str:
        speakers = {one.caption: one for one in self._everyone}
        said = {}
        for remark in entry.remarks:
            one = speakers.get(remark.name)
            said[one.peer if one else CHAIR] = self._anonymiser.without_names(
                remark.text, one.key if one else None
            )
        return fence("earlier-follow-up", json.dumps({"asked": entry.prompt, **said}, ensure_ascii=False))

    def _turn(self, name: str, speak: Callable[[], str]) -> str:
        self._progress(name, "speaking")
        try:
            text = speak()
        except Unanswered as failure:
            raise IncompleteError(f"{name} did not answer: {failure.cause}", failure.remedy) from failure
        self._progress(name, "done")
        return text
