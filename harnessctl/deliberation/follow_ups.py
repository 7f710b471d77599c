"""Going back to a finished deliberation: ask one speaker, add one, dig into a dispute, or get a ruling."""

import json
from collections.abc import Callable
from functools import partial

from harnessctl.deliberation.anonymity import Veil, label
from harnessctl.deliberation.chamber import Chamber
from harnessctl.deliberation.panel import require_table_size
from harnessctl.deliberation.prompting import prompt
from harnessctl.deliberation.rounds import heard_by, require_quorum
from harnessctl.deliberation.speakers import Roster, Speaker, advisor
from harnessctl.dossier.fencing import fence
from harnessctl.engines.interface import Progress, Unanswered
from harnessctl.engines.parallel import in_parallel
from harnessctl.records.decisions import CHAIR, Decision, FollowUp, Participant, Remark
from harnessctl.records.errors import HarnessError, IncompleteError
from harnessctl.records.text import slugify
from harnessctl.workspace.root import Workspace


class Reopening:
    def __init__(
        self, workspace: Workspace, decision: Decision, chamber: Chamber, progress: Progress
    ) -> None:
        from harnessctl.personas.store import Store

        self._decision = decision
        self._chamber = chamber
        self._progress = progress
        self._roster = Roster(workspace)
        self._store = Store(workspace)
        self._everyone = decision.everyone
        # Enough to hide a name, so that a ruling still works after a speaker's file has gone.
        self._sitting = [
            (one.kind == "member" and self._roster.get(one.key))
            or Speaker(one.key, one.name, one.kind, "", one.title)
            for one in self._everyone
        ]
        self._veil = Veil(self._sitting, chamber.matter)

    def hold(self, entry: FollowUp, name: str) -> None:
        """Fills in the entry. `name` is whom to ask or add."""
        asked = f"\n\n{fence('follow-up', entry.prompt)}" if entry.prompt else ""
        if entry.kind == "ask":
            entry.remarks = [self._remark(self._present(name), prompt("ask") + asked)]
        elif entry.kind == "add":
            entry.joined = self._join(name)
            entry.remarks = [
                self._remark(None, f"[{entry.joined.peer}] is new. {prompt('add-chair')}{asked}")
            ]
        elif entry.kind == "dig":
            task = prompt("dig") + asked
            entry.remarks = in_parallel([partial(self._remark, one, task) for one in self._everyone])
            entry.remarks.append(self._remark(None, f"{self._told(entry)}\n\n{prompt('dig-chair')}"))
        else:
            entry.remarks = [self._remark(None, prompt("ruling") + asked)]

    def _present(self, name: str) -> Participant:
        for one, speaker in zip(self._everyone, self._sitting, strict=True):
            if speaker.answers_to(name):
                return one
        key = self._roster.member_or_advisor(name, self._store.find_loosely).key
        if found := next((one for one in self._everyone if one.key == key), None):
            return found
        remedy = f"Ask one of {', '.join(one.key for one in self._everyone)}, or use --add {slugify(name)}."
        raise HarnessError(f"{name} did not take part in this deliberation", remedy)

    def _join(self, name: str) -> Participant:
        speaker = self._roster.member_or_advisor(name, self._store.find_loosely)
        if any(one.key == speaker.key for one in self._everyone):
            raise HarnessError(f"{speaker.name} has taken part already", f"Use --ask {speaker.key}.")
        self._sitting.append(speaker)
        require_quorum(self._sitting)
        require_table_size(self._sitting)
        self._veil = Veil(self._sitting, self._chamber.matter)
        one = speaker.participant()
        one.peer = label(len(self._everyone))
        self._everyone.append(one)

        def speak() -> str:
            one.view = self._chamber.view(speaker)
            heard = heard_by(one, self._everyone, self._veil, responses=True)
            one.response = self._chamber.response(speaker, heard)
            return one.position

        self._turn(one.caption, speak)
        return one

    def _remark(self, one: Participant | None, task: str) -> Remark:
        if one is None:
            speaker, heard = None, self._veil.transcript(self._everyone, CHAIR)
        else:
            is_member = one.kind == "member"
            speaker = self._roster.find(one.key) if is_member else advisor(self._store.find(one.key))
            heard = heard_by(one, self._everyone, self._veil, responses=True)
        synthesis = self._decision.synthesis
        concluded = synthesis.model_dump_json(exclude_defaults=True) if synthesis else ""
        since = map(self._told, self._decision.follow_ups)
        outcomes = (fence("outcome", outcome.happened) for outcome in self._decision.outcomes)
        whole = "\n\n".join([heard, fence("synthesis", concluded), *since, *outcomes, task])
        name = one.caption if one else CHAIR
        return Remark(name=name, text=self._turn(name, partial(self._chamber.answer, speaker, whole)))

    def _told(self, entry: FollowUp) -> str:
        speakers = {one.caption: one for one in self._everyone}
        said = {}
        for remark in entry.remarks:
            one = speakers.get(remark.name)
            said[one.peer if one else CHAIR] = self._veil.cover(remark.text, one.key if one else None)
        return fence("earlier-follow-up", json.dumps({"asked": entry.prompt, **said}, ensure_ascii=False))

    def _turn(self, name: str, speak: Callable[[], str]) -> str:
        self._progress(name, "speaking")
        try:
            text = speak()
        except Unanswered as failure:
            raise IncompleteError(f"{name} did not answer: {failure.cause}", failure.remedy) from failure
        self._progress(name, "done")
        return text
