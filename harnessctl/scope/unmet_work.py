"""Work that has failed acceptance cannot leave its criteria behind by going back a stage."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from heapq import nlargest

from harnessctl.changes.change import Change
from harnessctl.ledger.entries import Judged, Unmet
from harnessctl.records.base import fingerprint
from harnessctl.records.councils import ACCEPTANCE
from harnessctl.records.text import first_few
from harnessctl.records.verdicts import Loosening, loosening
from harnessctl.scope.model import Scope, subject_topic
from harnessctl.workspace.root import Workspace
from harnessctl.workspace.state import COUNCILS_AT, load_state, state_path

_LINES_KEPT = 40
_RUNS_REMEMBERED = 200


def record_unmet(scope: Scope, epic_id: str, documents: Collection[str]) -> None:
    """The work is known again by its longest lines. What is already merged is not held up by it."""
    if _is_being_accepted(scope.content, epic_id):
        lines = _lines(scope.change(scope.bases.range().required), documents)
        hashes = [_hash(line) for line in nlargest(_LINES_KEPT, sorted(lines), key=len)]
        scope.ledger.add(Unmet(topic=Unmet.TOPIC, harness=scope.local.harness, epic_id=epic_id, lines=hashes))


def put_off(scope: Scope, change: Change) -> Iterator[Loosening]:
    """For each epic whose failed work is in the change, while no acceptance is due."""
    works: dict[tuple[str, str], list[list[str]]] = {}
    for entry in scope.ledger.about(Unmet.TOPIC, Unmet, last=_RUNS_REMEMBERED):
        works.setdefault((entry.harness, entry.epic_id), []).append(entry.lines)
    for (harness, epic_id), versions in works.items():
        side = replace(scope.content, harness=harness)
        if _is_being_accepted(side, epic_id) or not (unmet := _still_unmet(scope, side, epic_id)):
            continue
        present = set(map(_hash, _lines(change, ())))
        if any(2 * len(present.intersection(lines)) > len(lines) for lines in versions):
            summary = f"Takes work on {epic_id} out of acceptance while it fails {first_few(list(unmet))}"
            yield loosening(state_path(side, epic_id), summary, unmet)


def _is_being_accepted(side: Workspace, epic_id: str) -> bool:
    exists = side.files.read(state_path(side, epic_id)) is not None
    return exists and ACCEPTANCE.type in COUNCILS_AT[load_state(side, epic_id).current_stage]


def _still_unmet(scope: Scope, side: Workspace, epic_id: str) -> dict[str, str]:
    runs = scope.ledger.about(subject_topic(side, f"epic {epic_id}"), Judged)
    last = next((run for run in reversed(runs) if run.council == ACCEPTANCE.type and run.is_round), None)
    if last is None or last.passed or last.promised is None:
        return {}
    return {name: last.promised.criteria[name] for name in last.promised.unmet}


def _lines(change: Change, documents: Collection[str]) -> set[str]:
    files = (file for file in change.readable if file.path not in documents)
    return {" ".join(line.split()) for file in files for _, line in (*file.added, *file.removed)} - {""}


def _hash(line: str) -> str:
    return fingerprint(line)[:12]
