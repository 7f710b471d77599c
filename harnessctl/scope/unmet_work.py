"""Work that has failed acceptance cannot leave its criteria behind by going back a stage."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache, partial
from heapq import nsmallest
from typing import NamedTuple
from zlib import crc32

from harnessctl.changes.change import Change
from harnessctl.ledger.entries import Judged, Unmet
from harnessctl.records.councils import ACCEPTANCE
from harnessctl.records.text import first_few
from harnessctl.records.verdicts import Loosening, loosening
from harnessctl.scope.epic_runs import standing_failures
from harnessctl.scope.model import Scope, subject_topic
from harnessctl.scope.position import DEFAULT_BRANCH
from harnessctl.workspace.root import Workspace
from harnessctl.workspace.state import COUNCILS_AT, load_state, state_path

_PHRASES_KEPT = 60
_RUNS_REMEMBERED = 200


def record_unmet(scope: Scope, epic_id: str, documents: Collection[str]) -> None:
    """The work is known again by a sample of its phrases. What is already merged is not held up by it."""
    if is_being_accepted(scope.content, epic_id):
        sample = nsmallest(_PHRASES_KEPT, _phrases(scope.change(scope.bases.range().required), documents))
        about = {"harness": scope.local.harness, "epic_id": epic_id, "subject": scope.position.subject}
        scope.ledger.add(Unmet(topic=Unmet.TOPIC, phrases=sample, **about))


class FailedWork(NamedTuple):
    # The epic's project, as the judged content has it.
    side: Workspace
    epic_id: str
    failures: dict[str, str]

    @property
    def is_being_accepted(self) -> bool:
        return is_being_accepted(self.side, self.epic_id)


def failed_work_in(scope: Scope, change: Change) -> Iterator[FailedWork]:
    works: dict[tuple[str, str], list[Unmet]] = {}
    for entry in scope.ledger.about(Unmet.TOPIC, Unmet, last=_RUNS_REMEMBERED):
        works.setdefault((entry.harness, entry.epic_id), []).append(entry)
    present = cache(partial(_phrases, change, ()))
    for (harness, epic_id), versions in works.items():
        side = replace(scope.content, harness=harness)
        runs = scope.ledger.about(subject_topic(side, f"epic {epic_id}"), Judged)
        failures = standing_failures(runs).by_name
        # A laptop's pass does not answer for what a job has seen fail.
        failures |= standing_failures(run for run in runs if run.by_job).by_name
        if failures and any(_is_among(work, present(), scope.position.subject) for work in versions):
            yield FailedWork(side, epic_id, failures)


def put_off(scope: Scope, change: Change) -> Iterator[Loosening]:
    for work in (work for work in failed_work_in(scope, change) if not work.is_being_accepted):
        summary = (
            f"Takes work on {work.epic_id} out of acceptance while it fails {first_few(list(work.failures))}"
        )
        yield loosening(state_path(work.side, work.epic_id), summary, work.failures)


def _is_among(work: Unmet, phrases: set[str], subject: str) -> bool:
    """On its own branch it counts however it is rewritten. The default branch carries other work too."""
    found = len(phrases.intersection(work.phrases))
    may_be_it = found if subject == DEFAULT_BRANCH else phrases and work.phrases
    return 2 * found > len(work.phrases) or (work.subject == subject and bool(may_be_it))


def is_being_accepted(side: Workspace, epic_id: str) -> bool:
    exists = side.files.read(state_path(side, epic_id)) is not None
    return exists and ACCEPTANCE.type in COUNCILS_AT[load_state(side, epic_id).current_stage]


def _phrases(change: Change, documents: Collection[str]) -> set[str]:
    """Hashes of three words in a row, which a formatter leaves as they are."""
    files = (file for file in change.readable if file.path not in documents)
    sides = (lines for file in files for lines in (file.added, file.removed))
    texts = (re.findall(r"\w+", " ".join(line for _, line in lines)) for lines in sides)
    runs = (words[at : at + 3] for words in texts if words for at in range(max(len(words) - 2, 1)))
    return {f"{crc32(' '.join(run).encode(errors='replace')):08x}" for run in runs}
