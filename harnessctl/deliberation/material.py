"""The lines that the speakers are shown, and the check of what they cite against them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from harnessctl.dossier.fencing import fence
from harnessctl.dossier.quotations import Passage, readings
from harnessctl.records.decisions import Citation
from harnessctl.records.usage import estimate_tokens
from harnessctl.secrets.masking import Masker

UNCHECKED = " (unchecked)"
_PLACE = re.compile(r"(?<![\w./:@-])([\w./-]*\.[A-Za-z]\w*):(\d{1,7})(?:[-–](\d{1,7}))?(?!\d)", re.ASCII)
# A host and its port are written like a file and its line.
_HOST = re.compile(r"[\w.-]+\.(?:com|org|net|io|dev|local|internal)")


@dataclass(frozen=True)
class Excerpt:
    """Masked lines by their numbers. `name` is what goes on record; `status` is a decision record's."""

    name: str
    path: str
    lines: Mapping[int, str]
    status: str = ""

    @classmethod
    def of(cls, path: str, text: str, first: int | None = None, last: int | None = None) -> "Excerpt":
        """The whole text, or those lines of a range that it has."""
        rows = text.removesuffix("\n").split("\n")
        numbers = range(max(first or 1, 1), min(last or len(rows), len(rows)) + 1)
        name = path if len(numbers) == len(rows) else f"{path}:{numbers.start}-{numbers.stop - 1}"
        return cls(name, path, {number: rows[number - 1] for number in numbers})

    @property
    def block(self) -> str:
        rows = "\n".join(f"{number}\t{row}" for number, row in self.lines.items())
        if self.status:
            return fence("decision", rows, path=self.path, status=self.status)
        return fence("context", rows, path=self.path)

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.block)


@dataclass
class Material:
    excerpts: list[Excerpt] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n\n".join(one.block for one in sorted(self.excerpts, key=lambda one: bool(one.status)))

    @property
    def decision_paths(self) -> list[str]:
        return [one.path for one in self.excerpts if one.status]

    def after(self, question: str, masker: Masker) -> str:
        """Masked again: a secret that was recognised in a later file may stand bare in an earlier one."""
        return masker.mask_known(f"{question}\n\n{self.text}".strip())

    def lacks(self, excerpt: Excerpt) -> bool:
        return not excerpt.lines.keys() <= self._lines(excerpt.path).keys()

    def locate(self, citation: Citation) -> Citation | None:
        """The citation at the line that has its quote, or None if no line that was shown has it."""
        for path in self._paths(citation.path):
            lines = self._lines(path)
            passage = Passage("\n".join(lines.get(number, "") for number in range(1, max(lines) + 1)))
            for reading in readings(citation.quote):
                if spans := list(passage.spans(reading.pieces)):
                    span = min(spans, key=lambda span: abs(span.line - citation.line))
                    return Citation(
                        claim=citation.claim, path=path, line=span.line, quote=passage.text_of(span)
                    )
        return None

    def mark_unchecked(self, prose: str) -> str:
        """Flags each `path:line` that is not among the lines shown."""

        def judge(place: re.Match[str]) -> str:
            wanted = {int(place[2]), int(place[3] or place[2])}
            is_shown = any(wanted <= self._lines(path).keys() for path in self._paths(place[1]))
            is_marked = prose.startswith(UNCHECKED, place.end())
            return place[0] if is_shown or is_marked or _HOST.fullmatch(place[1]) else place[0] + UNCHECKED

        return _PLACE.sub(judge, prose)

    def _paths(self, name: str) -> list[str]:
        """Those that are called this, or end in it."""
        paths = dict.fromkeys(one.path for one in self.excerpts if one.lines)
        name = name.removeprefix("./")
        return (
            [name] if name in paths else [path for path in paths if path.endswith((f"/{name}", f" {name}"))]
        )

    def _lines(self, path: str) -> dict[int, str]:
        return {n: row for one in self.excerpts if one.path == path for n, row in one.lines.items()}
