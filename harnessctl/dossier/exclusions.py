"""The named rules by which a changed file needs no model. A change cannot bring source under one."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from harnessctl.dossier.delta import Delta
from harnessctl.dossier.file_kinds import has_binary_name, has_text_name, is_lock_file
from harnessctl.records.errors import HarnessError
from harnessctl.secrets.credential_files import is_credential_file
from harnessctl.workspace.git import SUBMODULE, SYMLINK, TreeFiles
from harnessctl.workspace.git_names import name_for_git, name_from_git, records
from harnessctl.workspace.own_files import is_harness_data

__all__ = ["Exclusions", "Side", "matching"]

_GENERATED_HEADER = re.compile(
    rb"^\s*(?://|#|/?\*|--|<!--)[ \t*!]*(?:@generated\b|.{0,60}generated\b.{0,200}\bdo not edit)",
    re.IGNORECASE | re.MULTILINE,
)
_GENERATOR_OUTPUT = re.compile(r"(?:_pb2(?:_grpc)?\.pyi?|\.pb(?:\.gw)?\.(?:go|cc|h)|\.(?:g|freezed)\.dart)\Z")
_MINIFIED = re.compile(r"\.(?:min\.(?:js|css)|(?:js|css)\.map)\Z")
_PADDED_TEXT = re.compile(rb"[\t\r -~]*\n[\0\t-\r -~]*")
_HEADER_LINES = 5
_MINIFIED_LINE_LENGTH = 110
# As far as git itself looks for a NUL byte.
_SNIFFED_BYTES = 8000


class Side(NamedTuple):
    """A file before or after the change. `data` is None for a submodule or a file too large to open."""

    path: str
    mode: str
    data: bytes | None

    @property
    def is_text(self) -> bool:
        if self.data is None:
            return not has_binary_name(self.path)
        start = self.data[:_SNIFFED_BYTES]
        odd = start.count(0)
        if has_binary_name(self.path):
            return not odd and "\ufffd" not in start.decode(errors="replace")[:-1]
        # A stray NUL byte does not make text binary.
        return not odd or 10 * (odd + start.decode(errors="replace").count("\ufffd")) < len(start)

    @property
    def should_be_text(self) -> bool:
        """By its name, its `#!` line, or lines of text that are only padded with NUL bytes."""
        start = (self.data or b"")[:_SNIFFED_BYTES]
        padded = not has_binary_name(self.path) and bool(_PADDED_TEXT.fullmatch(start))
        return has_text_name(self.path) or start.startswith(b"#!") or padded

    @property
    def has_generated_header(self) -> bool:
        header = (self.data or b"")[:2000].split(b"\n")[:_HEADER_LINES]
        return any(map(_GENERATED_HEADER.match, header))


class Exclusions:
    def __init__(self, base: TreeFiles, globs: Sequence[str], deltas: Sequence[Delta]) -> None:
        paths = [half.path for delta in deltas for half in delta.halves()]
        self._by_policy = matching(globs, paths)
        self._by_attribute = _marked_generated(base, paths)

    def rule(self, side: Side, *, at_base: Side | None) -> str | None:
        """The rule that covers one side of a changed file, given what the file was at the base."""
        if side.mode == SUBMODULE:
            return "submodule"
        if is_harness_data(side.path):
            return "harness-data"
        if is_credential_file(side.path) and side.mode != SYMLINK:
            return "credentials"
        if side.path in self._by_policy:
            return "policy"
        if side.mode == SYMLINK:
            return None
        if is_lock_file(side.path) and not (side.data or b"").startswith(b"#!"):
            return "lock"
        if side.path in self._by_attribute or _is_generated(side, at_base):
            return "generated"
        if not (side.is_text or side.should_be_text):
            return "binary"
        return None


def _is_generated(side: Side, at_base: Side | None) -> bool:
    if _MINIFIED.search(side.path):
        return side.data is None or len(side.data) > _MINIFIED_LINE_LENGTH * side.data.count(b"\n")
    # A header is a claim that anyone can type, so it needs the base or the name to bear it out.
    borne_out = at_base.has_generated_header if at_base else bool(_GENERATOR_OUTPUT.search(side.path))
    return borne_out and side.has_generated_header


def matching(globs: Sequence[str], paths: Sequence[str], also_from: str = "") -> set[str]:
    """A glob, negated or not, starts at the top of the repository or at the folder `also_from`."""
    if not globs:
        return set()
    from pathspec import GitIgnoreSpec

    try:
        spec = GitIgnoreSpec.from_lines(globs)
    except ValueError as error:
        raise HarnessError(f"A glob in the policy is not valid: {error}", "Correct the glob.") from error
    said = {
        path: {spec.check_file(name).include for name in {path, path.removeprefix(also_from)}}
        for path in paths
    }
    return {path for path, answers in said.items() if True in answers and False not in answers}


def _marked_generated(base: TreeFiles, paths: Sequence[str]) -> set[str]:
    if not base.attribute_files:
        return set()
    with base.repository.scratch_index() as index:
        listing = (
            f"{mode} {blob}\t".encode() + name_for_git(path) + b"\0"
            for path, (mode, blob) in base.attribute_files.items()
        )
        index.run("update-index", "-z", "--index-info", stdin=b"".join(listing))
        answer = index.run(
            *("-c", f"core.attributesFile={os.devnull}", "check-attr", "--cached", "-z", "--stdin"),
            *("linguist-generated", "gitlab-generated"),
            stdin=b"".join(name_for_git(path) + b"\0" for path in paths),
        )
    fields = records(answer)
    values = zip(fields[::3], fields[2::3], strict=True)
    return {name_from_git(name) for name, value in values if value in (b"set", b"true")}
