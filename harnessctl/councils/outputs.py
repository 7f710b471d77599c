"""An epic's verdict and vote files. They are views of the ledger, and no decision reads them."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from harnessctl.councils.case import Case
from harnessctl.councils.next_step import situation_of, step_after
from harnessctl.records.councils import Council
from harnessctl.records.verdicts import Verdict
from harnessctl.records.votes import Vote
from harnessctl.workspace.root import Workspace
from harnessctl.workspace.writing import write_record


def verdict_path(workspace: Workspace, council: Council, epic_id: str) -> str:
    return workspace.path("features", epic_id, "councils", f"verdict-{council.type}.json")


def votes_folder(workspace: Workspace, council: Council, epic_id: str) -> str:
    return workspace.path("features", epic_id, "councils", f"votes-{council.type}")


def write_verdict(case: Case, verdict: Verdict) -> None:
    if path := _verdict_file(case):
        step = step_after(verdict, situation=situation_of(case.scope, case.owed.epic_id))
        outcome = {"exit_code": int(verdict.exit_code()), "next": step.as_json()}
        write_record(path, verdict.model_copy(update=outcome))


def remove_verdict(case: Case) -> None:
    """So that an older pass cannot outlive a crash or a full disk."""
    if path := _verdict_file(case):
        path.unlink(missing_ok=True)


def write_votes(case: Case, votes: Sequence[Vote]) -> list[str]:
    """Also removes our own for seats that no longer sit. `review` writes nothing into the work tree."""
    local, owed = case.scope.local, case.owed
    if not owed.epic_id:
        return [vote.role for vote in votes]
    folder = votes_folder(local, owed.council, owed.epic_id)
    for path in local.files.under(folder):
        if Path(path).stem not in owed.roles and _is_ours(local.files.read(path)):
            local.disk(path).unlink()
    paths = [f"{folder}/{vote.role}.json" for vote in votes]
    for path, vote in zip(paths, votes, strict=True):
        write_record(local.disk(path), vote)
    return paths


def _verdict_file(case: Case) -> Path | None:
    local, owed = case.scope.local, case.owed
    return local.disk(verdict_path(local, owed.council, owed.epic_id)) if owed.epic_id else None


def _is_ours(data: bytes | None) -> bool:
    with suppress(ValueError, TypeError):
        return {"schema_version", "digest"} <= set(json.loads(data or b""))
    return False
