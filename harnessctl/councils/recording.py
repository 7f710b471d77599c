"""Entering a run in the ledger. Nothing here touches a file or the network."""

from collections.abc import Sequence

from harnessctl.changes.change import READ_BEFORE
from harnessctl.councils.decide import as_run
from harnessctl.councils.owed import Owed
from harnessctl.findings.history import FindingHistory
from harnessctl.ledger.entries import Ballot, Judged
from harnessctl.ledger.passes import Occasion, Passes
from harnessctl.records.evidence import FAILING_TEST
from harnessctl.records.findings import Finding
from harnessctl.records.verdicts import Verdict


def record_rulings(owed: Owed, history: FindingHistory, ballot: Ballot) -> None:
    """The examiner's word on open blockers. It is the only way for one to close, short of a waiver."""
    said = {finding.id: finding for finding in ballot.findings if finding.examined and not finding.counts}
    for blocker in owed.blockers:
        finding = said.get(blocker.finding.id)
        is_open = blocker.state in ("held", "gone")
        # A run that reads part of the change would take the rest for old.
        may_weigh = owed.is_complete and not blocker.is_proven
        if finding and is_open and (finding.status == "fixed" or may_weigh):
            history.record_closed(finding)


def record_blockers(
    owed: Owed, history: FindingHistory, ballot: Ballot, blocking: Sequence[Finding]
) -> list[str]:
    """Returns the ids that the next run on this subject must look for."""
    known = {blocker.finding.id: blocker for blocker in owed.blockers}
    own = {finding.id for finding in ballot.findings}
    raised = [finding for finding in blocking if finding.id in own and (finding.check or finding.line)]
    was_missed = any(vote.unexamined for vote in ballot.votes)
    for finding in raised:
        blocker = known.get(finding.id)
        # An examiner that could not be reached has not upheld it on this content.
        if blocker and blocker.state == "held" and not finding.check and was_missed:
            continue
        if not (blocker and blocker.state != "fixed" and blocker.was_upheld_on(owed.content, ballot.tree)):
            history.record_raised(finding, ballot.tree)
    # The default branch would otherwise follow every fix that it ever had.
    states = ("held", "gone") if history.landed_since else ("held", "gone", "fixed")
    return sorted({*(f.id for f in raised), *(name for name, each in known.items() if each.state in states)})


def record_verdict(
    owed: Owed,
    history: FindingHistory,
    passes: Passes,
    ballot: Ballot | None,
    verdict: Verdict,
    **more: object,
) -> Judged:
    blocking = {finding.id for finding in verdict.blocking_findings}
    # Reports show two findings on one line as one, and each must be remembered.
    objected = [
        finding
        for finding in (map(owed.waiving.applied, ballot.findings) if ballot and blocking else ())
        if finding.holds_up(owed.council)
    ]
    followed = record_blockers(owed, history, ballot, objected) if ballot else []
    if owed.loop.runs and not (ballot and owed.is_complete):
        # It may not have met them all, and enough such runs would push the last whole one out of sight.
        followed = sorted({*followed, *owed.loop.runs[-1].followed})
    reported, closed = {finding.id for finding in objected}, {f.id: f for f in verdict.fixed_findings}
    # A deleted test stays open until the seats have been told of it.
    was_asked = ballot and (owed.accepts_rules or any(vote.model for vote in ballot.votes))
    was_read = was_asked and ballot and all(vote.answered for vote in ballot.votes)
    for blocker in (blocker for blocker in owed.blockers if blocker.finding.check):
        name = blocker.finding.id
        is_new_here = blocker.state == "fixed" or history.lineage.takes_over(blocker.raised)
        if name in closed:
            if was_read or name not in owed.tests_dropped:
                history.record_closed(closed[name], blocker.raised)
        elif blocker.finding.check == FAILING_TEST and name in blocking - reported and is_new_here:
            history.record_raised(blocker.finding, ballot.tree if ballot else None)

    is_accepted = verdict.passed and owed.epic_id and owed.council.type == "acceptance_council"
    versions = {path: new for path, (_, new) in owed.edits.items()} if is_accepted else {}
    run = as_run(owed, ballot, verdict, topic=history.subject, followed=followed, versions=versions, **more)
    history.ledger.add(run)
    if owed.range and owed.range.complete:
        passes.record_start(owed.range.required, is_earlier=owed.range.before_any_pass)
        if run.passed and run.is_round and not verdict.override:
            _record_pass(owed, passes, verdict, on_tag=run.on_tag)
    return run


def _record_pass(owed: Owed, passes: Passes, verdict: Verdict, *, on_tag: bool) -> None:
    by_model = verdict.engine != "rules"
    if owed.range and owed.range.covers_landed:
        occasion: Occasion = "tag" if on_tag else "release" if owed.epic_id else "branch"
        passes.record_tree(owed.range.tree, occasion, by_model=by_model)
    if owed.council.type == "acceptance_council":
        unread = {
            file.path for file in verdict.files if file.status != "reviewed" or file.rule == READ_BEFORE
        }
        unread = (unread - owed.read_elsewhere) | owed.of_other_projects
        edits = {path: edit for path, edit in owed.edits.items() if path not in unread}
        moved = {new: (old, owed.edits[old][0]) for new, old in owed.renamed.items() if old in owed.edits}
        passes.record_edits(edits, moved, owed.risk, by_model=by_model, report_only=owed.report_only)
