"""A later round reads only the files that have changed since the seats last answered in full."""

from dataclasses import dataclass, replace

from harnessctl.changes.change import Change
from harnessctl.changes.delta import deltas_between, paths_in
from harnessctl.councils.case import Case
from harnessctl.councils.reuse import reading_terms
from harnessctl.dossier.parts import LastRound
from harnessctl.ledger.entries import Ballot
from harnessctl.records.findings import Finding, unsettled
from harnessctl.workspace.git.repository import TreeFiles
from harnessctl.workspace.git.runner import GitError

_RUNS_SEARCHED = 5
_SMALL_REVISION_LINES = 50


@dataclass(frozen=True)
class Rereading:
    ballot: Ballot
    last_round: LastRound
    # What was found or refuted in the other files, and the ledger does not follow since it blocked nothing.
    findings: list[Finding]
    # So little is new that the seats can share one request.
    is_joint: bool


def rereading(case: Case) -> Rereading | None:
    """None if everything has to be read. Seats with no tools could not see how an edit meets the rest."""
    scope, change = case.scope, case.dossier.change
    if case.owed.council.type != "acceptance_council" or scope.fresh or not scope.policy.limits.tool_turns:
        return None
    ballot = _last_whole_ballot(case) if case.examiner else None
    # A file that has left the change may be what the others relied on.
    if not (change and ballot and ballot.git_tree and ballot.covers <= {file.path for file in change.files}):
        return None
    try:
        deltas = deltas_between(ballot.git_tree, change.tree)
    except GitError:
        return None  # The old version is not in this clone, as after a forced push.
    edited = set(paths_in(deltas))
    # What refuted a finding in another file may have gone.
    if any(found.fix and found.fix.path in edited - {found.path} for found in ballot.findings):
        return None
    readable = {file.path for file in change.readable}
    unchanged = frozenset(readable & ballot.covers - edited)
    if not unchanged or unchanged == readable:
        return None
    followed = {blocker.finding.id for blocker in case.owed.blockers}
    findings = [
        found
        for found in ballot.findings
        if (found.stands or (found.demoted and found.fix))
        and not (found.check or found.criterion or found.path in edited or found.id in followed)
        and not (found.examined and found.holds_up(case.owed.council))
    ]
    then = TreeFiles(change.tree.repository, ballot.git_tree)
    revision = replace(change, base_tree=then, deltas=deltas, read_before=frozenset())
    is_joint = readable - unchanged <= edited and _may_be_joint(case, revision)
    return Rereading(ballot, LastRound(then, unchanged), findings, is_joint)


def _may_be_joint(case: Case, revision: Change) -> bool:
    settings = case.scope.policy.councils.get(case.owed.council.type)
    is_allowed = case.owed.risk != "high" and not (settings and settings.joint is False)
    # What could not be compared has no lines to count.
    is_counted = is_allowed and not any(file.unread for file in revision.files)
    return is_counted and revision.changed_lines <= _SMALL_REVISION_LINES


def _last_whole_ballot(case: Case) -> Ballot | None:
    terms = reading_terms(case)
    ballots = (case.ballot_of(run) for run in reversed(case.owed.loop.runs[-_RUNS_SEARCHED:]) if run.ballot)
    return next(
        (
            ballot
            for ballot in ballots
            if ballot
            and ballot.terms == terms
            and case.scope.believes(ballot)
            and not any(vote.problem or vote.unexamined or unsettled(vote.criteria) for vote in ballot.votes)
        ),
        None,
    )
