"""The names that a changed file uses, and the definitions that it alters."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from harnessctl.dossier.change import ChangedFile
from harnessctl.dossier.path_kinds import is_test
from harnessctl.dossier.source_code import defined_name, enclosing, family, is_comment, used_names

_CONSTRUCTORS = ("__init__", "__post_init__", "__new__", "constructor", "initialize", "__construct", "new")
_TYPE_WORDS = frozenset({"class", "struct", "interface", "enum", "trait", "module", "record", "object"})


class Need(IntEnum):
    """Why a reviewer would look a name up, most pressing first."""

    REMOVED = 0
    REDECLARED = 1
    CALLED = 2
    ALTERED = 3
    MENTIONED = 4
    CALLED_NEARBY = 5


@dataclass
class Symbols:
    """What to find for one file: the definitions of `uses`, and the callers of `alters`."""

    uses: dict[str, Need] = field(default_factory=dict)
    alters: dict[str, Need] = field(default_factory=dict)


def symbols_of(file: ChangedFile, patch: str, old: Sequence[str], new: Sequence[str]) -> Symbols:
    """`patch` is the piece of the file's patch that one part shows; `old` and `new` are its lines of code."""
    symbols = Symbols()
    code = {*old, *new}
    rows = [row for row in patch.split("\n") if row[1:] in code]
    for row in dict.fromkeys(rows):
        for name, called in used_names(row[1:]):
            if row.startswith(("+", "-")):
                _note(symbols.uses, name, Need.CALLED if called else Need.MENTIONED)
            elif called:
                _note(symbols.uses, name, Need.CALLED_NEARBY)
    if file.kind != "added":
        for name, need in _altered(file, set(rows), old, new):
            if len(name) > 2 and not name.startswith("__") and name != "main":
                _note(symbols.alters, name, need)
    return symbols


def _altered(
    file: ChangedFile, rows: set[str], old: Sequence[str], new: Sequence[str]
) -> Iterator[tuple[str, Need]]:
    suffixes = family(file.path)
    added = [(number, line) for number, line in file.added if f"+{line}" in rows]
    removed = [(number, line) for number, line in file.removed if f"-{line}" in rows]
    declared = {defined_name(line, suffixes) for _, line in added}
    for _, line in removed:
        if (name := defined_name(line, suffixes)) and name not in _CONSTRUCTORS:
            yield name, Need.REDECLARED if name in declared else Need.REMOVED
    if is_test(file.path):
        return
    for lines, changed in ((new, added), (old, removed)):
        code = {number for number, line in changed if line.strip() and not is_comment(line)}
        for number in sorted(code):
            if number - 1 not in code and number <= len(lines):
                yield from ((name, Need.ALTERED) for name in _holders(lines, number - 1, suffixes))


def _holders(lines: Sequence[str], index: int, suffixes: Sequence[str]) -> Iterator[str]:
    """The functions around a line. A class counts only if the line is in a field or its constructor."""
    in_method = False
    for start, name in enclosing(lines, index, suffixes):
        if name in _CONSTRUCTORS:
            continue
        if not in_method or _TYPE_WORDS.isdisjoint(lines[start].split()):
            yield name
        in_method = True


def _note(needs: dict[str, Need], name: str, need: Need) -> None:
    needs[name] = min(need, needs.get(name, need))
