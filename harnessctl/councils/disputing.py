"""Putting an author's answer to a fresh examiner. Only text in the repository can clear the finding."""

import re
from collections.abc import Generator, Iterable
from dataclasses import replace

from harnessctl.councils.accept import Escalated
from harnessctl.councils.asking import CouncilRun
from harnessctl.councils.case import Case
from harnessctl.councils.decide import decide, findings_of
from harnessctl.councils.failed_tests import record_failed_tests
from harnessctl.councils.opening import open_case
from harnessctl.councils.projects import shares
from harnessctl.councils.reuse import last_ballot
from harnessctl.councils.run import run_lock
from harnessctl.dossier.anchoring import Quotes, is_prose
from harnessctl.dossier.fencing import fence
from harnessctl.engines.interface import no_progress
from harnessctl.findings.answers import record_dispute
from harnessctl.findings.examination import NO_RULING, anchored, is_excuse, rulings_on
from harnessctl.findings.merging import plain
from harnessctl.ledger.entries import Ballot, Disputed, Judged
from harnessctl.records.councils import COUNCILS
from harnessctl.records.disputes import Dispute, DisputeResult, is_disputable
from harnessctl.records.errors import HarnessError, IncompleteError
from harnessctl.records.findings import Finding, Weight, finding_id
from harnessctl.records.text import one_line
from harnessctl.records.votes import Problem
from harnessctl.reviewers.prompting import Ruling, prompt
from harnessctl.scope.model import Scope
from harnessctl.workspace.epics import epic_ids
from harnessctl.workspace.own_files import is_harness_data

_LONGEST_REASON = 4000
_RUNS_SEARCHED = 200
_LINE_COMMENT = re.compile(r"(?:^|\s)(?:# |//|-- ).*", re.MULTILINE)
_BLOCK = re.compile(r"(^[ \t]*)?(\"{3}.*?\"{3}|'{3}.*?'{3}|(?<!\S)/\*.*?\*/)", re.MULTILINE | re.DOTALL)
_NO_EVIDENCE = "The examiner quoted nothing from the repository that shows otherwise."


class NothingToDispute(HarnessError):
    """The finding does not block, or the answer does not contest it."""


def cases_that_failed(scope: Scope) -> Generator[Case, None, None]:
    """Each is opened in its turn, and keeps the turn until the next is asked for."""
    reviews = ((share, None) for share in shares(scope))
    for own, epic_id in (*reviews, *((scope, name) for name in epic_ids(scope.content))):
        runs = own.ledger.about(own.subject(epic_id), Judged, last=_RUNS_SEARCHED)
        for run in {run.council: run for run in runs if run.ballot}.values():
            if run.followed and not run.passed:
                council, as_run = COUNCILS[run.council], own if epic_id else replace(own, risk_level=run.risk)
                with run_lock(own, council, epic_id):
                    yield open_case(as_run, council, epic_id, needs_change=False)


def dispute(cases: Iterable[Case], name: str, by: str, reason: str) -> Dispute:
    """In the first of `cases` that the finding holds up. It makes no verdict: the next run does, for free."""
    if not reason.strip():
        raise HarnessError("The reason is empty", "Say what in the repository shows the finding wrong.")
    if len(reason) > _LONGEST_REASON:
        cause = f"The reason is over {_LONGEST_REASON:,} characters"
        raise HarnessError(cause, "Name the files and tests instead of pasting them.")
    wanted = finding_id(name)
    for case in cases:
        record_failed_tests(case)
        ballot = _newest_ballot(case)
        if ballot and wanted in {found.id for found in decide(case.owed, ballot).blocking_findings}:
            for finding in findings_of(case.owed, ballot):
                if finding.id == wanted:
                    return _examine_dispute(case, ballot, finding, by, case.scope.masker.mask(reason.strip()))
    raise NothingToDispute(
        f"No finding {one_line(name, 40)!r} blocks the present content",
        "Check the id. If this content has not been judged here, have it judged first.",
    )


def _newest_ballot(case: Case) -> Ballot | None:
    """The last run's, with the disputes that have been upheld since."""
    judged = last_ballot(case)
    ballots = reversed(case.scope.ledger.about(case.owed.content, Ballot))
    own = (b for b in ballots if judged and b.asked == judged.asked)
    return next((ballot for ballot in own if case.scope.believes(ballot)), None)


