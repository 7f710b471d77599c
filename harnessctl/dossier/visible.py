"""Which files a reviewer may see, and their masked text. Parts, tools and anchors all read through here."""

from collections.abc import Callable, Collection
from functools import cache, cached_property
from typing import Literal

from harnessctl.changes.change import ChangedFile
from harnessctl.changes.content_kinds import as_utf8
from harnessctl.changes.exemptions import Version, rule_for
from harnessctl.changes.reading import MAX_FILE_BYTES
from harnessctl.dossier.fencing import quoted
from harnessctl.dossier.model import Dossier
from harnessctl.secrets.credential_files import is_credential_file
from harnessctl.workspace.files import decode
from harnessctl.workspace.git.repository import TreeFiles
from harnessctl.workspace.own_files import is_harness_data

Side = Literal["head", "base"]


class VisibleFiles:
    def __init__(self, dossier: Dossier) -> None:
        self._dossier = dossier
        self.tree = dossier.change.tree if dossier.change else dossier.tree
        self._texts: dict[tuple[str, Side], str | None] = {}
        self._lines: dict[tuple[str, Side], list[str]] = {}
        self.changed: dict[str, ChangedFile] = (
            {file.path: file for file in dossier.change.files} if dossier.change else {}
        )

    def _masked(self, path: str, text: str) -> str:
        file = self.changed.get(path)
        # A credential file is still one under a new name.
        old_path = (file and file.old_path) or path
        return self._dossier.masker.mask(text, old_path if is_credential_file(old_path) else path)

    def allows(self, path: str) -> bool:
        is_unsent = self._dossier.change is not None and path in self._dossier.change.own_untracked
        return not (is_harness_data(path) or is_unsent)

    @cached_property
    def paths(self) -> list[str]:
        return [path for path in self.tree.under("") if self.allows(path)] if self.tree else []

    def text(self, path: str, side: Side = "head") -> str | None:
        """None for a file that is hidden, missing or binary.

        The file is masked whole, because a few lines from the middle of a key do not look like one.
        """
        if (path, side) not in self._texts:
            raw = self.unmasked(path, side)
            self._texts[path, side] = None if raw is None else self._masked(path, raw)
        return self._texts[path, side]

    def lines(self, path: str, side: Side = "head") -> list[str]:
        if (path, side) not in self._lines:
            text = self.text(path, side)
            self._lines[path, side] = [] if text is None else text.removesuffix("\n").split("\n")
        return self._lines[path, side]

    def masked_lines(self, path: str, side: Side) -> dict[str, str]:
        """Each line that holds a secret, and what it is shown as."""
        raw = self.unmasked(path, side) or ""
        if self.text(path, side) == raw:
            return {}
        pairs = zip(raw.split("\n"), self.lines(path, side), strict=False)
        return {line: shown for line, shown in pairs if line != shown and line.strip()}

    def real_name(self, name: str) -> str:
        """The changed path that is shown as this name: odd characters are escaped, and files are renamed."""
        return self._real_names.get(name, name)

    @cached_property
    def _real_names(self) -> dict[str, str]:
        names = {quoted(path)[1:-1]: path for path in self.changed}
        moves = {file.old_path: file.path for file in self.changed.values() if file.old_path}
        return moves | names | {path: path for path in self.changed}

    def unmasked(self, path: str, side: Side = "head") -> str | None:
        tree, source = self.tree, path
        file = self.changed.get(path)
        if side == "base":
            tree = self._dossier.change.base_tree if self._dossier.change else None
            source = (file and file.old_path) or path
        return self._read(tree, source) if tree and self.allows(path) else None

    def text_in(self, tree: TreeFiles, path: str) -> str | None:
        """The masked text of the file in another version of the change."""
        raw = self._read(tree, path)
        return raw and self._masked(path, raw)

    def _read(self, tree: TreeFiles, path: str) -> str | None:
        size = tree.size(path) if self.allows(path) else None
        if size is None or size > MAX_FILE_BYTES:
            return None
        text = as_utf8(tree.read(path) or b"")
        return None if text is None else decode(text)

    def excluded_among(self, paths: Collection[str]) -> Callable[[str], bool]:
        """A test for whether a rule would exclude one of these files, changed or not."""
        change = self._dossier.change
        if change is None:
            return lambda _: False
        listed = change.exemptions.listed(list(paths))

        @cache
        def is_excluded(path: str) -> bool:
            if file := self.changed.get(path):
                return bool(file.excluded or file.unread)
            if (change.tree.size(path) or 0) > MAX_FILE_BYTES:
                return True
            return (
                rule_for(Version(path, change.tree.entries[path].mode, change.tree.read(path)), listed)
                is not None
            )

        return is_excluded


def clipped(line: str, limit: int) -> str:
    return line if len(line) <= limit else f"{line[:limit]}…"
