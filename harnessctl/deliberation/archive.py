"""The decisions folder: a Markdown page for people to read and edit, and its JSON beside it."""

from collections.abc import Callable
from contextlib import suppress
from datetime import date
from itertools import count
from pathlib import Path, PurePosixPath

from harnessctl.dossier.decisions import decisions_folder, page_of, stored_decisions
from harnessctl.records.decisions import Decision, FollowUp, Outcome
from harnessctl.records.errors import HarnessError
from harnessctl.records.text import slugify
from harnessctl.workspace.files import parse_record
from harnessctl.workspace.policy import Policy
from harnessctl.workspace.root import Workspace
from harnessctl.workspace.writing import write_atomic, write_record

SEAT_RECORDS = "deliberations"
_TOPIC_LENGTH = 60


class Archive:
    def __init__(self, workspace: Workspace, policy: Policy) -> None:
        self._workspace = workspace
        self._policy = policy

    def all(self) -> list[Decision]:
        """Oldest first."""
        decisions = [_parsed(path, data) for path, data in stored_decisions(self._workspace, self._policy)]
        return sorted(decisions, key=lambda decision: (decision.timestamp, decision.id))

    def find(self, name: str) -> Decision:
        """By id or file name, or any part of an id that only one record has."""
        wanted = Path(name).name.removesuffix(".md").removesuffix(".json").lower()
        stored = stored_decisions(self._workspace, self._policy)
        records = {PurePosixPath(path).stem.lower(): (path, data) for path, data in stored}
        matches = [wanted] if wanted in records else [key for key in records if wanted and wanted in key]
        if not matches:
            raise HarnessError(f"There is no decision {name!r}", "See `harnessctl decision list`.")
        if len(matches) > 1:
            raise HarnessError(f"{name!r} fits several decisions", f"Name one: {', '.join(matches[:10])}.")
        return _parsed(*records[matches[0]])

    def of_seat(self, link: str) -> Decision | None:
        """The record behind a gate seat's vote, which is kept apart from the decisions."""
        path = self._workspace.root / link
        is_link = path.parent.name == SEAT_RECORDS and path.is_file()
        return parse_record(path.read_bytes(), Decision, link) if is_link else None

    def add(self, decision: Decision, page: Callable[[Decision], str]) -> None:
        """Gives the decision a name that no other has, and writes both files."""
        folder = decisions_folder(self._workspace, self._policy)
        stem = f"{date.today()}_{_topic(decision.question)}"
        for number in count(1):
            decision.id = stem if number == 1 else f"{stem}-{number}"
            decision.path = f"{folder}/{decision.id}.md"
            if _claim(target := self._workspace.disk(decision.path)):
                write_atomic(target, page(decision))
                write_record(target.with_suffix(".json"), decision)
                return

    def amend(
        self,
        name: str,
        entry: FollowUp | Outcome,
        page: Callable[[Decision], str],
        section: Callable[[Decision, FollowUp | Outcome], str],
    ) -> Decision:
        """Appends to the page and never rewrites it, since people edit it."""
        with self._workspace.lock("decisions"):
            decision = self.find(name)
            assert decision.path
            target = self._workspace.disk(decision.path)
            old = target.read_bytes() if target.is_file() else page(decision).encode()
            if isinstance(entry, Outcome):
                decision.outcomes.append(entry)
            else:
                decision.follow_ups.append(entry)
            added = ("\n" if old.endswith(b"\n") else "\n\n") + section(decision, entry)
            write_atomic(target, old + added.replace("\n", "\r\n" if b"\r\n" in old else "\n").encode())
            write_record(target.with_suffix(".json"), decision)
        return decision


def _topic(question: str) -> str:
    """Cut between words, in a script that has spaces."""
    slug = slugify(question, _TOPIC_LENGTH + 1)
    if len(slug) > _TOPIC_LENGTH:
        slug = slug.rpartition("-")[0] or slug[:_TOPIC_LENGTH]
    return slug or "decision"


def _parsed(path: str, data: bytes) -> Decision:
    """The files may have been moved or renamed since they were written."""
    place = {"id": PurePosixPath(path).stem, "path": page_of(path)}
    return parse_record(data, Decision, path).model_copy(update=place)


def _claim(page: Path) -> bool:
    """Exclusive creation, which holds even between runs that share no lock folder."""
    page.parent.mkdir(parents=True, exist_ok=True)
    if not page.with_suffix(".json").exists():
        with suppress(FileExistsError):
            page.touch(exist_ok=False)
            return True
    return False