def _examine_dispute(case: Case, ballot: Ballot, finding: Finding, by: str, reason: str) -> Dispute:
    scope = case.scope
    _require_disputable(case, finding)
    if case.examiner is None:
        raise IncompleteError("A dispute needs a model to examine it", "Run it with a model engine.")
    scope.ledger.store.require_writable()
    run = CouncilRun(case, (), no_progress)
    answer = f"{prompt('dispute')}\n\n{fence('answer', reason)}"
    try:
        shown = finding.model_copy(update={"status": "new"})
        ruling = rulings_on([shown], run.context, case.examiner, {finding.id}, lambda _: answer)[finding.id]
    finally:
        run.session.cancel()
    if ruling == NO_RULING:
        raise NothingToDispute(
            f"The examiner found nothing in the answer that contests {finding.id}",
            "Say what in the repository shows the finding wrong.",
        )
    if isinstance(ruling, Problem):
        raise IncompleteError(f"The dispute was not examined. {ruling.cause}", ruling.remedy)

    evidence = _evidence(case, finding, ruling, run.context.quotes)
    result, ruled = _ruled(case, shown, ruling)
    explanation = one_line(ruling.explanation, 1000)
    if result != "stands" and not evidence:
        result, explanation = "stands", _NO_EVIDENCE
    disputed = scope.masker.mask_record(
        Dispute(
            finding=finding,
            by=by,
            reason=reason,
            result=result,
            explanation=explanation,
            evidence=evidence.location if evidence and result != "stands" else "",
            usage=run.session.usage,
        )
    )
    entry = Disputed(topic=finding.id, content=case.owed.content, pipeline=scope.pipeline, dispute=disputed)
    record_dispute(scope.ledger, entry)
    if evidence and disputed.upheld:
        note = {"demoted" if result == "refuted" else "follow_up": f"Disputed by {by}, and {disputed.answer}"}
        _clear(
            case,
            ballot,
            ruled.model_copy(update=note | {"fix": case.history.fix_at(evidence.path, evidence)}),
        )
    scope.ledger.save(now=True)
    return disputed


def _require_disputable(case: Case, finding: Finding) -> None:
    if case.owed.loop.escalated:
        raise Escalated(case.owed)
    if not case.owed.is_complete:
        raise HarnessError("The examiner would see only part of the change", "Dispute it without --base.")
    if finding.check:
        cause = f"{finding.id} comes from the check {finding.check}, which no examiner can overrule"
        raise HarnessError(cause, "Fix what it reports.")
    if not is_disputable(finding):
        cause = f"A script shows the defect in {finding.id}, so it cannot be disputed"
        raise HarnessError(cause, f"See it fail with `harnessctl reproduce {finding.id}`.")
    for earlier in case.scope.ledger.about(finding.id, Disputed):
        if earlier.content == case.owed.content and case.scope.believes(earlier):
            cause = f"It has been disputed on this content before: {earlier.dispute.answer}"
            raise HarnessError(cause, "Fix it, or add the code or test that shows it wrong.")


def _ruled(case: Case, finding: Finding, ruling: Ruling) -> tuple[DisputeResult, Finding]:
    """What the ruling would do, given evidence."""
    finding = finding.model_copy(update={"examined": True})
    if ruling.ruling != "stands":
        return "refuted" if ruling.ruling == "refuted" else "stands", finding
    finding.weight = Weight(origin=ruling.origin, harm=ruling.harm, likelihood=ruling.likelihood)
    return "reweighed" if case.weighing.applied(finding).follow_up else "stands", finding


def _evidence(case: Case, finding: Finding, ruling: Ruling, quotes: Quotes) -> Finding | None:
    """Where the examiner's quote is, if it is real and could tell the first examiner something new."""
    found = anchored(finding, quotes, ruling.path, ruling.quote)
    if found is None or plain(found.quote) in plain(finding.quote) or _is_assurance(case, found, finding):
        return None
    if is_excuse(found.path, finding, case.history):
        return None
    # A guard that the change deletes guards nothing. It can only show that the defect is old.
    if found.side == "base" and (ruling.ruling, ruling.origin) != ("stands", "existing"):
        return None
    specs = {document.path for document in case.dossier.documents if document.kind in ("spec", "decision")}
    is_bookkeeping = is_harness_data(found.path) and found.path not in specs
    return None if is_bookkeeping and case.owed.council.judges_change else found


def _is_assurance(case: Case, found: Finding, finding: Finding) -> bool:
    """Beside the fault itself, it holds only remarks that the change adds: the author's word again."""
    if not case.dossier.change or (is_prose(found.path) and is_prose(finding.path)):
        return False
    old, new = (case.history.texts.raw(found.path, side) for side in ("base", "head"))
    remarks = _remarks(new, found.path) - _remarks(old, found.path)
    said = [plain(finding.quote), *remarks]
    return bool(remarks) and all(any(plain(row) in each for each in said) for row in found.quote.split("\n"))


def _remarks(text: str, path: str) -> set[str]:
    """The lines of prose, comments and docstrings. A string that follows code on its line is code."""
    blocks = (each[2] for each in _BLOCK.finditer(text) if each[1] is not None or each[2].startswith("/"))
    parts = [text] if is_prose(path) else [*_LINE_COMMENT.findall(text), *blocks]
    return {plain(row) for part in parts for row in part.split("\n") if row.strip()}


def _clear(case: Case, ballot: Ballot, ruled: Finding) -> None:
    """As any refutation does. The ballot is entered again too, or its replay would raise the finding anew."""
    case.history.record_closed(ruled)
    findings = [*(found for found in ballot.findings if found.id != ruled.id), ruled]
    # No tree has this `exact`, so the replay keeps the models' votes and runs the checks again.
    changed = {"findings": findings, "pipeline": case.scope.pipeline, "exact": "disputed"}
    case.scope.ledger.add(Ballot.model_validate(ballot.model_dump(exclude={"at"}) | changed))
