"""What a council remembers of its findings from one round to the next."""

from collections.abc import Iterable, Sequence

from harnessctl.councils.case import Case
from harnessctl.councils.loop import is_round
from harnessctl.councils.merging import plain
from harnessctl.councils.rollup import holds_up
from harnessctl.records.findings import Finding
from harnessctl.records.history import History, Remembered, Snapshot
from harnessctl.records.verdicts import Verdict

# Closed findings are kept only so that they get their ids back, and can be waived.
_CLOSED_KEPT = 500


class Memory:
    def __init__(self, case: Case, history: History) -> None:
        self._case = case
        self._history = history
        self._base = case.dossier.change.base if case.dossier.change else None
        self.known = {entry.finding.id: entry for entry in history.findings}

    def blockers(self) -> list[Finding]:
        """The open ones, those whose content has come back, and the waived in case a waiver has lapsed."""
        live = (
            entry for entry in self._history.findings if self._is_live(entry) or self._has_come_back(entry)
        )
        return [self._inherited(entry) for entry in live if self._concerns(entry)]

    def just_fixed(self) -> list[Finding]:
        """Those that an earlier run found fixed by this very content."""
        entries = self._history.findings
        return [
            e.finding for e in entries if e.finding.status == "fixed" and e.ruled_on == self._case.content
        ]

    def fixed_earlier(self) -> list[Finding]:
        """Model findings that were found fixed in other content."""
        fixed = filter(self._was_fixed_earlier, self._history.findings)
        return [entry.finding for entry in fixed if not self._has_come_back(entry)]

    def was_raised_on_this(self, name: str) -> bool:
        return self.known[name].raised_on == self._case.content

    def overrules(self, finding: Finding) -> bool:
        """Whether a vote lets go of a blocker that has survived examination, as an older vote may."""
        entry = self.known.get(finding.id)
        if finding.stands or finding.waived or not (entry and self._is_proven(entry)):
            return False
        return finding.status != "fixed" or (
            self.is_settled(finding.id) and not self.base_has_moved(finding.id)
        )

    def base_has_moved(self, name: str) -> bool:
        """After a rebase the change can be the same, and the code that it relies on mended."""
        then = self.raised_on(name)
        return bool(then and self._base and then.base != self._base)

    def is_settled(self, name: str) -> bool:
        """Whether it has already survived examination on this content. Asking again would be a reroll."""
        entry = self.known.get(name)
        if entry is None or not self._is_proven(entry):
            return False
        return self._case.content in (entry.raised_on, entry.ruled_on)

    def raised_on(self, name: str) -> Snapshot | None:
        """With the finding's own base, since the same content can be reviewed on several."""
        entry = self.known.get(name)
        then = entry and self._history.snapshots.get(entry.raised_on)
        return then.model_copy(update={"base": entry.base or then.base}) if entry and then else None

    def last_reviewed(self) -> Snapshot | None:
        return self._history.snapshots.get(self._history.last_content or "")

    def with_status(self, finding: Finding) -> Finding:
        entry = self.known.get(finding.id)
        if entry and entry.finding.stands and finding.status == "new":
            return finding.model_copy(update={"status": self._inherited(entry).status})
        return finding

    def remember(self, findings: Sequence[Finding], *, passed: bool, unruled: Iterable[str] = ()) -> None:
        """`unruled` are those that stand only because no examiner could be asked."""
        unruled, content = set(unruled), self._case.content
        entries = dict(self.known)
        for finding in findings:
            before = entries.pop(finding.id, None)
            continues = before is not None and (
                before.finding.stands or before.finding.waived or finding.status != "new"
            )
            # With its snapshot gone, nothing could be shown to have changed since.
            is_adrift = before and before.raised_on not in self._history.snapshots
            starts_again = is_adrift and finding.stands and finding.examined and finding.id not in unruled
            first = before if continues and not starts_again else None
            entries[finding.id] = Remembered(
                finding=finding,
                open=not passed and finding.stands and holds_up(self._case.venue.council, finding),
                raised_on=first.raised_on if first else content,
                base=first.base if first else self._base,
                ruled_on=(before and before.ruled_on) if finding.id in unruled else content,
            )
        closed = [name for name, entry in entries.items() if not self._is_wanted(entry)]
        forgotten = set(closed[:-_CLOSED_KEPT])
        self._history.findings = [entry for name, entry in entries.items() if name not in forgotten]

    def keep_snapshot(self, snapshot: Snapshot, verdict: Verdict | None = None) -> None:
        history, content = self._history, self._case.content
        if earlier := history.snapshots.get(content):
            snapshot.reviewed_by = earlier.reviewed_by | snapshot.reviewed_by
        if verdict and is_round(verdict) and snapshot.reviewed_by:
            history.last_content = content
        live = filter(self._is_wanted, history.findings)
        wanted = {history.last_content, *(entry.raised_on for entry in live if not entry.finding.check)}
        snapshots = history.snapshots | {content: snapshot}
        history.snapshots = {key: kept for key, kept in snapshots.items() if key in wanted}

    def _is_live(self, entry: Remembered) -> bool:
        finding = entry.finding
        still_there = finding.line is not None and not finding.check
        return entry.open or (finding.waived and still_there and holds_up(self._case.venue.council, finding))

    def _is_proven(self, entry: Remembered) -> bool:
        return entry.finding.examined and (entry.open or self._has_come_back(entry))

    def _was_fixed_earlier(self, entry: Remembered) -> bool:
        finding = entry.finding
        return finding.status == "fixed" and not finding.check and entry.ruled_on != self._case.content

    def _has_come_back(self, entry: Remembered) -> bool:
        """It was fixed, and now the very content that it was raised on is here again, on the same base."""
        is_same = (entry.raised_on, entry.base) == (self._case.content, self._base)
        return is_same and self._was_fixed_earlier(entry)

    def _is_wanted(self, entry: Remembered) -> bool:
        return self._is_live(entry) or entry.ruled_on == self._case.content

    def _inherited(self, entry: Remembered) -> Finding:
        is_new = entry.finding.status == "new" and entry.raised_on == self._case.content
        status = "new" if is_new else "open"
        return entry.finding.model_copy(update={"status": status, "demoted": None, "waived": False})

    def _concerns(self, entry: Remembered) -> bool:
        """One branch can carry unrelated changes in turn; `review` holds each to its own blockers."""
        then, change = self._history.snapshots.get(entry.raised_on), self._case.dossier.change
        if self._case.venue.epic_id or not then or not change or then.base == change.base:
            return True
        if any(path in then.lines for file in change.files for path in (file.path, file.old_path)):
            return True
        fault = plain(entry.finding.quote)
        added = (plain("".join(text for _, text in file.added)) for file in change.files)
        return bool(fault) and any(fault in text for text in added)
