"""Trees as tar files. They are unpacked inside the sandbox, so no name or link in one can lead out of it."""

import io
import os
import tarfile
from collections.abc import Mapping
from pathlib import Path

from harnessctl.proof.sandbox import CannotRun
from harnessctl.workspace.git.names import name_for_git
from harnessctl.workspace.git.repository import EXECUTABLE, SUBMODULE, SYMLINK, Entry, Repository


def disk_name(path: str) -> str:
    return os.fsdecode(name_for_git(path))


def write_archive(target: Path, repository: Repository, entries: Mapping[str, Entry], limit_mb: int) -> None:
    """Straight from git's objects, so no attribute or filter changes or hides a file."""
    with tarfile.open(target, "w", format=tarfile.GNU_FORMAT) as archive:
        for path in repository.read_ahead(entries, entries.get):
            mode, blob = entries[path]
            member, data = tarfile.TarInfo(disk_name(path)), b""
            member.mode = 0o755 if mode in (EXECUTABLE, SUBMODULE) else 0o644
            if mode == SUBMODULE:
                member.type = tarfile.DIRTYPE
            elif archive.offset + repository.blob_size(blob) > limit_mb << 20:
                raise CannotRun(f"The tree is over {limit_mb} MB", "Raise `memory_mb` under [proof].")
            elif mode == SYMLINK:
                member.type, member.linkname = tarfile.SYMTYPE, os.fsdecode(repository.blob(blob))
            else:
                data = repository.blob(blob)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
