"""Opens each changed file and settles it: excluded by a rule, read, or unread with the reason."""

from codecs import BOM_UTF8
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory

from harnessctl.changes.content_kinds import as_utf8, is_lfs_pointer, mixes_encodings, wide_encoding
from harnessctl.changes.delta import Delta, paths_in
from harnessctl.changes.exemptions import Exemptions, Version, rule_for
from harnessctl.changes.patches import Differ, Patch, parse_patch
from harnessctl.workspace.git.repository import EXECUTABLE, SUBMODULE, SYMLINK, Entry, TreeFiles

MIB = 1024 * 1024
MAX_FILE_BYTES = 16 * MIB
MAX_TOTAL_BYTES = 128 * MIB
MAX_FILE_DIFF_BYTES = 4 * MIB
MAX_TOTAL_DIFF_BYTES = 16 * MIB
MAX_FILE_DIFF_LINES = 150_000
MAX_TOTAL_DIFF_LINES = 500_000

_SIDES = attrgetter("old"), attrgetter("new")
_MODES = {EXECUTABLE: "an executable file", SYMLINK: "a symbolic link", SUBMODULE: "a submodule"}


@dataclass
class Reading:
    excluded: str | None = None
    unread: str | None = None
    notes: list[str] = field(default_factory=list)
    # The plain diff, and the one with whole functions.
    diffs: tuple[bytes, bytes | None] | None = None
    is_too_large_to_compare: bool = False
    # UTF-16 or UTF-32, if the change is what saves it so.
    newly_wide: str | None = None

    @cached_property
    def patch(self) -> Patch:
        """Parsed on demand, since a replay needs only the file's standing."""
        patch = parse_patch(*self.diffs) if self.diffs else Patch()
        notes = "".join(f"\\ {note}\n" for note in self.notes)
        patch.text = "" if self.excluded or self.unread else notes + patch.text
        return patch

    def give_up(self, reason: str) -> None:
        """On comparing it."""
        self.unread, self.is_too_large_to_compare = None if self.excluded else reason, True


def read_files(
    deltas: Sequence[Delta], base: TreeFiles, exemptions: Exemptions, unsent: Collection[str]
) -> list[Reading]:
    """A reading for each delta. `unsent` are harnessctl's settings that git does not track."""
    listed = exemptions.listed(paths_in(deltas))
    readings = []
    # Excluded files are compared too, for the checks, but never at the cost of one that must be read.
    room = {True: MAX_TOTAL_BYTES, False: MAX_TOTAL_BYTES}
    with TemporaryDirectory(prefix="harnessctl-") as folder:
        differ = Differ(Path(folder))
        for number, delta in enumerate(base.repository.read_ahead(deltas, *_SIDES)):
            old = _open(base, delta.old_path or delta.path, delta.old)
            new = _open(base, delta.path, delta.new)
            reading, texts = _settle(old, new, listed)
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


def _open(tree: TreeFiles, path: str, entry: Entry | None) -> Version | None:
    if entry is None:
        return None
    fits = entry.mode != SUBMODULE and tree.repository.blob_size(entry.blob) <= MAX_FILE_BYTES
    return Version(path, entry.mode, tree.repository.blob(entry.blob) if fits else None)


def _settle(
    old: Version | None, new: Version | None, listed: dict[str, str]
) -> tuple[Reading, tuple[bytes, bytes] | None]:
    """The file's standing, and the two texts to compare if there are any."""
    rules = [rule_for(version, listed) for version in (old, new) if version]
    before, after = _text(old), _text(new)
    # A rule must hold before and after, or a rename would take source out of sight.
    reading = Reading(excluded=rules[-1] if all(rules) or not before else None, notes=_notes(old, new))
    if new and new.data and not (old and old.data and wide_encoding(old.data)):
        reading.newly_wide = wide_encoding(new.data)
    if new and after is None:
        if not rules[-1]:
            reading.unread = _why_unreadable(new)
            return reading, None
        reading.notes.append("It is no longer text")
    if not new and before is None:
        reading.notes.append("It was not text")
    # If nobody read the old content, all of the new is shown.
    was_unread = old and new and rules[0] and not reading.excluded
    return reading, (b"" if was_unread else before or b"", after or b"")


def _text(version: Version | None) -> bytes | None:
    if version is None or version.data is None or is_lfs_pointer(version.data):
        return None
    return as_utf8(version.data)


def _why_unreadable(version: Version) -> str:
    if version.mode == SUBMODULE:
        return "it is a submodule"
    if version.data is None:
        return f"it is larger than {_mib(MAX_FILE_BYTES)}"
    if is_lfs_pointer(version.data):
        return "its content is in Git LFS"
    return (
        "it is not text, or it mixes encodings and must be saved as UTF-8"
        if mixes_encodings(version.data)
        else "it is not text"
    )


def unreadable_files(tree: TreeFiles, exemptions: Exemptions) -> list[str]:
    """Those that would go unread if a change touched them."""
    listed = exemptions.listed(list(tree.entries))
    versions = (_open(tree, path, tree.entries[path]) for path in tree.read_ahead(tree.entries))
    return [each.path for each in versions if each and _text(each) is None and not rule_for(each, listed)]


def _notes(old: Version | None, new: Version | None) -> list[str]:
    """What changed that the lines do not show."""
    notes = []
    was, now = (_MODES.get(side.mode, "a plain file") if side else None for side in (old, new))
    if was and now and was != now:
        notes.append(f"Was {was}, is now {now}")
    elif new and new.mode == SYMLINK:
        notes.append("A symbolic link: the text is its target")
    elif new and new.mode == EXECUTABLE and not old:
        notes.append("An executable file")
    return notes + _form_notes((old and old.data) or b"", new.data) if new and new.data else notes


def _form_notes(old: bytes, new: bytes) -> list[str]:
    """In a new file, a byte order mark and CRLF matter only to a script."""
    notes, is_compared = [], bool(old) or new.removeprefix(BOM_UTF8).startswith(b"#!")
    if (encoding := wide_encoding(new)) != wide_encoding(old):
        return [f"It is saved as {encoding}" if encoding else f"It is no longer {wide_encoding(old)}"]
    if is_compared and old.startswith(BOM_UTF8) != (has_mark := new.startswith(BOM_UTF8)):
        notes.append(f"It {'now starts' if has_mark else 'no longer starts'} with a byte order mark")
    if is_compared and (b"\r\n" in old) != (crlf := b"\r\n" in new):
        notes.append(f"Line endings are now {'CRLF' if crlf else 'LF'}")
    return notes


def _attach(readings: list[Reading], diffs: dict[int, tuple[bytes, bytes | None]]) -> None:
    size = lines = 0
    for number in sorted(diffs, key=lambda number: (bool(readings[number].excluded), number)):
        reading, (plain, with_functions) = readings[number], diffs.pop(number)
        totals = size + len(plain), lines + plain.count(b"\n")
        if not _fits(plain):
            limit = f"{_mib(MAX_FILE_DIFF_BYTES)} or {MAX_FILE_DIFF_LINES:,} lines"
            reading.give_up(f"its diff passes {limit}")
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
