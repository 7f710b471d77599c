"""Version 0.1 hid a pull request's memory in its summary comment. This brings that into the ledger."""

import base64
import zlib
from typing import Literal

from pydantic import Field

from harnessctl.ci.plan import REVIEW, Plan, PlannedRun
from harnessctl.councils.case import Case
from harnessctl.councils.overrides import record_override
from harnessctl.councils.upgrade import import_history
from harnessctl.ledger.version_1 import History
from harnessctl.records.base import Record, fingerprint, utc_now
from harnessctl.records.councils import council_named
from harnessctl.records.verdicts import Override
from harnessctl.scope.approvals import record_waiver
from harnessctl.workspace.policy.model import Policy
from harnessctl.workspace.snapshot import content_id
from harnessctl.workspace.waivers import Waivers

_UNPACKED_LIMIT = 20_000_000


class _Override(Record):
    by: str
    reason: str
    covers: dict[str, str] = Field(default_factory=dict)


class _Memory(Record):
    schema_version: Literal[1] = 1
    histories: dict[str, History] = Field(default_factory=dict)
    overflowed: bool = False
    waivers: Waivers = Field(default_factory=Waivers)
    pardon: _Override | None = None


def import_comment(plan: Plan, packed: str, place: str) -> bool:
    """Whether it had all of its findings. `place` names the pull request and the job."""
    checksum, _, text = packed.partition(":")
    try:
        data = zlib.decompressobj().decompress(base64.b64decode(text), _UNPACKED_LIMIT)
        memory = _Memory.model_validate_json(data)
    except (ValueError, zlib.error):
        return False
    if checksum != fingerprint(place, text)[:16]:
        return False
    scope = plan.scope
    # Any writer can edit a comment, so it cannot show that a named person decided.
    if scope.policy.approvers != Policy().approvers:
        histories = {key: each.model_copy(update={"overrides": []}) for key, each in memory.histories.items()}
        memory = _Memory(histories=histories, overflowed=memory.overflowed)
    for key, history in memory.histories.items():
        subject, _, council = key.partition("/")
        epic_id = None if subject == REVIEW else subject
        import_history(scope, history, scope.subject(epic_id), council_named(council).type, epic_id)
    for waiver in memory.waivers.waivers:
        record_waiver(scope, waiver)
    if given := memory.pardon:
        list(plan.carry_out(lambda case: _import_override(case, given)))
    return not memory.overflowed


def _import_override(case: Case, given: _Override) -> None:
    """It named the work by this fingerprint."""
    owed, dossier, change = case.owed, case.dossier, case.dossier.change
    texts = [(doc.path, doc.text) for doc in dossier.documents if doc.kind not in ("evidence", "history")]
    tree = change and owed.council.type == "release_council" and content_id(change.tree)
    work = fingerprint(owed.risk, texts, change and change.identity(), tree)
    if not owed.override and given.covers.get(PlannedRun(owed.council, owed.epic_id).key) == work:
        override = Override(by=given.by, reason=given.reason, at=utc_now(), digest=owed.digest)
        record_override(case, override, is_blanket=True)
