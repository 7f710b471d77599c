"""Running the councils on a docket, in the light of what the pull request remembers."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from harnessctl import api
from harnessctl.councils.aggregation import aggregate
from harnessctl.councils.case import open_case
from harnessctl.councils.convening import Escalated, hear_only
from harnessctl.councils.ledger import LastRun, Ledger
from harnessctl.councils.tampering import with_tampering
from harnessctl.councils.venue import Venue
from harnessctl.engines.endpoints import require_access
from harnessctl.engines.failures import Failure
from harnessctl.forges.docket import Docket, Item
from harnessctl.forges.memory import Memory
from harnessctl.records.base import fingerprint
from harnessctl.records.councils import COUNCILS, INCOMPLETE
from harnessctl.records.errors import ExitCode, HarnessError, IncompleteError
from harnessctl.records.usage import Usage
from harnessctl.records.verdicts import Verdict
from harnessctl.reports.unjudged import unjudged, withdrawn
from harnessctl.workspace.event import Event
from harnessctl.workspace.snapshot import content_id
from harnessctl.workspace.writing import write_record

_WORST_FIRST = [ExitCode[name] for name in ("ESCALATED", "BLOCKED", "BAD_INPUT", "INCOMPLETE", "REVISE")]


@dataclass
class Outcome:
    verdicts: list[Verdict] = field(default_factory=list)
    codes: list[ExitCode] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    # Those that another job may take over for the same digest.
    finished: dict[str, Verdict] = field(default_factory=dict)

    @property
    def exit_code(self) -> ExitCode:
        return next(
            (code for code in _WORST_FIRST if code in self.codes), max(self.codes, default=ExitCode.PASSED)
        )

    def fail(self, error: HarnessError, item: Item | None = None) -> None:
        council = item.council if item else COUNCILS["acceptance_council"]
        self.verdicts.append(unjudged(council, item.epic_id if item else None, error))
        self.codes.append(error.exit_code)


class Bench:
    def __init__(self, event: Event, docket: Docket, memory: Memory) -> None:
        self._event, self._docket, self._memory = event, docket, memory

    def judge(self, *, strict: bool, votes: Path | None = None) -> Outcome:
        outcome = Outcome()
        for item in self._docket.items:
            try:
                verdict = self._verdict(item, votes).model_copy(update={"head": self._docket.change.head})
            except HarnessError as error:
                outcome.fail(error, item)
                continue
            outcome.verdicts.append(verdict)
            outcome.codes.append(verdict.exit_code(strict))
            is_review = verdict.engine != "rules" or not self._event.outside
            if is_review and verdict.verdict != INCOMPLETE and not (verdict.override or verdict.escalated):
                outcome.finished[item.key] = verdict
        return outcome

    def seats(self) -> list[str]:
        return sorted({role for item in self._divisible() for role in open_case(_venue(item)).roles})

    def subjects(self) -> list[str]:
        return list(dict.fromkeys(item.subject for item in self._divisible()))

    def vote(self, folder: Path, roles: Sequence[str], subjects: Sequence[str]) -> list[Path]:
        """One job's share of a matrix. The job that aggregates reports whatever is missing."""
        written = []
        for item in self._divisible():
            if subjects and item.subject not in subjects:
                continue
            venue = _venue(item)
            wanted = [role for role in open_case(venue).roles if not roles or role in roles]
            if not wanted or self._is_keyless(venue):
                continue
            try:
                votes = hear_only(venue, wanted, lambda name, state: None)
            except Escalated:
                continue
            for vote in votes.values():
                written.append(folder / item.key / f"{vote.role}.json")
                write_record(written[-1], vote)
        return written

    def _divisible(self) -> list[Item]:
        return [item for item in self._docket.items if _is_divisible(item) and not self._is_pardoned(item)]

    def _is_pardoned(self, item: Item) -> bool:
        pardon = self._memory.pardon
        if not (pardon and pardon.content == self._docket.identity and item.key in pardon.covers):
            return False
        return pardon.covers[item.key] == work_of(item)

    def _verdict(self, item: Item, votes: Path | None) -> Verdict:
        council, pardon, venue = item.council.type, self._memory.pardon, _venue(item)
        if pardon and self._is_pardoned(item):
            return api.override(council, item.epic_id, pardon.reason, item.options, by=pardon.by)
        keyless = self._is_keyless(venue)
        if (keyless or self._event.kind != "pull") and (earlier := self._taken_over(item, venue)):
            return earlier
        if keyless:
            return self._checks_alone(item, venue)
        if votes and _is_divisible(item):
            (votes / item.key).mkdir(parents=True, exist_ok=True)
            return aggregate(venue, votes / item.key)
        return _run(item)

    def _is_keyless(self, venue: Venue) -> bool:
        choice = venue.policy.choice(engine=venue.options.engine, model=venue.options.model)
        if not self._event.outside or choice.engine == "rules":
            return False
        try:
            require_access(choice)
        except Failure:
            return True
        return False

    def _taken_over(self, item: Item, venue: Venue) -> Verdict | None:
        """The pull request's own verdict, for a job that has no key or comes after it."""
        earlier, ledger = self._memory.verdicts.get(item.key), Ledger(venue)
        if (
            earlier is None
            or ledger.history().escalated
            or (case := open_case(venue)).digest != earlier.digest
        ):
            return None
        now = {"replayed": True, "usage": Usage(), "notices": with_tampering(venue, earlier.notices)}
        verdict = earlier.model_copy(update=case.identifying_fields() | now)
        ledger.save_run(LastRun(verdict=verdict, votes=[]))
        ledger.save_verdict(verdict)
        return verdict

    def _checks_alone(self, item: Item, venue: Venue) -> Verdict:
        verdict = _run(replace(item, options=replace(item.options, engine="rules")))
        if not verdict.passed or verdict.override or venue.policy.accept_rules_only_on_forks:
            return verdict
        start = "comment `/harness review`" if self._event.forge == "github" else "run the pipeline"
        refusal = IncompleteError(
            "A job for a fork or for Dependabot has no key, so only the checks ran",
            f"Someone with write access can {start}. Or set accept_rules_only_on_forks in policy.",
        )
        return withdrawn(verdict, refusal).model_copy(update={"notices": verdict.notices})


def work_of(item: Item) -> str:
    """What an override passes. A comment's job cannot work out the digest, which covers test results."""
    dossier = open_case(_venue(item), needs_change=False).dossier
    texts = [(doc.path, doc.text) for doc in dossier.documents if doc.kind not in ("evidence", "history")]
    change = dossier.change
    tree = change and item.council.type == "release_council" and content_id(change.tree)
    return fingerprint(dossier.risk, texts, change and change.identity(), tree)


def _is_divisible(item: Item) -> bool:
    """The release council needs the acceptance verdict, so it sits in the job that aggregates."""
    return item.council.type != "release_council"


def _venue(item: Item) -> Venue:
    return api.venue(item.council.type, item.epic_id, item.options)


def _run(item: Item) -> Verdict:
    if item.epic_id:
        return api.run_council(item.council.type, item.epic_id, item.options)
    return api.review(item.options)
