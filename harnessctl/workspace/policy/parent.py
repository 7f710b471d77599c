"""Policy's `[extends]`: another repository's `.harness/`, at one commit. Its files are fetched once."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from harnessctl.records.base import fingerprint
from harnessctl.records.errors import HarnessError, IncompleteError
from harnessctl.records.models import Setting
from harnessctl.workspace.files import DiskFiles, Files
from harnessctl.workspace.names import COMMIT_ID, InsidePath, lowered
from harnessctl.workspace.own_files import is_harness_data
from harnessctl.workspace.root import HARNESS_FOLDER, Workspace
from harnessctl.workspace.writing import write_atomic

POLICY_FILE = "policy.toml"


def _whole_id(commit: str) -> str:
    if not COMMIT_ID.fullmatch(commit):
        raise ValueError("give the commit's whole id, since a branch or a tag can be moved")
    return commit


def _address(url: str) -> str:
    if not (url.isprintable() and re.match(r"[\w/.]", url)) or re.match(r"\w+::", url):
        raise ValueError("give an address that `git clone` takes")
    if re.match(r"\w+://[^/@]*:[^/@]*@", url):
        raise ValueError("leave the password out; git's own credentials are used")
    return url


class Extends(Setting):
    repository: Annotated[str, AfterValidator(_address)] = Field(description="As for `git clone`.")
    commit: Annotated[str, BeforeValidator(lowered), AfterValidator(_whole_id)] = Field(
        description="Its whole id."
    )
    folder: InsidePath = Field(HARNESS_FOLDER, description="The folder there that holds policy.toml.")

    def __str__(self) -> str:
        return f"{self.repository} at {self.commit[:12]}"


def parent_of(child: Workspace, extends: Extends) -> Workspace:
    """The parent's settings, at the paths that they would have in the child."""
    home = child.state_dir / "parents" / fingerprint(extends.commit, extends.folder)[:32]
    if not home.is_dir():
        home.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=home.parent) as scratch:
            copy = replace(child, root=Path(scratch, "files"))
            for path, data in _fetch(child, extends, Path(scratch)).items():
                write_atomic(copy.disk(path), data)
            with suppress(OSError):  # Another process was first.
                copy.root.rename(home)
    return child.viewing(_Mounted(DiskFiles(home), f"{child.harness}/"))


def with_parent(child: Workspace, parent: Workspace) -> Workspace:
    """Both sides' briefs, rules and personas. If either could replace the other's, nobody would notice."""
    for path in parent.files.under(parent.harness):
        if path != child.path(POLICY_FILE) and child.files.read(path) not in (None, parent.files.read(path)):
            cause = "The policy that this one extends has a different file of this name"
            raise HarnessError(cause, "Rename this one, or delete it.", path)
    return child.viewing(_Both(child.files, parent.files))


def _fetch(child: Workspace, extends: Extends, scratch: Path) -> dict[str, bytes]:
    from harnessctl.workspace.git.repository import Repository
    from harnessctl.workspace.git.runner import GitError
    from harnessctl.workspace.links import refuse_links

    git, address = Repository(scratch), extends.repository
    if ":" not in address:
        address = str(child.root / address)
    kind = "sha256" if len(extends.commit) == 64 else "sha1"
    git.run("init", "--quiet", "--template=", f"--object-format={kind}")
    try:
        git.run("fetch", "--quiet", "--depth=1", "--no-tags", "--end-of-options", address, extends.commit)
    except GitError as error:
        raise IncompleteError(
            f"The policy that this one extends, {extends}, cannot be fetched: {error.cause}",
            "Check [extends], and give git credentials that may read that repository.",
            child.path(POLICY_FILE),
        ) from error
    tree, prefix = git.tree(extends.commit), f"{extends.folder}/".removeprefix("./")
    refuse_links(child.viewing(tree), extends.folder)
    names = [path.removeprefix(prefix) for path in tree.under(prefix)]
    if POLICY_FILE not in names:
        cause = f"{extends} has no {prefix}{POLICY_FILE}"
        raise HarnessError(cause, "Correct `commit` or `folder` under [extends].", child.path(POLICY_FILE))
    settings = (name for name in names if not is_harness_data(f"{HARNESS_FOLDER}/{name}"))
    return {name: tree.read(prefix + name) or b"" for name in settings if name != ".gitignore"}


@dataclass(frozen=True)
class _Mounted:
    files: Files
    at: str

    def read(self, path: str) -> bytes | None:
        return self.files.read(path.removeprefix(self.at)) if path.startswith(self.at) else None

    def under(self, folder: str) -> list[str]:
        paths = (self.at + name for name in self.files.under(""))
        return [path for path in paths if not folder or path.startswith(f"{folder}/")]


@dataclass(frozen=True)
class _Both:
    own: Files
    inherited: Files

    def read(self, path: str) -> bytes | None:
        own = self.own.read(path)
        return self.inherited.read(path) if own is None else own

    def under(self, folder: str) -> list[str]:
        return sorted({*self.own.under(folder), *self.inherited.under(folder)})
