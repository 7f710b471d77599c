"""One decision record in Markdown: ours, MADR or Nygard. People edit the page, so it has the last word."""

import posixpath
import re
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple
from urllib.parse import unquote

from harnessctl.records.markdown import parse

Form = Literal["own", "madr", "nygard"]

# A date, as in 2026-01-17_topic.md, is no number.
NUMBERED = re.compile(r"((?:adr[-_]?)?)(\d{1,5})([-_. ])(?!\d\d-\d\d)", re.IGNORECASE)
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n.*?\n---[ \t]*$", re.DOTALL | re.MULTILINE)
# Not one that is escaped or in a code span, since a model may have written that.
_TRANSCRIPT = re.compile(
    r"^[^`\n]*(?<!\\)\[transcript\]\(((?:[^()\s]*/)?transcripts/[^()\s/]+\.md)\)", re.MULTILINE
)
_KINDS = {
    kind: re.compile(rf"[\W\d]*(?:{words})\W*(?:\(.*\))?", re.IGNORECASE)
    for kind, words in {
        "status": "status|状态",
        "decision": r"(?:the )?decisions?(?: outcome| made| and \w+)?|决策(?:结果)?|决定",
        "constraints": "constraints?",
        "ruling": "ruling",
        "outcome": "outcomes?",
    }.items()
}
# In front matter, a list, a table or a heading.
_STATUS_FIELD = re.compile(r"([-+*#>|_\s]*(?:status|状态)[*_\s]*[:：|][*_ \t]*)([^|]*)", re.IGNORECASE)
_STRUCK = re.compile("~~.*?~~")
# A page may list its history, so the furthest status counts.
_STATUSES = {
    "superseded": r"super[sc]eded|(?!.*\bpart(?:ly|ially)\b).*super[sc]eded by|已?被?取代",
    "deprecated": r"deprecated|obsolete|已?[废弃]",
    "rejected": r"rejected|withdrawn|已?拒绝",
    "accepted": r"accepted|approved|adopted|decided|implemented|active|amended|已?(?:接受|采纳|通过)",
    "proposed": r"proposed|draft|提议|草案",
}
_ENDED = ("superseded", "deprecated", "rejected")


class Section(NamedTuple):
    """Lines count from 0. It runs from its heading to the next one that is as high."""

    title: str
    level: int
    start: int
    body: int
    end: int

    @property
    def kind(self) -> str:
        return next((kind for kind, words in _KINDS.items() if words.fullmatch(self.title)), "")


class DecisionPage:
    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text.replace("\r", "\n")
        self.lines = self.text.split("\n")

    @cached_property
    def sections(self) -> list[Section]:
        front = _FRONT_MATTER.match(self.text)
        body = "\n" * front[0].count("\n") + self.text[front.end() :] if front else self.text
        tokens = parse(body, self.path, without=("inline",))
        sections: list[Section] = []
        open_ones: list[int] = []
        for token, inline in pairwise(tokens):
            if token.type == "heading_open" and token.level == 0 and token.map:
                level, (start, below) = int(token.tag[1]), token.map
                while open_ones and sections[open_ones[-1]].level >= level:
                    closed = open_ones.pop()
                    sections[closed] = sections[closed]._replace(end=start)
                open_ones.append(len(sections))
                sections.append(Section(inline.content, level, start, below, len(self.lines)))
        return sections

    def of_kind(self, kind: str) -> list[Section]:
        """The title is of no kind, or an index called "Decisions" would be a record."""
        titled = bool(self.sections) and self.sections[0].level == 1
        return [section for section in self.sections[titled:] if section.kind == kind]

    @property
    def name(self) -> str:
        return posixpath.basename(self.path).removesuffix(".md")

    @property
    def title(self) -> str:
        return self.sections[0].title if self.sections else self.name

    @property
    def form(self) -> Form:
        if not NUMBERED.match(self.name):
            return "own"
        return "madr" if any("outcome" in one.title.lower() for one in self.of_kind("decision")) else "nygard"

    @property
    def decision(self) -> str:
        return "\n".join(row for one in self.of_kind("decision") for row in self.lines[one.body : one.end])

    @property
    def transcript(self) -> str | None:
        """The path of the debate, if the page links one."""
        link = _TRANSCRIPT.search(self.text)
        return link and posixpath.normpath(posixpath.join(posixpath.dirname(self.path), unquote(link[1])))

    @cached_property
    def status(self) -> str:
        """Empty if the page states none. A word that is not known stays as it is, and binds nothing."""
        stated = list(filter(None, map(self._status_in, self._status_lines)))
        return next((name for name in _STATUSES if name in stated), stated[0] if stated else "")

    def with_status(self, status: str) -> str:
        """The text with another status, written where and how the page has it."""
        lines = list(self.lines)
        if not self._status_lines:
            if self.form == "madr":
                rest = self.text.lstrip()[4:] if _FRONT_MATTER.match(self.text) else f"---\n\n{self.text}"
                return f'---\nstatus: "{status[0].lower()}{status[1:]}"\n{rest}'
            lines.insert(self.sections[0].body if self.sections else 0, f"\n**Status:** {status}")
            return "\n".join(lines)
        number = self._status_lines[0]
        label, old = self._status_field(number)
        front = _FRONT_MATTER.match(self.text)
        if front and number <= front[0].count("\n"):
            status = f'"{status[0].lower()}{status[1:]}"'
        lines[number] = label + status + lines[number][len(label) + len(old.rstrip()) :]
        outranking = [n for n in self._status_lines[1:] if self._status_in(n) in _ENDED]
        return "\n".join(row for n, row in enumerate(lines) if n not in outranking)

    def binding_part(self) -> str:
        """The page with the debate blanked out, so that what is left keeps its line numbers."""
        if not self.of_kind("decision"):
            # Rewritten beyond recognition: too much is better than nothing.
            return self.text
        parts = [*self.of_kind("decision"), *self.of_kind("constraints"), *self.of_kind("outcome")]
        kept = {n for one in [*parts, *self.of_kind("ruling")[-1:]] for n in range(one.start, one.end)}
        kept.add(self.sections[0].start)
        return "\n".join(row if n in kept else "" for n, row in enumerate(self.lines)).rstrip() + "\n"

    @cached_property
    def _status_lines(self) -> list[int]:
        """A field above the decision, else the lines of the Status section."""
        first = min((one.start for one in self.of_kind("decision")), default=len(self.lines))
        head = min([first, *(one.body for one in self.sections[1:2])])
        fields = [
            n for n in range(head) if (field := _STATUS_FIELD.match(self.lines[n])) and field[2].strip()
        ]
        below = (n for one in self.of_kind("status")[:1] for n in range(one.body, one.end))
        return fields[:1] or [n for n in below if self.lines[n].strip() and "<!--" not in self.lines[n][:4]]

    def _status_in(self, number: int) -> str:
        words = re.sub(r"^[\W\d_]+", "", _STRUCK.sub("", self._status_field(number)[1]).lower())
        return next(
            (name for name, known in _STATUSES.items() if re.match(known, words)), words.strip("\"'*. ")
        )

    def _status_field(self, number: int) -> tuple[str, str]:
        field = _STATUS_FIELD.match(self.lines[number])
        return (field[1], field[2]) if field else ("", self.lines[number])
