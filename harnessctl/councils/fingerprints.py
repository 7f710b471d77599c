"""What goes into a case's digest: the content that is judged, and the standard that it is held to."""

import os
from collections.abc import Sequence
from pathlib import Path

from harnessctl.changes.change import Change
from harnessctl.records.base import fingerprint
from harnessctl.records.councils import Council
from harnessctl.records.documents import Document
from harnessctl.reviewers.interface import Reviewer
from harnessctl.reviewers.prompting import prompt, system_prompt
from harnessctl.scope.model import Scope
from harnessctl.workspace.git.names import name_for_git
from harnessctl.workspace.git.repository import Repository
from harnessctl.workspace.snapshot import content_id

_PROMPTS = ("examiner", "criteria", "requirements", "follow-ups", "division", "joint")


def content_fingerprints(
    scope: Scope, council: Council, documents: Sequence[Document], change: Change | None
) -> tuple[str, str]:
    """Fingerprints of what is judged, and of the whole tree.

    A release is judged whole, from any base. So is an empty change, or all of those would share a verdict.
    """
    tree = scope.position.code if council.judges_change and scope.local.in_git else None
    if change and not change.is_empty and council.type != "release_council":
        return fingerprint(paths_and_texts(documents), change.identity(), None), str(tree)
    whole = content_id(change.tree) if change else tree
    return fingerprint(paths_and_texts(documents), (change and change.untracked) or None, whole), tree or ""


def standard_parts(
    scope: Scope,
    council: Council,
    seats: Sequence[Reviewer],
    rules: Sequence[Document],
    change: Change | None,
) -> list[object]:
    # Unread files never pass a council, but an override would otherwise cover whatever they become.
    unread = [
        scope.local.root / os.fsdecode(name_for_git(path)) for path in (change.untracked if change else ())
    ]
    return [
        [(seat.role, seat.standard) for seat in seats],
        [system_prompt(council, scope.policy.language), *map(prompt, _PROMPTS)],
        scope.policy.model_dump(mode="json", exclude_defaults=True, exclude={"report_only"}),
        paths_and_texts(rules),
        list(map(_version_on_disk, unread)),
    ]


def _version_on_disk(path: Path) -> tuple[int, int] | str:
    """A submodule's own date does not move when a file in it is edited."""
    if (path / ".git").exists():
        return fingerprint(Repository(path).run("diff-index", "--binary", "HEAD", "--", ok=(0, 128)).hex())
    status = path.lstat()
    return status.st_size, status.st_mtime_ns


def paths_and_texts(documents: Sequence[Document]) -> list[tuple[str, str]]:
    return [(document.path, document.text) for document in documents]
