"""Finding what bears on a question: the files that it names, earlier decisions, and one look-up for all."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from math import log

from pydantic import BaseModel, ConfigDict, Field

from harnessctl.deliberation.material import Excerpt, Material
from harnessctl.deliberation.prompting import prompt
from harnessctl.documents.decisions import stored_decisions
from harnessctl.dossier.fencing import FENCE_RULE, fence
from harnessctl.dossier.model import Dossier
from harnessctl.dossier.tools import RepositoryTools
from harnessctl.dossier.visible import VisibleFiles
from harnessctl.engines.interface import Request
from harnessctl.personas.access import ModelAccess
from harnessctl.records.councils import council_named
from harnessctl.records.text import one_line
from harnessctl.records.usage import estimate_tokens
from harnessctl.workspace.snapshot import snapshot

NAMED_TOKENS, LOOK_UP_TOKENS, DECISION_TOKENS = 30_000, 15_000, 8_000
_MOST_NAMESAKES, _MOST_BY_WORDS = 3, 3
_LONG_RECORD_TOKENS = 2_000
_NAME = re.compile(r"([\w.-]*[./][\w./-]*\w)(?::(\d{1,9})[-–](\d{1,9}))?", re.ASCII)
# The start of a word stands for its other forms. Chinese is compared by pairs of characters.
_TERM = re.compile(r"\b([^\W\d_\u3400-\u9fff]{3,5})|(?=([\u3400-\u9fff]{2}))")
_COMMON = "about all and are but can for from has have how into its new not our shoul that the their this"
_COMMON += " use was what when which why will with would"


class _Lines(BaseModel):
    model_config = ConfigDict(defer_build=True)

    path: str
    start_line: int
    end_line: int


class Found(BaseModel):
    model_config = ConfigDict(defer_build=True)

    passages: list[_Lines] = Field(default_factory=list)
    decisions: list[str] = Field(default_factory=list)


class Gatherer:
    """Serves one command. It reads only tracked files, as a council's reviewers do."""

    def __init__(self, access: ModelAccess) -> None:
        self._access, self._masker = access, access.masker
        self._masker.warm_up()
        workspace, policy = access.workspace, access.policy
        dossier = Dossier(
            council=council_named("light"),
            risk="low",
            policy=policy,
            workspace=workspace,
            trusted=workspace,
            masker=self._masker,
            documents=(),
            tree=snapshot(workspace) if workspace.in_git else None,
        )
        self._files, self._tools = VisibleFiles(dossier), RepositoryTools(dossier)
        self._records = {
            one.path: (one.page, one.status)
            for one in stored_decisions(workspace, policy)
            if one.page and one.status in ("accepted", "rejected")
        }

    def add_named(self, material: Material, question: str) -> None:
        """What needs no model: the files that the question names, and the decisions that share its words."""
        self.add_decisions(material, self._alike_decisions(question))
        self._add(material, self._named(question), NAMED_TOKENS)

    def add_decisions(self, material: Material, paths: Iterable[str]) -> None:
        known = (path for path in paths if path in self._records and path not in material.decision_paths)
        self._add(material, map(self._record, known), DECISION_TOKENS)

    def look_up_request(self, material: Material, question: str) -> Request[Found] | None:
        """None if there is no repository to look in."""
        if not self._files.paths:
            return None
        listed = [
            f"{path} ({status}): {page.title}. {one_line(self._masker.mask(page.decision), 160)}"
            for path, (page, status) in self._records.items()
        ]
        task = f"The repository:\n\n{self._tools.call('list_files', {})}"
        if listed:
            task += "\n\nIts decision records:\n\n" + fence("records", self._masker.mask("\n".join(listed)))
        system, shared = f"{prompt('look-up')}\n\n{FENCE_RULE}", material.after(question, self._masker)
        return Request("look-up", self._access.choice, system, shared, task, Found, self._tools)

    def look_up(self, material: Material, question: str) -> None:
        """The model says where to look, and code reads the lines: nobody is shown a model's retelling."""
        if request := self.look_up_request(material, question):
            found = self._access.ask(request)
            self.add_decisions(material, found.decisions)
            wanted = (self._excerpt(one.path, one.start_line, one.end_line) for one in found.passages)
            self._add(material, wanted, LOOK_UP_TOKENS)

    def _add(self, material: Material, excerpts: Iterable[Excerpt | None], room: int) -> None:
        for excerpt in filter(None, excerpts):
            if excerpt.tokens <= room and (excerpt.status or material.lacks(excerpt)):
                material.excerpts.append(excerpt)
                room -= excerpt.tokens

    def _named(self, question: str) -> Iterator[Excerpt | None]:
        for name, first, last in dict.fromkeys(_NAME.findall(question)):
            ending = "/" + name.removeprefix("./")
            paths = [path for path in self._files.paths if f"/{path}".endswith(ending)]
            paths = [ending[1:]] if ending[1:] in paths else paths
            if len(paths) <= _MOST_NAMESAKES:
                yield from (self._excerpt(path, int(first or 0), int(last or 0)) for path in paths)

    def _excerpt(self, path: str, first: int, last: int) -> Excerpt | None:
        text = self._files.text(path := path.removeprefix("./"))
        return None if text is None else Excerpt.of(path, text, first, last)

    def _record(self, path: str) -> Excerpt:
        page, status = self._records[path]
        text = page.text if estimate_tokens(page.text) <= _LONG_RECORD_TOKENS else page.binding_part()
        rows = enumerate(self._masker.mask(text).split("\n"), 1)
        return Excerpt(path, path, {number: row for number, row in rows if row.strip()}, status)

    def _alike_decisions(self, question: str) -> Sequence[str]:
        """A word counts for more the fewer records have it."""
        asked = _terms(question)
        shared = {
            path: asked & _terms(f"{page.title} {page.decision}") for path, (page, _) in self._records.items()
        }
        spread = Counter(term for terms in shared.values() for term in terms)
        scores = {
            path: sum(log(1 + len(shared) / spread[t]) for t in sorted(ts)) for path, ts in shared.items()
        }
        return sorted(filter(scores.get, scores), key=lambda path: -scores[path])[:_MOST_BY_WORDS]


def _terms(text: str) -> set[str]:
    return {word or pair for word, pair in _TERM.findall(text.lower())} - set(_COMMON.split())
