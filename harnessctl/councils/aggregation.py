"""A ballot from vote files that were made elsewhere. The checks run; no model is called."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from harnessctl.councils.case import Case
from harnessctl.councils.concluding import conclude, conclude_unasked
from harnessctl.councils.outputs import votes_folder
from harnessctl.councils.outside_criteria import with_stated_criteria, without_unknown_criteria
from harnessctl.councils.own_tests import with_own_tests
from harnessctl.councils.reuse import is_overridden_or_escalated, objects, outside_objection
from harnessctl.findings.merging import absorb, identified, worst_first
from harnessctl.ledger.entries import Ballot, Noted
from harnessctl.records.councils import STANCES, Stance
from harnessctl.records.errors import HarnessError, IncompleteError
from harnessctl.records.findings import Finding
from harnessctl.records.usage import Usage
from harnessctl.records.verdicts import Verdict
from harnessctl.records.votes import Problem, Vote
from harnessctl.reviewers.vote_files import read_vote

_OTHER_CONTENT = Problem(
    kind="stale-vote",
    cause="Its vote was made on other content or by another standard",
    remedy="Make the vote again, with the `digest` that `--dry-run --json` gives.",
)
_NO_DIGEST = Problem(
    kind="stale-vote",
    cause="Its vote has no digest, so nothing shows what it is about",
    remedy="Give it the `digest` from `--dry-run --json`, or set accept_votes_without_digest in policy.",
)


def aggregate(case: Case, folder: Path | None) -> Verdict:
    case = with_own_tests(case)
    if is_overridden_or_escalated(case):
        return conclude_unasked(case)
    from harnessctl.reviewers.checks import run_checks

    owed, mask = case.owed, case.scope.masker.mask_record
    votes = mask([_counted(case, path) for path in _vote_files(case, folder)])
    # Only our own votes have been through an examiner, so only they can raise a blocker.
    own = [vote for vote in votes if vote.digest and vote.engine]
    outside = [vote for vote in votes if vote not in own]
    if objection := outside_objection(case):
        # Only the one who objected can take it back.
        voted = {vote.role for vote in outside if vote.answered}
        outside += [vote for vote in objection.votes if objects(vote) and vote.role not in voted]
    engine = _engine(case, [*own, *outside])
    if case.plan and owed.council.judges_change:
        is_owed = engine != "rules" and not (owed.criteria or any(vote.criteria for vote in own))
        seats = owed.roles if is_owed else ()
        outside = mask(with_stated_criteria(owed.council, outside, case.plan.criteria, seats))
    else:
        outside = list(map(without_unknown_criteria, outside))
    by_seat = run_checks(case.full_dossier(), owed.roles)
    checked = identified(
        mask(f).model_copy(update={"roles": [role]}) for role in by_seat for f in by_seat[role]
    )
    findings = _once_each([*checked, *(found for vote in own for found in vote.findings)])
    named = iter(identified(found for vote in outside for found in vote.findings))
    change = case.dossier.change
    ballot = Ballot(
        topic=owed.content,
        votes=[
            *(vote.model_copy(update={"findings": [], "files": []}) for vote in own),
            *(
                vote.model_copy(update={"findings": [next(named) for _ in vote.findings], "files": []})
                for vote in outside
            ),
        ],
        findings=findings,
        read=[file.path for file in change.readable] if change else [],
        engine=engine,
        pipeline=case.scope.pipeline,
        usage=sum((vote.usage for vote in votes), Usage()),
    )
    case.scope.ledger.add(ballot)
    return conclude(case, ballot)


def _vote_files(case: Case, folder: Path | None) -> list[Path]:
    if folder is None:
        if case.scope.guarded:
            raise IncompleteError(
                "In CI, votes in the work tree do not count, since the change could have committed them",
                "Name the folder that this pipeline's votes are in with --votes DIR.",
            )
        local = case.scope.local
        folder = local.disk(votes_folder(local, case.owed.council, str(case.owed.epic_id)))
    elif not folder.is_dir():
        raise HarnessError("There is no such folder of votes", "Check --votes.", str(folder))
    return vote_files_in(folder)


def vote_files_in(folder: Path) -> list[Path]:
    paths = (path for path in folder.rglob("*") if path.suffix.lower() == ".json" and not path.is_dir())
    # macOS leaves these beside files in archives and on shared drives.
    return sorted(path for path in paths if not path.name.startswith("._"))


def _counted(case: Case, path: Path) -> Vote:
    owed, data = case.owed, path.read_bytes() if path.is_file() else b""
    vote = read_vote(data, owed.council, name=path.stem, source=path.name)
    if vote.digest not in (None, owed.digest) or getattr(vote, "epic_id", None) not in (None, owed.epic_id):
        return Vote(role=vote.role, problem=_OTHER_CONTENT)
    if vote.digest is None and vote.answered:
        if case.scope.service and not case.scope.policy.accept_votes_without_digest:
            return Vote(role=vote.role, problem=_NO_DIGEST)
        topic = f"{case.subject} {owed.council.type} {vote.role} {hashlib.sha256(data).hexdigest()}"
        first = next(iter(case.scope.ledger.about(topic, Noted)), None)
        if first is None:
            case.scope.ledger.add(Noted(topic=topic, value=owed.content))
        elif first.value != owed.content:
            return Vote(role=vote.role, problem=_OTHER_CONTENT)
    if not vote.findings and STANCES.get(vote.verdict, Stance.PASS) >= Stance.REVISE:
        title = vote.summary or f"{vote.role} voted {vote.verdict} and gave no reason"
        vote.findings = [Finding(severity=vote.severity, title=title, roles=[vote.role])]
    return vote


def _once_each(findings: Sequence[Finding]) -> list[Finding]:
    """Where seats that sat apart disagree on one, it stands. Waivers are applied afresh."""
    by_id: dict[str, Finding] = {}
    plain = (f.model_copy(update={"demoted": None, "waived": False}) if f.waived else f for f in findings)
    for finding in worst_first(plain):
        kept = by_id.setdefault(finding.id, finding)
        if kept is not finding and kept.stands == finding.stands:
            by_id[finding.id] = absorb(kept, finding)
    return list(by_id.values())


def _engine(case: Case, votes: Sequence[Vote]) -> str:
    """Rules-only votes make a rules-only verdict, unless policy gives those very seats to the checks."""
    seats = case.scope.policy.seats
    engines = [
        vote.engine or "external"
        for vote in votes
        if vote.role in case.owed.roles
        and vote.engine != "program"
        and not (vote.role in seats and seats[vote.role].engine == "rules")
    ]
    return "rules" if "rules" in engines or not engines else engines[0]
