"""The changed files that no model needs to read. Nothing is guessed, and a change cannot add to the list."""

import json
import os
import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from harnessctl.changes.content_kinds import is_lfs_pointer, is_media
from harnessctl.changes.file_kinds import is_lock_file
from harnessctl.records.base import fingerprint
from harnessctl.records.errors import HarnessError
from harnessctl.workspace.git.names import name_for_git, name_from_git, records
from harnessctl.workspace.git.repository import SYMLINK, TreeFiles
from harnessctl.workspace.own_files import is_harness_data

# In `.gitattributes`: the rule that each attribute stands for, and the values that set it.
ATTRIBUTES = {
    "linguist-generated": ("generated", (b"set", b"true")),
    "gitlab-generated": ("generated", (b"set", b"true")),
    "linguist-vendored": ("vendored", (b"set", b"true")),
    "filter": ("lfs", (b"lfs",)),
}
_LISTED_ONE_BY_ONE = 10


class Version(NamedTuple):
    """A file before or after the change. `data` is None for a submodule or a file too large to open."""

    path: str
    mode: str
    data: bytes | None


@dataclass(frozen=True)
class Exemptions:
    """What a person has listed on the trusted side: policy's globs, and that tree's `.gitattributes`."""

    globs: Sequence[str]
    attributes: TreeFiles

    @property
    def name(self) -> str:
        return f"exemptions {fingerprint(self.globs, self.attributes.attribute_files)}"

    def listed(self, paths: Sequence[str]) -> dict[str, str]:
        """The rule for each of the paths that is listed."""
        return _by_attribute(self.attributes, paths) | dict.fromkeys(matching(self.globs, paths), "policy")


def rule_for(version: Version, listed: dict[str, str]) -> str | None:
    data, rule = version.data or b"", listed.get(version.path)
    if is_harness_data(version.path):
        return "harness-data"
    if rule == "policy":
        return rule
    if version.mode == SYMLINK:
        return None
    if rule and (rule != "lfs" or is_lfs_pointer(data)):
        return rule
    if is_lock_file(version.path) and not data.startswith(b"#!"):
        return "lock"
    return "media" if is_media(data) else None


def exclude_line(paths: Sequence[str]) -> str:
    """The line of policy that lists these paths: one by one if they are few, else by their endings."""
    globs = ["/" + re.sub(r"([*?[\\])", r"\\\1", path) for path in paths]
    if len(globs) > _LISTED_ONE_BY_ONE:
        globs = sorted({f"*{ending}" if (ending := posixpath.splitext(glob)[1]) else glob for glob in globs})
    return f"exclude = {json.dumps(globs, ensure_ascii=False)}"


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


def _by_attribute(base: TreeFiles, paths: Sequence[str]) -> dict[str, str]:
    texts = (base.read(path) or b"" for path in base.attribute_files)
    if not any(name.encode() in text for text in texts for name in ATTRIBUTES):
        return {}
    with base.repository.scratch_index() as index:
        listing = (
            f"{mode} {blob}\t".encode() + name_for_git(path) + b"\0"
            for path, (mode, blob) in base.attribute_files.items()
        )
        index.run("update-index", "-z", "--index-info", stdin=b"".join(listing))
        answer = index.run(
            *("-c", f"core.attributesFile={os.devnull}", "check-attr", "--cached", "-z", "--stdin"),
            *ATTRIBUTES,
            stdin=b"".join(name_for_git(path) + b"\0" for path in paths),
        )
    fields = records(answer)
    return {
        name_from_git(path): ATTRIBUTES[name.decode()][0]
        for path, name, value in zip(fields[::3], fields[1::3], fields[2::3], strict=True)
        if value in ATTRIBUTES[name.decode()][1]
    }
