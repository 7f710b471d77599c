"""The decision records on disk: a page for people to read and edit, the transcript, and its JSON."""

import posixpath
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from itertools import count
from urllib.parse import quote

from harnessctl.documents.decision_page import NUMBERED, DecisionPage
from harnessctl.documents.decisions import StoredDecision, decision_folders, is_numbered, stored_decisions
from harnessctl.records.decisions import Decision, Synthesis
from harnessctl.records.errors import HarnessError
from harnessctl.records.text import first_few, whole_word_slug
from harnessctl.workspace.files import parse_record, read_text
from harnessctl.workspace.policy.model import Policy
from harnessctl.workspace.root import Workspace
from harnessctl.workspace.writing import write_atomic, write_record

SEAT_RECORDS = "deliberations"
_TOPIC_LENGTH = 60
_DATE = re.compile(r"\bdate\W{1,6}(\d{4}-\d\d-\d\d)", re.IGNORECASE)


class Archive:
    def __init__(self, workspace: Workspace, policy: Policy) -> None:
        self._workspace = workspace
        self._policy = policy

    def all(self) -> list[Decision]:
        """Oldest first."""
        decisions = map(self.load, stored_decisions(self._workspace, self._policy))
        return sorted(decisions, key=lambda decision: (decision.timestamp, decision.id))

    def find(self, name: str) -> StoredDecision:
        """By path, file name or number, or any part of a name that only one record has."""
        stored = {
            one.path.lower().removesuffix(".md"): one
            for one in stored_decisions(self._workspace, self._policy)
        }
        path = name.lower().removesuffix(".md").removesuffix(".json")
        wanted, names = posixpath.basename(path), {key: posixpath.basename(key) for key in stored}
        number = re.fullmatch(r"(?:adr\W?)?(\d{1,5})", wanted)
        matches = (
            [key for key in stored if key == path]
            or [key for key in stored if names[key] == wanted]
            or [key for key in stored if number and _number(key) == int(number[1])]
            or [key for key in stored if wanted and wanted in names[key]]
        )
        if not matches:
            raise HarnessError(f"There is no decision {name!r}", "See `harnessctl decision list`.")
        if len(matches) > 1:
            raise HarnessError(f"{name!r} fits several decisions", f"Name one: {first_few(matches)}.")
        return stored[matches[0]]

    def load(self, stored: StoredDecision) -> Decision:
        """The files may have been moved or renamed since they were written, and the status edited."""
        page = stored.page or DecisionPage(stored.path, "")
        if stored.debate:
            decision = parse_record(self._workspace.files.read(stored.debate) or b"", Decision, stored.debate)
        else:
            day, synthesis = _DATE.search(page.text), Synthesis(decision=page.decision.strip() or page.title)
            decision = Decision(question=page.title, timestamp=day[1] if day else "", synthesis=synthesis)
        place = {"id": page.name, "path": page.path, "transcript": page.transcript, "status": stored.status}
        return decision.model_copy(update=place)

    def of_seat(self, link: str) -> Decision | None:
        """The record behind a gate seat's vote, which is kept apart from the decisions."""
        path = self._workspace.root / link
        is_link = path.parent.name == SEAT_RECORDS and path.is_file()
        return parse_record(path.read_bytes(), Decision, link) if is_link else None

    def add(
        self,
        decision: Decision,
        page: Callable[[Decision, DecisionPage | None], str],
        transcript: Callable[[Decision], str],
    ) -> None:
        """Names the decision and writes its files. `page` is also given the record whose form to follow.

        A folder of numbered records gets the page alone, and the debate goes to the harness folder.
        """
        folder = decision_folders(self._workspace, self._policy)[0]
        dated = f"{date.today()}_{_topic(decision.question)}"
        with self._workspace.lock("decisions"):
            if numbered := list(filter(is_numbered, self._workspace.files.under(folder))):
                last = max(numbered, key=lambda path: _number(path) or 0)
                like = DecisionPage(last, self.read(last))
                title = (decision.synthesis and decision.synthesis.title) or decision.question
                decision.path = self._claim(f"{folder}/{_next_number(like.name)}{_topic(title)}")
                decision.transcript = debate = self._claim(
                    self._workspace.path("decisions", "transcripts", dated)
                )
            else:
                like, decision.path = None, self._claim(f"{folder}/{dated}")
                debate = decision.path
                decision.transcript = self._claim(f"{folder}/transcripts/{DecisionPage(debate, '').name}")
            decision.id = DecisionPage(decision.path, "").name
            write_record(self._workspace.disk(debate).with_suffix(".json"), decision)
            self.write(decision.transcript, transcript(decision))
            self.write(decision.path, page(decision, like))

    def save(self, stored: StoredDecision, decision: Decision) -> None:
        assert stored.debate
        write_record(self._workspace.disk(stored.debate), decision)

    def read(self, path: str) -> str:
        return read_text(self._workspace.files, path) or ""

    def write(self, path: str, text: str) -> None:
        """With the line endings that the file has. Text that was read with loss is never written back."""
        old = self._workspace.files.read(path) or b""
        if old.decode(errors="replace").encode() != old:
            raise HarnessError("The file is not UTF-8, so it cannot be edited", "Save it as UTF-8.", path)
        write_atomic(self._workspace.disk(path), text.replace("\n", _line_ending(old)))

    def append(self, path: str, section: str) -> None:
        """As bytes, so that people's edits stay as they saved them."""
        old = self._workspace.files.read(path) or b""
        added = ("\n" if old.endswith(b"\n") else "\n\n") + section
        write_atomic(self._workspace.disk(path), old + added.replace("\n", _line_ending(old)).encode())

    def _claim(self, stem: str) -> str:
        """A page that no other run has. Exclusive creation holds even between runs that share no lock."""
        for number in count(1):
            page = self._workspace.disk(path := f"{stem}.md" if number == 1 else f"{stem}-{number}.md")
            page.parent.mkdir(parents=True, exist_ok=True)
            if not page.with_suffix(".json").exists():
                with suppress(FileExistsError):
                    page.touch(exist_ok=False)
                    break
        return path


def link(source: str, target: str) -> str:
    """The address of one file of the repository, as written in another."""
    return quote(posixpath.relpath(target, posixpath.dirname(source) or "."))


def _line_ending(data: bytes) -> str:
    return "\r\n" if b"\r\n" in data else "\n"


def _number(path: str) -> int | None:
    numbered = NUMBERED.match(posixpath.basename(path))
    return int(numbered[2]) if numbered else None


def _next_number(name: str) -> str:
    """With the prefix, width and separator of the last record."""
    numbered = NUMBERED.match(f"{name}-")
    assert numbered
    return f"{numbered[1]}{int(numbered[2]) + 1:0{len(numbered[2])}}{numbered[3]}"


def _topic(question: str) -> str:
    return whole_word_slug(question, _TOPIC_LENGTH) or "decision"
