"""Rolling up vote files that were made elsewhere. No model is called and no check is run."""

from collections.abc import Sequence
from pathlib import Path

from harnessctl.councils.case import Case, open_case
from harnessctl.councils.conclusion import enter_round, findings_of, foregone, put_on_record, verdict_of
from harnessctl.councils.ledger import VOTES, LastRun, Ledger
from harnessctl.councils.memory import Memory
from harnessctl.councils.merging import identified
from harnessctl.councils.rollup import one_per_seat, stance_for, voters_of
from harnessctl.councils.venue import Venue
from harnessctl.councils.waiving import Waiving
from harnessctl.records.councils import STANCES, Stance
from harnessctl.records.errors import HarnessError, IncompleteError
from harnessctl.records.findings import Finding, worst
from harnessctl.records.usage import Usage
from harnessctl.records.verdicts import Verdict
from harnessctl.records.votes import Problem, Vote
from harnessctl.reviewers.vote_files import read_vote
from harnessctl.workspace.pipeline import in_ci

_OTHER_CONTENT = Problem(
    kind="stale-vote",
    cause="Its vote was made on other content or by another standard",
    remedy="Make the vote again.",
)


def aggregate(venue: Venue, folder: Path | None) -> Verdict:
    ledger = Ledger(venue)
    with ledger.lock():
        case, history = open_case(venue, needs_change=False), ledger.history()
        given = [] if foregone(case, history) else _votes_in(venue, folder)
        case = _with_tests_of(given, case)
        if not (verdict := foregone(case, history)):
            memory = Memory(case, history)
            votes = [_as_evidence(case, vote) for vote in given]
            # Only our own votes have been through the proof, so only they can raise or clear a blocker.
            proven = findings_of(vote for vote in votes if vote.digest and vote.engine)
            ruled = {finding.id for finding in proven if not memory.overrules(finding)}
            waiving = Waiving(case.waivers, venue.council)
            blockers = [*_blockers(case, memory), *_reopened(case, memory)]
            left = [waiving.applied(found) for found in blockers if found.id not in ruled]
            votes = [_holding(case, vote, left) for vote in one_per_seat(_named(votes), case.roles)]
            verdict = verdict_of(case, votes, _engine(case, votes))
            verdict.usage = sum((vote.usage for vote in votes), Usage())
            unruled = [found.id for vote in votes if vote.unexamined for found in vote.findings]
            memory.remember(
                [*proven, *left], passed=verdict.passed, unruled=[*unruled, *(f.id for f in left)]
            )
            _keep_snapshot(case, memory, votes, verdict)
        enter_round(case, history, verdict)
        return put_on_record(case, history, LastRun(verdict=verdict, votes=[]))


def _with_tests_of(votes: Sequence[Vote], case: Case) -> Case:
    """Without `--junit`, the case rests on the test results that the votes were made with."""
    carriers = {vote.digest: vote for vote in votes if vote.evidence_origin and not case.venue.options.junit}
    for digest, vote in carriers.items():
        if (theirs := open_case(case.venue, needs_change=False, recorded=vote)).digest == digest:
            return theirs
    return case


def _blockers(case: Case, memory: Memory) -> list[Finding]:
    """The open ones, and what voters elsewhere may not know of: failing tests, and a failed acceptance."""
    acceptance = case.dossier.earlier_verdicts.get("acceptance_council")
    if not case.dossier.evidence and not acceptance:
        return memory.blockers()
    from harnessctl.reviewers.checks import FAILING_TEST, NEEDS_ACCEPTANCE, run_checks

    checks = [FAILING_TEST, NEEDS_ACCEPTANCE] if acceptance else [FAILING_TEST]
    by_seat = run_checks(case.full_dossier() if acceptance else case.dossier, case.roles, checks)
    present = identified(f.model_copy(update={"roles": [role]}) for role in by_seat for f in by_seat[role])
    rerun = {check.id for check in checks if check is not FAILING_TEST or case.venue.options.junit}
    earlier = [
        old.model_copy(update={"status": "fixed"}) if old.check in rerun else old for old in memory.blockers()
    ]
    return list({found.id: found for found in (*earlier, *map(memory.with_status, present))}.values())


