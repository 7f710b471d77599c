"""What speakers see of one another: labels for names, in an order that says nothing."""

import json
import re
from collections.abc import Sequence
from string import ascii_uppercase
from typing import Any

from pydantic import BaseModel

from harnessctl.deliberation.speakers import Speaker
from harnessctl.dossier.fencing import fence
from harnessctl.records.base import fingerprint
from harnessctl.records.decisions import Participant
from harnessctl.secrets.masking import mask_strings

MOST_SPEAKERS = len(ascii_uppercase)
_LABEL = re.compile(r"\[Peer ([A-Z])\]|(?<![A-Za-z])Peer ([A-Z])(?![A-Za-z])")
_BARE_LABEL = re.compile(r"\W*(?:peer\W*)?([a-z])\W*", re.IGNORECASE)
_INTRODUCTION = (
    r"\b(?:(?:speaking |writing |in my role )?as|I am|I['’]m|being)"
    r" (?:(?:an?|the|your|our) (?:[\w'’-]+ )?)?(?:{0})(?: here)?(?:[,.:]|(?= I\b| and\b)) ?"
    r"|\b(?:from|wearing|with) (?:an?|the|my) (?:{0})(?:['’]s)?"
    r" (?:perspective|viewpoint|point of view|standpoint|view|seat|hat(?: on)?)\b,? ?"
    r"|(?:^|(?<=[.!?] ))(?:the )?(?:{0})(?: here\b[,.:]?|:) ?"
    r"|(?:作为|身为|我是|站在|从)(?:一[名个位])?(?:{0})(?:的?(?:角度|视角|立场)(?:来?看)?)?[，,：]?"
)


def label(number: int) -> str:
    return f"Peer {ascii_uppercase[number]}"


def shuffled(participants: Sequence[Participant], seed: str) -> list[Participant]:
    """The same order for the same content, so that a second run replays."""
    return sorted(participants, key=lambda one: fingerprint(seed, one.key, one.view and one.view.assessment))


def labelled(text: str, participants: Sequence[Participant]) -> Participant | None:
    """Whom a model means by "Peer B", "[peer b]" or "B"."""
    match = _BARE_LABEL.fullmatch(text)
    return next((one for one in participants if match and one.peer == f"Peer {match[1].upper()}"), None)


def with_names(text: str, participants: Sequence[Participant]) -> str:
    """For people, who may know who said what."""
    names = {one.peer: one.name for one in participants}
    return _LABEL.sub(lambda match: names.get(f"Peer {match[1] or match[2]}", match[0]), text)


class Anonymiser:
    """Takes the speakers' names, and the ways they introduce themselves, out of what they said."""

    def __init__(self, speakers: Sequence[Speaker], question_text: str) -> None:
        names = {name for speaker in speakers for name in _names(speaker)}
        # A name that the question or its context uses is a subject, which the debate cannot do without.
        self._names = _any_of(
            {name for name in names if not re.search(_whole(re.escape(name)), question_text)}
        )
        self._introductions = {
            speaker.key: re.compile(_INTRODUCTION.format(_any_of(_roles(speaker))), re.I | re.M)
            for speaker in speakers
        }
        self._titles = {speaker.key: speaker.title for speaker in speakers}

    def without_names(self, text: str, key: str | None = None) -> str:
        if key in self._introductions:
            if title := re.escape(self._titles[key]):
                text = re.sub(rf"({self._names})(?:,? the |, | \()(?i:{title})\b\)?", r"\1", text)
            text = self._introductions[key].sub("", text)
        return re.sub(_whole(self._names), "[name]", text)

    def block(self, kind: str, said: BaseModel, one: Participant) -> str:
        fields: dict[str, Any] = said.model_dump(exclude_defaults=True)
        anonymous = mask_strings(fields, lambda text: self.without_names(text, one.key))
        return fence(kind, json.dumps(anonymous, ensure_ascii=False), speaker=one.peer)

    def transcript(self, participants: Sequence[Participant], seed: str, *, responses: bool = True) -> str:
        order = shuffled(participants, seed)
        blocks = [self.block("view", one.view, one) for one in order if one.view]
        blocks += [self.block("response", one.response, one) for one in order if one.response and responses]
        return "\n\n".join(blocks)


def _names(speaker: Speaker) -> set[str]:
    if speaker.kind == "member":
        # One with no heading goes by its key, which is an ordinary word.
        return {speaker.name} - {speaker.key}
    parts = (
        part for part in re.split(r"[\s·・()（）]+", speaker.name) if len(part) > 3 or not part.isascii()
    )
    return {name for name in (speaker.name, *speaker.aliases, *parts) if len(name) > 1}


def _roles(speaker: Speaker) -> set[str]:
    titles = {speaker.title, *speaker.title.split()[-1:], speaker.key, *speaker.aliases}
    return {role for role in (*_names(speaker), *titles) if len(role) > 1}


def _any_of(words: set[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=lambda word: (-len(word), word)))) or "(?!)"


def _whole(pattern: str) -> str:
    # Not \b: Chinese has no spaces around a name.
    return rf"(?<![A-Za-z0-9_])(?:{pattern})(?![A-Za-z0-9_])"
