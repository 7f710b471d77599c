"""An in-toto statement about content that has passed. Signing it is left to other tools."""

import hashlib
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from harnessctl.councils.case import Case
from harnessctl.ledger.entries import Approved, Entry, Judged, Waived
from harnessctl.records.base import utc_now
from harnessctl.records.findings import Waiver
from harnessctl.records.verdicts import Verdict
from harnessctl.scope.model import Scope
from harnessctl.workspace.policy.parent import POLICY_FILE
from harnessctl.workspace.snapshot import content_id
from harnessctl.workspace.waivers import load_waivers

STATEMENT_TYPE = "https://in-toto.io/Statement/v1"
PREDICATE_TYPE = "urn:harnessctl:review:v1"
_WHAT_WAS_JUDGED = {"council_type", "epic_id", "risk_level", "digest", "base", "head", "files", "pipeline"}
_WHAT_WAS_SAID = {"verdict", "engine", "criteria", "conditions", "notices", "override", "timestamp"}

Json = dict[str, Any]


def statement(case: Case, verdict: Verdict, artifacts: Sequence[Path] = ()) -> Json:
    """`verdict` is the one that `gate` accepts. Findings are named, and their code is never quoted."""
    scope = case.scope
    # What has landed holds everybody's work, and with it every exception that let that work through.
    is_whole = scope.position.place.is_landed or verdict.council_type == "release_council"
    entries = sorted(filter(_is_a_decision, scope.ledger.stream()), key=lambda entry: entry.at)
    project = f"{scope.local.harness} "
    runs = [
        entry
        for entry in entries
        if isinstance(entry, Judged)
        and (entry.topic.startswith(project) if is_whole else entry.topic == case.subject)
    ]
    predicate = {
        "verifier": {"name": "harnessctl", "version": version("harnessctl")},
        "created": utc_now(),
        "policy": _policy(case),
        "review": _review(verdict),
        "earlier_reviews": [_review(each) for each in case.dossier.earlier_verdicts.values()],
        "waivers": list(_waivers(scope, entries, verdict, is_whole=is_whole)),
        "approvals": list(_approvals(entries, verdict, is_whole=is_whole)),
        "overrides": list(_overrides([*runs, *case.owed.loop.runs], project)),
    }
    return {
        "_type": STATEMENT_TYPE,
        "subject": [_source(scope), *map(_artifact, artifacts)],
        "predicateType": PREDICATE_TYPE,
        "predicate": predicate,
    }


def _is_a_decision(entry: Entry) -> bool:
    return isinstance(entry, Waived | Approved) or (isinstance(entry, Judged) and entry.override is not None)


def _source(scope: Scope) -> Json:
    """A commit is named only if it holds what was judged. The SHA-256, of git's object, is for cosign."""
    position, repository = scope.position, scope.position.repository
    kind, name = "tree", position.tree.id
    if position.head and content_id(repository.tree(position.head)) == position.code:
        kind, name = "commit", position.head
    digest = hashlib.sha256(repository.run("cat-file", kind, name)).hexdigest()
    return {"name": f"git {kind} {name}", "digest": {f"git{kind.title()}": name, "sha256": digest}}


def _artifact(path: Path) -> Json:
    with path.open("rb") as file:
        return {"name": path.name, "digest": {"sha256": hashlib.file_digest(file, "sha256").hexdigest()}}


def _policy(case: Case) -> Json:
    scope = case.scope
    path = scope.trusted.path(POLICY_FILE)
    data = scope.trusted.files.read(path)
    return {
        "path": None if data is None else path,
        "sha256": None if data is None else hashlib.sha256(data).hexdigest(),
        "commit": scope.position.standard,
        "standard": case.owed.standard,
    }


def _review(verdict: Verdict) -> Json:
    seats = [seat.model_dump(include={"role", "verdict", "engine", "model"}) for seat in verdict.reviewers]
    return verdict.model_dump(mode="json", include=_WHAT_WAS_JUDGED | _WHAT_WAS_SAID) | {"reviewers": seats}


def _waivers(scope: Scope, entries: Sequence[Entry], verdict: Verdict, *, is_whole: bool) -> Iterator[Json]:
    given: list[Waiver] = [*load_waivers(scope.trusted), *load_waivers(scope.content)]
    given += [entry.waiver for entry in entries if isinstance(entry, Waived)]
    paths = {file.path for file in verdict.files}
    notes = {finding.demoted for finding in verdict.advisory_findings if finding.waived}
    for waiver in {(each.finding.id, each.by, each.at): each for each in given}.values():
        is_own = waiver.finding.path in paths or (verdict.epic_id and waiver.epic_id == verdict.epic_id)
        if is_whole or is_own or waiver.note in notes:
            finding = waiver.finding.model_dump(include={"id", "severity", "title", "path"})
            yield {"finding": finding} | waiver.model_dump(
                mode="json", include={"by", "reason", "at", "until"}
            )


def _approvals(entries: Sequence[Entry], verdict: Verdict, *, is_whole: bool) -> Iterator[Json]:
    paths = {file.path for file in verdict.files}
    for entry in entries:
        # An approval names no epic, and what it loosened of one need not be in a changed file.
        if isinstance(entry, Approved) and (is_whole or verdict.epic_id or entry.loosening.path in paths):
            yield entry.model_dump(mode="json", include={"loosening", "by", "reason", "at"})


def _overrides(runs: Sequence[Judged], project: str) -> Iterator[Json]:
    """Each once, under the run that gave it. A merge queue or a push may honour it again."""
    first = {(run.content, run.council, run.override.at): run for run in reversed(runs) if run.override}
    for run in sorted(first.values(), key=lambda run: run.at):
        assert run.override
        about = {"subject": run.topic.removeprefix(project), "council_type": run.council, "head": run.head}
        yield about | run.override.model_dump(mode="json")