def _reopened(case: Case, memory: Memory) -> list[Finding]:
    if not memory.fixed_earlier():
        return []
    from harnessctl.councils.examination import anchored
    from harnessctl.councils.fixes import Fixes
    from harnessctl.dossier.anchoring import Quotes

    quotes = Quotes(case.dossier)

    def in_its_place(old: Finding) -> Finding | None:
        now = anchored(old, quotes, old.path, old.quote)
        return now if now and (now.path, now.side) == (old.path, old.side) else None

    return Fixes(case.dossier, quotes).reopened(memory, in_its_place)


def _votes_in(venue: Venue, folder: Path | None) -> list[Vote]:
    if folder is None:
        if in_ci() or venue.guarded:
            raise IncompleteError(
                "In CI, votes in the work tree do not count, since the change could have committed them",
                "Name the folder that this pipeline's votes are in with --votes DIR.",
            )
        folder = venue.local.disk(venue.path(VOTES))
    elif not folder.is_dir():
        raise HarnessError("There is no such folder of votes", "Check --votes.", str(folder))
    paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() == ".json" and not path.is_dir())
    return [
        read_vote(
            path.read_bytes() if path.is_file() else b"", venue.council, name=path.stem, source=path.name
        )
        for path in paths
        # macOS leaves these beside files in archives and on shared drives.
        if not path.name.startswith("._")
    ]


def _as_evidence(case: Case, vote: Vote) -> Vote:
    if vote.digest not in (None, case.digest) or getattr(vote, "epic_id", None) not in (
        None,
        case.venue.epic_id,
    ):
        return Vote(role=vote.role, problem=_OTHER_CONTENT)
    masker = case.dossier.masker
    if vote.digest is None:
        masker.mask("\n".join(_prose(vote)))
    if not vote.findings and STANCES.get(vote.verdict, Stance.PASS) >= Stance.REVISE:
        title = vote.summary or f"{vote.role} voted {vote.verdict} and gave no reason"
        vote.findings = [Finding(severity=vote.severity, title=title, roles=[vote.role])]
    return masker.mask_record(vote)


def _prose(vote: Vote) -> list[str]:
    findings = [text for f in vote.findings for text in (f.title, f.quote, f.explanation, f.recommendation)]
    return [vote.summary, *vote.conditions, *findings]


def _named(votes: Sequence[Vote]) -> list[Vote]:
    findings = iter(identified(finding for vote in votes for finding in vote.findings))
    return [vote.model_copy(update={"findings": [next(findings) for _ in vote.findings]}) for vote in votes]


def _holding(case: Case, vote: Vote, blockers: Sequence[Finding]) -> Vote:
    """The vote, tightened by the open blockers that its seat raised."""
    own = [blocker for blocker in blockers if vote.role in voters_of(blocker, case.roles)]
    severity = worst(blocker.severity for blocker in own if blocker.stands)
    stance = stance_for(case.venue.council, severity)
    is_stricter = stance > STANCES.get(vote.verdict, Stance.PASS) and (
        vote.answered or stance is Stance.BLOCK
    )
    return vote.model_copy(
        update={
            "verdict": case.venue.council.word(stance) if is_stricter else vote.verdict,
            "severity": worst([vote.severity, severity]),
            "findings": [*vote.findings, *own],
        }
    )


def _engine(case: Case, votes: Sequence[Vote]) -> str:
    """Rules-only votes make a rules-only verdict, unless policy gives those very seats to the checks."""
    seats = case.venue.policy.seats
    engines = [
        vote.engine or "external"
        for vote in votes
        if vote.role in case.roles
        and vote.engine != "program"
        and not (vote.role in seats and seats[vote.role].engine == "rules")
    ]
    return "rules" if "rules" in engines or not engines else engines[0]


def _keep_snapshot(case: Case, memory: Memory, votes: Sequence[Vote], verdict: Verdict) -> None:
    if any(vote.digest and vote.model for vote in votes):
        from harnessctl.councils.revisions import Revisions
        from harnessctl.dossier.anchoring import Quotes

        memory.keep_snapshot(Revisions(case.dossier, Quotes(case.dossier)).snapshot(votes), verdict)
