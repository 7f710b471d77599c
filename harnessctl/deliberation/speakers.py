"""Who can speak: the nine members, a team's own members, and advisors."""

import re
import tomllib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath

from harnessctl.personas.model import Persona
from harnessctl.personas.store import UnknownAdvisor
from harnessctl.records.decisions import Participant, SpeakerKind
from harnessctl.records.errors import HarnessError
from harnessctl.records.text import slugify
from harnessctl.workspace.files import read_text
from harnessctl.workspace.root import Workspace

MEMBERS = Path(__file__).with_name("members")
_HEADING = re.compile(r"^ {0,3}#[ \t]+([^,，\n]+)(?:[,，](.*))?$", re.MULTILINE)


@dataclass(frozen=True)
class Speaker:
    key: str
    name: str
    kind: SpeakerKind
    brief: str
    title: str = ""
    aliases: tuple[str, ...] = ()
    chosen_because: str = ""

    def answers_to(self, name: str) -> bool:
        wanted = slugify(name)
        return bool(wanted) and wanted in map(slugify, (self.key, self.name, self.title, *self.aliases))

    def participant(self) -> Participant:
        return Participant(
            key=self.key, name=self.name, kind=self.kind, title=self.title, chosen_because=self.chosen_because
        )


def advisor(persona: Persona) -> Speaker:
    """Without biography or voice, which would give the speaker away, unless the persona is all prose."""
    lens = persona.lens() or persona.voice()
    brief = f"Think as this advisor does. Say nothing that goes against these models.\n\n{lens}"
    return Speaker(persona.slug, persona.name, "advisor", brief, "", tuple(persona.aliases))


def distinct(speakers: Iterable[Speaker]) -> list[Speaker]:
    chosen: dict[str, Speaker] = {}
    for speaker in speakers:
        if chosen.setdefault(speaker.key, speaker).kind != speaker.kind:
            raise HarnessError(f"A member and an advisor are both called {speaker.key}", "Rename one.")
    return list(chosen.values())


class Roster:
    """The nine, and the team's `members/KEY.md` files, which replace any of the same key."""

    def __init__(self, workspace: Workspace) -> None:
        self._folder = workspace.path("members")
        texts = {key: (MEMBERS / f"{key}.md").read_text(encoding="utf-8") for key in _names()["members"]}
        for path in map(PurePosixPath, workspace.files.under(self._folder)):
            if path.suffix.lower() == ".md" and path.stem.lower() != "readme":
                text = read_text(workspace.files, str(path)) or ""
                if not _HEADING.sub("", text).strip():
                    raise HarnessError("This member has no brief", "Describe its viewpoint.", str(path))
                texts[slugify(path.stem)] = text
        self._members = {key: _member(key, text) for key, text in texts.items()}

    def all(self) -> list[Speaker]:
        return list(self._members.values())

    def nine(self) -> list[Speaker]:
        return [self._members[key] for key in _names()["members"]]

    def get(self, name: str) -> Speaker | None:
        named = (member for member in self._members.values() if member.answers_to(name))
        return self._members.get(slugify(name)) or next(named, None)

    def find(self, name: str) -> Speaker:
        if member := self.get(name):
            return member
        raise HarnessError(f"There is no member {name!r}", self._remedy)

    def member_or_advisor(self, name: str, find_persona: Callable[[str], Persona]) -> Speaker:
        if member := self.get(name):
            return member
        try:
            return advisor(find_persona(name))
        except UnknownAdvisor as unknown:
            remedy = f"{self._remedy} `harnessctl advisor list` shows the advisors."
            raise HarnessError(f"There is no member or advisor {name!r}", remedy) from unknown

    def pairing(self, topic: str) -> list[Speaker]:
        """`topic` may be any words that only one topic has, such as `api`, or the pair itself."""
        if "+" in topic:
            return [self.find(name) for name in topic.split("+")]
        pairings = _names()["pairings"]
        words = set(slugify(topic).split("-")) - {"and", "or", "vs"}
        matches = [name for name in pairings if words and words <= set(name.split("-"))]
        if not topic.isascii():
            # Chinese has no spaces between words, so any part of a name will do.
            part = "".join(topic.lower().split())
            others = _names()["topics"].items()
            matches = [key for key, names in others if part in "".join(names).lower().replace(" ", "")]
        if len(matches) != 1:
            remedy = f"Use one of: {', '.join(matches or pairings)}. Or name them with --members."
            raise HarnessError(f"{topic!r} does not name one quick topic", remedy)
        return [self._members[key] for key in pairings[matches[0]]]

    @property
    def _remedy(self) -> str:
        return f"The members are {', '.join(self._members)}; add your own in {self._folder}/."


@cache
def _names() -> dict[str, dict[str, list[str]]]:
    return tomllib.loads((MEMBERS / "names.toml").read_text(encoding="utf-8"))


def _member(key: str, text: str) -> Speaker:
    heading = _HEADING.search(text)
    name, title = (heading[1].strip(), (heading[2] or "").strip()) if heading else (key, "")
    return Speaker(key, name, "member", text.strip(), title, tuple(_names()["members"].get(key, ())))
