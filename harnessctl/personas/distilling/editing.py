"""Adding to a persona file in place, so that every line that people wrote stays as it is."""

import json
import re
from collections.abc import Callable

from harnessctl.personas import outline
from harnessctl.personas.header import split_header, with_version
from harnessctl.personas.model import Persona
from harnessctl.personas.parsing import parse_persona
from harnessctl.personas.vocabulary import kind_of
from harnessctl.records.markdown import markdown_lines

_VERSION = re.compile(r"^\W*v?(\d{1,3})\.(\d{1,3})\b", re.IGNORECASE)
_RESEARCH_DATE = re.compile(r"(?<=^- Research date: )[\d-]{10}|(?<=^- 调研时间：)[\d-]{10}", re.MULTILINE)


class Page:
    def __init__(self, persona: Persona) -> None:
        text = with_version(persona.text)
        below = split_header(text)[1]
        start = len(text) - len(_common_ending(text, below))
        self._header = text[:start]
        self._lines = text[start:].rstrip("\n").split("\n")
        self._models = [model.name for model in persona.mental_models]

    @property
    def text(self) -> str:
        return self._header + "\n".join(self._lines) + "\n"

    @property
    def model_count(self) -> int:
        return len(parse_persona(self.text, "").mental_models)

    def change_body(self, change: Callable[[str], str]) -> None:
        self._lines = change("\n".join(self._lines)).split("\n")

    def set_field(self, key: str, value: str | int) -> None:
        line = f"{key}: {json.dumps(value)}"
        self._header, count = re.subn(rf"(?mi)^{key}:.*$", line, self._header, count=1)
        if not count:
            self._header = re.sub(r"(?mi)^schema_version:.*$", rf"\g<0>\n{line}", self._header, count=1)

    def set_date(self, today: str) -> None:
        self.set_field("last_updated", today)
        self.change_body(lambda body: _RESEARCH_DATE.sub(today, body))

    def add_to_section(self, kind: str, title: str, block: str) -> None:
        self._insert(self._section(kind, title).stop, block)

    def add_model(self, title: str, block: str) -> bool:
        """In whichever form leaves the file's other models readable; false if there is none."""
        heading, _, body = block.partition("\n")
        name = heading.lstrip("# ")
        unnumbered = name.partition(": ")[2]
        before, count = self._lines.copy(), self.model_count
        for opening in (heading, f"### {unnumbered}", f"**{name}**", f"**{unnumbered}**"):
            self.add_to_section("models", title, f"{opening}\n{body}")
            if self.model_count == count + 1:
                return True
            self._lines = before.copy()
        return False

    def add_to_model(self, name: str, title: str, block: str) -> None:
        section = self._section("models", title)
        starts = {model: self._start_of(model, section) for model in self._models}
        later = (start for start in starts.values() if start > starts[name])
        self._insert(min(later, default=section.stop), block)

    def log_version(self, title: str, head: str, today: str, change: str) -> str:
        """Adds a row to the version log, and returns the new version."""
        section = self._section("changelog", title)
        found = (_VERSION.match(self._lines[number]) for number in section)
        major, minor = max(((int(match[1]), int(match[2])) for match in found if match), default=(1, 0))
        version = f"{major}.{minor + 1}"
        row = "| " + " | ".join([version, today, change.replace("|", "/")]) + " |"
        if rows := [number for number in section if self._lines[number].startswith("|")]:
            self._lines.insert(rows[-1] + 1, row)
        else:
            self._insert(section.stop, f"{head}\n{row}")
        return version

    def _section(self, kind: str, title: str) -> range:
        """The lines below its heading. A section that the file lacks is added at the end."""
        headings = self._headings()
        # A level-1 heading is the persona's title, unless the file has no level 2.
        top = 2 if any(level == 2 for _, level, _ in headings) else 1
        matches = [(level, at) for at, level, name in headings if level >= top and kind_of(name) == kind]
        if not matches:
            self._lines += ["", f"## {title}"]
            return range(len(self._lines), len(self._lines))
        level, start = min(matches)
        ends = (at for at, depth, _ in headings if at > start and depth <= level)
        return range(start + 1, next(ends, len(self._lines)))

    def _headings(self) -> list[tuple[int, int, str]]:
        lines = enumerate(markdown_lines("\n".join(self._lines)))
        return [(number, line.level, outline.plain(line.title)) for number, line in lines if line.title]

    def _start_of(self, model: str, section: range) -> int:
        """The heading that names it, else the first line that does."""
        naming = [number for number in section if model in self._lines[number].replace("**", "")]
        titles = [(len(self._lines[at]), at) for at in naming if self._lines[at].startswith("#")]
        return min(titles)[1] if titles else next(iter(naming), section.stop)

    def _insert(self, at: int, block: str) -> None:
        while self._lines[at - 1].strip() in ("", "---"):
            at -= 1
        gap = [""] if at < len(self._lines) and self._lines[at].strip() else []
        self._lines[at:at] = ["", *block.split("\n"), *gap]


def _common_ending(text: str, below: str) -> str:
    """`below` starts with any title that stands above the header, which is not part of the ending."""
    while not text.endswith(below):
        below = below[1:]
    return below
