"""Version 0.1 kept each council's history in a file or a comment. This turns one into entries."""

from collections.abc import Iterator
from typing import Any, Literal

from pydantic import Field

from harnessctl.ledger.entries import Entry, Fixed, Judged, Overridden, Raised, Retried, Snapshot
from harnessctl.ledger.rounds import Retry
from harnessctl.records.base import Record
from harnessctl.records.councils import COUNCILS, INCOMPLETE, OVERRIDDEN, CouncilType
from harnessctl.records.findings import Finding, Severity
from harnessctl.records.verdicts import Override
from harnessctl.workspace.own_files import is_harness_data

_NO_ROUND = "2000-01-01T00:00:00Z"


class _Round(Record):
    number: int
    content: str
    verdict: str
    passed: bool
    findings: dict[Severity, int] = Field(default_factory=dict)
    at: str


class _Remembered(Record):
    finding: Finding
    open: bool
    raised_on: str
    ruled_on: str | None = None


class History(Record):
    schema_version: Literal[1] = 1
    rounds: list[_Round] = Field(default_factory=list)
    findings: list[_Remembered] = Field(default_factory=list)
    snapshots: dict[str, dict[str, Any]] = Field(default_factory=dict)
    retries: list[Retry] = Field(default_factory=list)
    overrides: list[Override] = Field(default_factory=list)


def entries_of(history: History, subject: str, council: CouncilType, epic_id: str | None) -> Iterator[Entry]:
    """The same history always gives the same entries, and a longer one begins with them."""
    overrides, retries = list(history.overrides), list(history.retries)
    for count, past in enumerate(history.rounds):
        while retries and retries[0].after_round < past.number:
            yield _retried(retries.pop(0), subject, council, count)
        at = _exact(past.at, 2 * count + 1)
        override = overrides.pop(0) if past.verdict == OVERRIDDEN and overrides else None
        if override:
            yield Overridden(topic=past.content, at=at, council=council, epic_id=epic_id, override=override)
        said = past.model_dump(include={"content", "verdict", "passed", "findings"})
        # It kept no risk, and a guess would make the present one look lowered.
        said["risk"] = "low"
        yield Judged(topic=subject, at=at, council=council, is_round=True, override=override, **said)
    yield from (_retried(retry, subject, council, len(history.rounds)) for retry in retries)

    at = _exact(history.rounds[-1].at if history.rounds else _NO_ROUND, 2 * len(history.rounds))
    yield from (Snapshot(topic=content, at=at, **snapshot) for content, snapshot in history.snapshots.items())
    kept = [old for old in history.findings if old.open or old.finding.waived or old.finding.fix]
    for old in kept:
        finding = old.finding.model_copy(
            update={"status": "open", "demoted": None, "waived": False, "fix": None}
        )
        in_documents = (
            bool(finding.criterion) or is_harness_data(finding.path) or not COUNCILS[council].judges_change
        )
        is_fixed = old.finding.status == "fixed"
        for content in dict.fromkeys(filter(None, (old.raised_on, None if is_fixed else old.ruled_on))):
            about = {
                "council": council,
                "epic_id": epic_id,
                "in_documents": in_documents,
                "brought": not in_documents,
            }
            yield Raised.model_validate(
                {"topic": finding.id, "at": at, "finding": finding, "content": content, **about}
            )
        if is_fixed:
            content = old.ruled_on or ""
            yield Fixed(
                topic=finding.id,
                at=at,
                council=council,
                content=content,
                subject=subject,
                fix=old.finding.fix,
            )
    # Not a round: it hands the open findings to the next run, and keeps any override that made no round.
    for override in overrides or [None]:  # type: ignore[list-item]
        followed = [old.finding.id for old in kept]
        state = {"verdict": INCOMPLETE, "passed": False, "is_round": False, "override": override}
        yield Judged.model_validate(
            {"topic": subject, "at": at, "council": council, "content": "", "followed": followed, **state}
        )


def _retried(retry: Retry, subject: str, council: CouncilType, count: int) -> Retried:
    return Retried(
        topic=subject, at=_exact(retry.at, 2 * count), council=council, by=retry.by, reason=retry.reason
    )


def _exact(second: str, order: int) -> str:
    """Times had whole seconds, so the fraction keeps the order."""
    return f"{second[:19]}.{order:06}Z"
