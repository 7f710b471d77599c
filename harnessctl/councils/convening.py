"""Running a council: replay if nothing has changed, else sit, and put the verdict on record."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import Field

from harnessctl.councils.case import Case, open_case
from harnessctl.councils.conclusion import enter_round, findings_of, foregone, put_on_record, verdict_of
from harnessctl.councils.ledger import LastRun, Ledger
from harnessctl.councils.memory import Memory
from harnessctl.councils.rollup import holds_up
from harnessctl.councils.venue import Venue
from harnessctl.engines.interface import Progress
from harnessctl.records.base import Record, fingerprint
from harnessctl.records.councils import CouncilType, RiskLevel
from harnessctl.records.errors import ExitCode, HarnessError
from harnessctl.records.history import History
from harnessctl.records.usage import Usage
from harnessctl.records.verdicts import Verdict
from harnessctl.records.votes import FileCoverage, Vote
from harnessctl.reviewers.interface import Reviewer
from harnessctl.workspace.snapshot import content_id


class Escalated(HarnessError):
    exit_code = ExitCode.ESCALATED

    def __init__(self, venue: Venue) -> None:
        target = f"{venue.council.type} {venue.epic_id} --reason TEXT"
        remedy = f"A person must run `harnessctl retry {target}` or `harnessctl override {target}`."
        super().__init__(f"{venue.council.type} on {venue.epic_id} has escalated", remedy)


class PlannedSeat(Record):
    role: str
    engine: str | None
    model: str | None


class Preview(Record):
    """What a run would do."""

    council_type: CouncilType
    epic_id: str | None
    risk_level: RiskLevel
    digest: str
    base: str | None
    seats: list[PlannedSeat]
    documents: list[str]
    files: list[FileCoverage]
    parts: int
    estimate: Usage = Field(description="With the usual tool turns and cross-examination.")


def convene(venue: Venue, progress: Progress) -> Verdict:
    ledger = Ledger(venue)
    with ledger.lock():
        case, history = open_case(venue), ledger.history()
        if verdict := foregone(case, history):
            enter_round(case, history, verdict)
            return put_on_record(case, history, LastRun(verdict=verdict, votes=[]))
        last = None if venue.options.fresh else ledger.last_run()
        run = _replayed(case, history, last) or _heard(case, history, last, progress)
        verdict = put_on_record(case, history, run)
        if venue.epic_id:
            ledger.save_votes(run.votes, case.roles)
        return verdict


def hear_only(venue: Venue, roles: Sequence[str], progress: Progress) -> dict[str, Vote]:
    """Finished votes of some seats, by the path that each was written to. It is no round."""
    from harnessctl.councils.sitting import Sitting

    ledger, case = Ledger(venue), open_case(venue)
    history = ledger.history()
    if history.escalated:
        raise Escalated(venue)
    votes, proof = Sitting(case, _chosen(case, roles), progress).hear(Memory(case, history))
    if blockers := [found for found in findings_of(votes) if found.stands and holds_up(venue.council, found)]:
        # Remembered at once, so that neither a replayed pass nor a no-op edit can bury them.
        with ledger.lock():
            history = ledger.history()
            memory = Memory(case, history)
            memory.remember(blockers, passed=False, unruled=proof.unruled)
            if case.examiner:
                memory.keep_snapshot(proof.revisions.snapshot(votes))
            ledger.withdraw_pass()
            ledger.save_history(history)
    return dict(zip(ledger.save_votes(votes, case.roles), votes, strict=True))


def preview(venue: Venue, roles: Sequence[str] = ()) -> Preview:
    from harnessctl.councils.sitting import Sitting

    case = open_case(venue)
    seats = _chosen(case, roles) if roles else case.seats
    sitting = Sitting(case, seats, lambda name, state: None, warm_up=False)
    about = {key: value for key, value in case.identifying_fields().items() if key in Preview.model_fields}
    return Preview(
        **about,
        seats=[
            PlannedSeat(
                role=seat.role,
                engine=seat.choice and seat.choice.engine,
                model=seat.choice and seat.choice.model,
            )
            for seat in seats
        ],
        documents=[document.path for document in case.dossier.documents],
        files=case.coverage(),
        parts=len(sitting.hearing.parts),
        estimate=sitting.estimate(),
    )


def _chosen(case: Case, roles: Sequence[str]) -> list[Reviewer]:
    wanted = {role.strip().lower() for role in roles}
    for role in sorted(wanted - set(case.roles)):
        cause = f"{role!r} has no seat on this {case.venue.council.type} at {case.dossier.risk} risk"
        raise HarnessError(cause, f"Its seats are: {', '.join(case.roles)}.")
    return [seat for seat in case.seats if seat.role in wanted]


def _heard(case: Case, history: History, last: LastRun | None, progress: Progress) -> LastRun:
    # Loaded here so that a replay pays for neither the engines nor the checks.
    from harnessctl.councils.sitting import Sitting

    for role in case.roles:
        progress(role, "waiting")
    # As after a rebase: each request will probably replay, so the SDK is loaded only if one does not.
    is_repeat = last and last.replay_key and last.verdict.digest == case.digest
    memory, sitting = Memory(case, history), Sitting(case, case.seats, progress, warm_up=not is_repeat)
    votes, proof = sitting.hear(memory)
    verdict = verdict_of(case, votes, case.engine)
    verdict.usage = sitting.session.usage
    verdict.notices = list(dict.fromkeys([*verdict.notices, *sitting.session.notices]))
    memory.remember(findings_of(votes), passed=verdict.passed, unruled=proof.unruled)
    if case.examiner:
        memory.keep_snapshot(proof.revisions.snapshot(votes), verdict)
    enter_round(case, history, verdict)
    run = LastRun(verdict=verdict, votes=votes)
    if all(vote.answered for vote in votes) and not proof.unruled:
        run.replay_key = _replay_key(case, history)
        run.tree = _tree_id(case) if sitting.looked_beyond_dossier else None
    return run


def _replayed(case: Case, history: History, run: LastRun | None) -> LastRun | None:
    if not run or run.replay_key != _replay_key(case, history) or (run.tree and run.tree != _tree_id(case)):
        return None
    now = {"replayed": True, "usage": Usage(), "files": case.coverage()}
    run.verdict = run.verdict.model_copy(update=case.identifying_fields() | now)
    return run


def _replay_key(case: Case, history: History) -> str:
    choices = [
        choice and choice.model_dump() for choice in (case.examiner, *(seat.choice for seat in case.seats))
    ]
    return fingerprint(_code_version(), case.digest, choices, history.model_dump(mode="json"))


def _code_version() -> list[int]:
    """Changes with any upgrade, whose checks may judge differently. Cheaper to read than package metadata."""
    return [path.stat().st_size for path in sorted(Path(__file__).parents[1].rglob("*.py"))]


def _tree_id(case: Case) -> str | None:
    tree = case.tree()
    return content_id(tree) if tree else None
