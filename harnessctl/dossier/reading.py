"""Opens each changed file and settles it: excluded by a rule, read, or unread with the reason."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory

from harnessctl.dossier.delta import Delta
from harnessctl.dossier.exclusions import Exclusions, Side
from harnessctl.dossier.file_kinds import has_binary_name
from harnessctl.dossier.patches import Differ, Patch, parse_patch
from harnessctl.workspace.git import EXECUTABLE, SUBMODULE, SYMLINK, Entry, TreeFiles

MIB = 1024 * 1024
MAX_FILE_BYTES = 16 * MIB
MAX_TOTAL_BYTES = 128 * MIB
MAX_FILE_DIFF_BYTES = 4 * MIB
MAX_TOTAL_DIFF_BYTES = 16 * MIB
MAX_FILE_DIFF_LINES = 150_000
MAX_TOTAL_DIFF_LINES = 500_000

_EXCLUDE_IT = "list it under `exclude` in the policy"
_SIDES = attrgetter("old"), attrgetter("new")
_MODES = {EXECUTABLE: "an executable file", SYMLINK: "a symbolic link", SUBMODULE: "a submodule"}


@dataclass
class Reading:
    excluded: str | None = None
    unread: str | None = None
    notes: list[str] = field(default_factory=list)
    # The plain diff, and the one with whole functions.
    diffs: tuple[bytes, bytes | None] | None = None

    @cached_property
    def patch(self) -> Patch:
        """Parsed on demand, since a replay needs only the file's standing."""
        patch = parse_patch(*self.diffs) if self.diffs else Patch()
        notes = "".join(f"\\ {note}\n" for note in self.notes)
        patch.text = "" if self.excluded or self.unread else notes + patch.text
        return patch

    def give_up(self, reason: str) -> None:
        self.unread = None if self.excluded else reason


def read_files(
    deltas: Sequence[Delta], base: TreeFiles, globs: Sequence[str], unsent: Collection[str]
) -> list[Reading]:
    """A reading for each delta. `unsent` are harnessctl's settings that git does not track."""
    exclusions = Exclusions(base, globs, deltas)
    readings = []
    # Excluded files are compared too, for the checks, but never at the cost of one that must be read.
    room = {True: MAX_TOTAL_BYTES, False: MAX_TOTAL_BYTES}
    with TemporaryDirectory(prefix="harnessctl-") as folder:
        differ = Differ(Path(folder))
        for number, delta in enumerate(base.repository.read_ahead(deltas, *_SIDES)):
            old = _open(base, delta.old_path or delta.path, delta.old)
            new = _open(base, delta.path, delta.new)
            reading, texts = _settle(old, new, exclusions)
            if delta.path in unsent:
                reading.excluded, reading.unread = "harness-data", None
            readings.append(reading)
            if texts is None or texts[0] == texts[1]:
                continue
            if (size := sum(map(len, texts))) > room[not reading.excluded]:
                reading.give_up(f"the changed files pass {_mib(MAX_TOTAL_BYTES)} in all; split the change")
            else:
                room[not reading.excluded] -= size
                differ.add(number, delta.path, *texts)
        _attach(readings, differ.compare())
    return readings


def _open(tree: TreeFiles, path: str, entry: Entry | None) -> Side | None:
    if entry is None:
        return None
    fits = entry.mode != SUBMODULE and tree.repository.blob_size(entry.blob) <= MAX_FILE_BYTES
    return Side(path, entry.mode, tree.repository.blob(entry.blob) if fits else None)


def _settle(
    old: Side | None, new: Side | None, exclusions: Exclusions
) -> tuple[Reading, tuple[bytes, bytes] | None]:
    """The file's standing, and the two texts to compare if there are any."""
    sides = [side for side in (old, new) if side]
    rules = [exclusions.rule(side, at_base=old) for side in sides]
    # A rule must hold before and after, or a rename or a NUL byte would take source out of sight.
    held_no_source = old is not None and (old.data == b"" or has_binary_name(old.path))
    reading = Reading(excluded=rules[-1] if all(rules) or held_no_source else None, notes=_notes(old, new))
    if "credentials" in rules and not reading.excluded:
        reading.give_up("it became, or stopped being, a credential file, which is never sent; move it apart")
        return reading, None
    if old and new and not reading.excluded and (rules[0] or not old.is_text):
        old, sides = None, [new]  # Nobody read the old content, so all of the new is shown.
    sides = [side for side in sides if side.mode != SUBMODULE]
    if any(side.data is None for side in sides):
        reading.give_up(f"it is larger than {_mib(MAX_FILE_BYTES)}; {_EXCLUDE_IT}")
    elif all(side.is_text for side in sides):
        return reading, ((old and old.data) or b"", (new and new.data) or b"")
    elif new is None:
        reading.excluded = reading.excluded or "binary"
    else:
        reading.give_up(
            f"it should be text but holds binary data or UTF-16; save it as UTF-8, or {_EXCLUDE_IT}"
        )
    return reading, None


def _notes(old: Side | None, new: Side | None) -> list[str]:
    """What changed that the lines do not show."""
    notes = []
    was, now = (_MODES.get(side.mode, "a plain file") if side else None for side in (old, new))
    if was and now and was != now:
        notes.append(f"Was {was}, is now {now}")
    elif new and new.mode == SYMLINK:
        notes.append("A symbolic link: the text is its target")
    elif new and new.mode == EXECUTABLE and not old:
        notes.append("An executable file")
    if old and new and old.data and new.data and (b"\r\n" in old.data) != (crlf := b"\r\n" in new.data):
        notes.append(f"Line endings are now {'CRLF' if crlf else 'LF'}")
    return notes


def _attach(readings: list[Reading], diffs: dict[int, tuple[bytes, bytes | None]]) -> None:
    size = lines = 0
    for number in sorted(diffs, key=lambda number: (bool(readings[number].excluded), number)):
        reading, (plain, with_functions) = readings[number], diffs.pop(number)
        totals = size + len(plain), lines + plain.count(b"\n")
        if not _fits(plain):
            limit = f"{_mib(MAX_FILE_DIFF_BYTES)} or {MAX_FILE_DIFF_LINES:,} lines"
            reading.give_up(f"its diff passes {limit}; {_EXCLUDE_IT}")
        elif totals[0] > MAX_TOTAL_DIFF_BYTES or totals[1] > MAX_TOTAL_DIFF_LINES:
            limit = f"{_mib(MAX_TOTAL_DIFF_BYTES)} or {MAX_TOTAL_DIFF_LINES:,} lines"
            reading.give_up(f"the diffs pass {limit} in all; split the change")
        else:
            size, lines = totals
            widen = with_functions and not reading.excluded and _fits(with_functions)
            reading.diffs = plain, with_functions if widen else None


def _fits(diff: bytes) -> bool:
    return len(diff) <= MAX_FILE_DIFF_BYTES and diff.count(b"\n") <= MAX_FILE_DIFF_LINES


def _mib(size: int) -> str:
    return f"{size / MIB:g} MiB"
