"""Bringing what version 0.1 stored into the ledger, once. The old files are left as they are."""

from collections.abc import Iterator
from pathlib import Path

from harnessctl.findings.marks import line_marks_of
from harnessctl.ledger.entries import Entry, Noted, Raised
from harnessctl.ledger.version_1 import History, entries_of
from harnessctl.records.base import fingerprint
from harnessctl.records.councils import COUNCILS, CouncilType
from harnessctl.records.text import slugify
from harnessctl.scope.approvals import record_waiver
from harnessctl.scope.model import Scope, subject_topic
from harnessctl.scope.position import DEFAULT_BRANCH
from harnessctl.workspace.files import parse_record, read_record
from harnessctl.workspace.waivers import WAIVERS_FILE, Waivers


def import_stored(scope: Scope, epic_id: str | None) -> None:
    """An epic's histories from the trusted side, and on a laptop those in the state folder."""
    for council in COUNCILS if epic_id else ():
        path = scope.trusted.path("features", str(epic_id), "councils", f"history-{council}.json")
        if history := read_record(scope.trusted.files, path, History):
            import_history(scope, history, scope.subject(epic_id), council, epic_id)
    folder, topic = scope.local.state_dir / "memory", subject_topic(scope.local, "state folder")
    # In CI that folder may come from a cache.
    if not scope.service and folder.is_dir() and not scope.ledger.about(topic, Noted):
        for name, own in _folders(scope, folder):
            _import_folder(scope, own, subject_topic(scope.local, name))
        scope.ledger.add(Noted(topic=topic))


def import_history(
    scope: Scope, history: History, subject: str, council: CouncilType, epic_id: str | None
) -> None:
    ledger, known = scope.ledger, {}
    for entry in entries_of(history, subject, council, epic_id):
        if entry.topic not in known:
            known[entry.topic] = [old.model_dump() for old in ledger.about(entry.topic, Entry)]
        if entry.model_dump() not in known[entry.topic]:
            ledger.add(entry)
            if isinstance(entry, Raised) and not entry.finding.check:
                ledger.mark("blockers", line_marks_of(entry.finding), entry.topic)


def _folders(scope: Scope, folder: Path) -> Iterator[tuple[str, Path]]:
    """Each was named by a hash of its branch. That of a branch which has gone still gives its blockers."""
    branches, default = [], ""
    if scope.local.in_git:
        repository = scope.local.repository
        branches = (
            repository.run("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").decode().split()
        )
        default = repository.default_branch() or ""
    names = {
        f"{slugify(branch)}-{fingerprint(branch, scope.local.harness)[:12]}": (
            DEFAULT_BRANCH if default.endswith(f"/{branch}") else f"branch {branch}"
        )
        for branch in branches
    }
    return ((names.get(own.name, own.name), own) for own in sorted(folder.iterdir()))


def _import_folder(scope: Scope, folder: Path, branch: str) -> None:
    for council in COUNCILS:
        for path in sorted(folder.glob(f"*/history-{council}.json")):
            epic_id = None if path.parent.name == "review" else path.parent.name
            history = parse_record(path.read_bytes(), History, str(path))
            import_history(scope, history, scope.subject(epic_id) if epic_id else branch, council, epic_id)
    if (path := folder / WAIVERS_FILE).is_file():
        for waiver in parse_record(path.read_bytes(), Waivers, str(path)).waivers:
            record_waiver(scope, waiver)
