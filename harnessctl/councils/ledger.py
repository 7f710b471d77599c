"""Where a council's history, waivers, verdict and votes are kept, and which copies can be believed."""

import json
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Literal, TypeVar

from harnessctl.councils.venue import Venue
from harnessctl.records.base import Record
from harnessctl.records.errors import HarnessError
from harnessctl.records.findings import Waiver
from harnessctl.records.history import History
from harnessctl.records.verdicts import Override, Verdict
from harnessctl.records.votes import Vote
from harnessctl.workspace.files import Files, parse_record, read_record
from harnessctl.workspace.git import Repository
from harnessctl.workspace.pipeline import in_ci, pipeline_id
from harnessctl.workspace.waivers import WAIVERS_FILE, Waivers
from harnessctl.workspace.writing import locked, write_record

VERDICT, HISTORY, VOTES = "verdict-{}.json", "history-{}.json", "votes-{}"
LAST_RUN, REVIEW = "last-{}.json", "review"
RecordT = TypeVar("RecordT", bound=Record)


class LastRun(Record):
    """A private copy of the latest verdict: the proof that it was made here, and the means to replay it."""

    schema_version: Literal[1] = 1
    verdict: Verdict
    votes: list[Vote]
    replay_key: str | None = None
    tree: str | None = None


class Ledger:
    def __init__(self, venue: Venue) -> None:
        self._venue = venue
        self._private = venue.private / (venue.epic_id or REVIEW)
        self._last_run = self._private / LAST_RUN.format(venue.council.type)

    def lock(self) -> AbstractContextManager[None]:
        """Held for a whole run, so that a second one waits and then replays it."""
        return locked(self._private / f"{self._venue.council.type}.lock")

    def history(self) -> History:
        venue = self._venue
        if self._history_is_private and (kept := _read(self._history_file, History)):
            return kept
        stored = venue.epic_id and read_record(venue.trusted.files, venue.path(HISTORY), History)
        return stored or History()

    def save_history(self, history: History) -> None:
        write_record(self._history_file, history)

    def waivers(self) -> list[Waiver]:
        venue = self._venue
        committed = read_record(venue.trusted.files, venue.trusted.path(WAIVERS_FILE), Waivers)
        granted = _read(self._waivers_file, Waivers) if venue.guarded else None
        sources = [source for source in (committed, granted) if source]
        return [waiver for source in sources for waiver in source.in_force(venue.council.type, venue.epic_id)]

    def add_waiver(self, waiver: Waiver) -> Path:
        with self._venue.local.lock(WAIVERS_FILE):
            waivers = _read(self._waivers_file, Waivers) or Waivers()
            waivers.add(waiver)
            write_record(self._waivers_file, waivers)
        return self._waivers_file

    def last_run(self) -> LastRun | None:
        # It is only a cache: without it the run is replayed request by request.
        with suppress(HarnessError):
            return _read(self._last_run, LastRun)
        return None

    def withdraw_verdict(self) -> None:
        """So that an older pass cannot outlive a crash or a full disk, on file or by being replayed."""
        if (last := self.last_run()) and last.verdict.passed:
            self._last_run.unlink()
        if self._venue.epic_id:
            self._venue.local.disk(self._venue.path(VERDICT)).unlink(missing_ok=True)

    def withdraw_pass(self) -> None:
        """Whether it was made here or came with a commit. A person's override stays."""
        verdicts: list[Verdict | None] = [last.verdict] if (last := self.last_run()) else []
        if self._venue.epic_id:
            with suppress(HarnessError):  # An unreadable file is no pass.
                verdicts.append(self.verdict_in(self._venue.local.files))
        if any(verdict and verdict.passed and not verdict.override for verdict in verdicts):
            self.withdraw_verdict()

    def save_run(self, run: LastRun) -> None:
        write_record(self._last_run, run)

    def save_verdict(self, verdict: Verdict) -> None:
        if self._venue.epic_id:
            write_record(self._venue.local.disk(self._venue.path(VERDICT)), verdict)

    def save_votes(self, votes: Sequence[Vote], seats: Sequence[str]) -> list[str]:
        """Writes the votes, and removes our own for seats that no longer sit."""
        if not self._venue.epic_id:
            return [vote.role for vote in votes]  # `review` writes nothing into the work tree.
        local, folder = self._venue.local, self._venue.path(VOTES)
        for path in local.files.under(folder):
            if Path(path).stem not in seats and _is_ours(local.files.read(path)):
                local.disk(path).unlink()
        paths = [f"{folder}/{vote.role}.json" for vote in votes]
        for path, vote in zip(paths, votes, strict=True):
            write_record(local.disk(path), vote)
        return paths

    def verdict_in(self, files: Files) -> Verdict | None:
        """None also for another tool's verdict, which says nothing of what it judged."""
        path = self._venue.path(VERDICT)
        record = read_record(files, path, Record)
        return read_record(files, path, Verdict) if record and hasattr(record, "digest") else None

    def trusted_verdict(self) -> Verdict | None:
        """In CI, only one that this pipeline made or that is at the policy ref."""
        venue = self._venue
        on_disk = self.verdict_in(venue.local.files)
        if not (venue.guarded or in_ci()) or (on_disk and self._was_made_here(on_disk)):
            return on_disk
        return self.verdict_in(venue.trusted.files) if venue.guarded else None

    def can_believe(self, override: Override) -> bool:
        """In CI with no policy ref, nothing tells a merged override from one that the change committed."""
        venue = self._venue
        if self._history_is_private or not (in_ci() and venue.local.in_git):
            return True
        repository = Repository(venue.local.root)
        committed = repository.head and read_record(repository.tree("HEAD"), venue.path(HISTORY), History)
        return not (committed and override in committed.overrides)

    def _was_made_here(self, verdict: Verdict) -> bool:
        if (last := self.last_run()) and last.verdict == verdict:
            return True
        # Another job of this pipeline may hand one over as an artifact; a committed one cannot be from it.
        if verdict.pipeline is None or verdict.pipeline != pipeline_id() or not self._venue.local.in_git:
            return False
        committed = self.verdict_in(Repository(self._venue.local.root).tree("HEAD"))
        return committed is None or committed.pipeline != verdict.pipeline

    @property
    def _history_is_private(self) -> bool:
        return self._venue.guarded or not self._venue.epic_id

    @property
    def _history_file(self) -> Path:
        if self._history_is_private:
            return self._private / HISTORY.format(self._venue.council.type)
        return self._venue.local.disk(self._venue.path(HISTORY))

    @property
    def _waivers_file(self) -> Path:
        local = self._venue.local
        return (
            self._venue.private / WAIVERS_FILE
            if self._venue.guarded
            else local.disk(local.path(WAIVERS_FILE))
        )


def _read(path: Path, model: type[RecordT]) -> RecordT | None:
    return parse_record(path.read_bytes(), model, str(path)) if path.is_file() else None


def _is_ours(data: bytes | None) -> bool:
    with suppress(ValueError, TypeError):
        return {"schema_version", "digest"} <= set(json.loads(data or b""))
    return False
