"""A seat filled by several members or advisors, who debate and cast one vote."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from harnessctl.deliberation.anonymity import with_names
from harnessctl.deliberation.archive import SEAT_RECORDS
from harnessctl.deliberation.panel import require_table_size
from harnessctl.deliberation.prompting import prompt
from harnessctl.deliberation.rounds import Debate, require_quorum
from harnessctl.deliberation.speakers import Roster, Speaker, distinct
from harnessctl.engines.interface import Request, Unanswered, no_progress
from harnessctl.records.base import fingerprint
from harnessctl.records.decisions import Decision, Response, Synthesis, View
from harnessctl.records.findings import Finding, rank, worst
from harnessctl.records.models import ModelChoice
from harnessctl.records.votes import Problem, Vote
from harnessctl.reviewers.criteria import criteria_task, with_criteria
from harnessctl.reviewers.interface import ChecksOnly, Reviewer
from harnessctl.reviewers.prompting import Reply, findings_in
from harnessctl.reviewers.seat import Seat
from harnessctl.workspace.writing import write_record

if TYPE_CHECKING:
    from harnessctl.dossier.model import Dossier
    from harnessctl.reviewers.context import ReviewContext

_PROMPTS = ("seat-view", "seat-response", "seat-synthesis")


def reviewer(seat: Seat) -> Reviewer:
    from harnessctl.personas.store import seated_persona

    roster, find_persona = Roster(seat.trusted), partial(seated_persona, seat.trusted)
    named = [roster.member_or_advisor(name, find_persona) for name in seat.settings.deliberation or ()]
    require_quorum(speakers := distinct(named or roster.nine()))
    require_table_size(speakers)
    standard = "\n\n".join([*map(prompt, _PROMPTS), *(speaker.brief for speaker in speakers)])
    if seat.choice.engine == "rules":
        return ChecksOnly(seat.role, standard)
    return DeliberatingReviewer(seat.role, seat.choice, standard, speakers, seat.reports_criteria)


@dataclass(frozen=True)
class DeliberatingReviewer:
    role: str
    choice: ModelChoice
    standard: str
    speakers: Sequence[Speaker]
    reports_criteria: bool

    def requests(self, context: "ReviewContext") -> list[Request[Reply]]:
        """The first round: the later ones depend on its answers."""
        return [request for one in self.speakers for request in self.turn(context, _opening(one))]

    def turn(self, context: "ReviewContext", task: str) -> list[Request[Reply]]:
        """On the council's own prefix, so that the debate reads the dossier from the cache."""
        task = context.dossier.masker.mask(f"Your seat: {self.role}\n\n{task}")
        return [context.request(self.role, self.choice, part, task) for part in context.parts]

    def review(self, context: "ReviewContext") -> Vote:
        vote = Vote(role=self.role, engine=self.choice.engine)
        if not context.parts:
            return vote
        dossier = context.dossier
        epic_id = dossier.plan.epic_id if dossier.plan else None
        question = f"Should {epic_id or 'this change'} pass the {dossier.council.type}?"
        decision = Decision(question=question, epic_id=epic_id, convened_by=f"the {self.role} seat")
        turns = _SeatTurns(self, context, decision)
        Debate(decision, self.speakers, turns, no_progress).hold()
        decision.findings, decision.models = turns.findings(), sorted(turns.models)
        vote.findings = decision.findings
        vote.model = ", ".join(decision.models) or None
        vote.notices = context.session.notices_of(self.role)
        vote.usage = decision.usage = context.session.usage_of(self.role)
        if decision.synthesis:
            vote.summary = with_names(decision.synthesis.decision, decision.participants)
            vote.record = _keep(decision, dossier, self.role)
        else:
            vote.problem = _problem(decision)
        return with_criteria(vote, context, turns.final) if self.reports_criteria else vote


class _SeatTurns:
    """A review's turns. A speaker's position is what its findings would do to the vote."""

    def __init__(self, seat: DeliberatingReviewer, context: "ReviewContext", decision: Decision) -> None:
        self.question_text = "\n".join(part.text for part in context.parts)
        self.models: set[str] = set()
        self.final: list[Reply] = []
        self._seat = seat
        self._context = context
        self._decision = decision
        self._views: dict[str, list[Reply]] = {speaker.key: [] for speaker in seat.speakers}
        self._responses: dict[str, list[Reply]] = {speaker.key: [] for speaker in seat.speakers}

    def view(self, speaker: Speaker) -> View:
        replies = self._ask(_opening(speaker), self._views[speaker.key])
        return View(position=_position(replies), assessment=_summary(replies), concerns=_claims(replies))

    def response(self, speaker: Speaker, transcript: str) -> Response:
        replies = self._ask(
            f"{speaker.brief}\n\n{transcript}\n\n{prompt('seat-response')}", self._responses[speaker.key]
        )
        return Response(position=_position(replies), reason="\n".join([_summary(replies), *_claims(replies)]))

    def synthesis(self, transcript: str) -> Synthesis:
        criteria = criteria_task(self._context.dossier) if self._seat.reports_criteria else ""
        replies = self._ask(f"{transcript}\n\n{prompt('seat-synthesis')}{criteria}", self.final)
        position = _position(replies)
        alike = (one.peer for one in self._decision.participants if one.position == position)
        return Synthesis(decision=_summary(replies) or position, adopts=next(alike, ""))

    def findings(self) -> list[Finding]:
        """The chair's, and what it may not drop: any blocker ever raised, and any medium one still held."""
        kept = findings_in(self.final)
        for said, least in ((self._views, rank("high")), (self._responses, rank("medium"))):
            raised = findings_in([reply for replies in said.values() for reply in replies])
            kept += [found for found in raised if rank(found.severity) >= least]
        return list({found.model_dump_json(): found for found in kept}.values())

    def _ask(self, task: str, kept: list[Reply]) -> list[Reply]:
        """What was found in one part is kept even if another goes unanswered."""
        results = self._context.ask_all(self._seat.turn(self._context, task))
        answers = [result for result in results if not isinstance(result, Unanswered)]
        replies = [answer.reply for answer in answers]
        self.models.update(answer.model for answer in answers)
        kept += replies
        for result in results:
            if isinstance(result, Unanswered):
                raise result
        return replies


def _opening(speaker: Speaker) -> str:
    return f"{speaker.brief}\n\n{prompt('seat-view')}"


def _position(replies: Sequence[Reply]) -> str:
    severity = worst(found.severity for found in findings_in(replies))
    return {"critical": "Block", "high": "Block", "medium": "Improve"}.get(severity, "Pass")


def _summary(replies: Sequence[Reply]) -> str:
    return " ".join(dict.fromkeys(reply.summary for reply in replies)).strip()


def _claims(replies: Sequence[Reply]) -> list[str]:
    return [
        f"{found.severity}: {found.title}. {found.explanation} In {found.path}: {found.quote}"
        for found in findings_in(replies)
    ]


def _problem(decision: Decision) -> Problem:
    first = decision.missing[0]
    names = ", ".join(absence.name for absence in decision.missing)
    cause = f"{names} missed round {first.round}: {first.problem.cause}"
    return first.problem.model_copy(update={"cause": cause})


def _keep(decision: Decision, dossier: "Dossier", role: str) -> str:
    """Named by its content, so a replay finds it. Not among the decisions, which are part of the dossier."""
    decision, workspace = dossier.masker.mask_record(decision), dossier.workspace
    content = fingerprint(decision.model_dump(mode="json", exclude={"timestamp", "usage"}))
    decision.id = f"{dossier.council.type}-{role}-{content[:12]}"
    name = f"{SEAT_RECORDS}/{decision.id}.json"
    if decision.epic_id:
        target = workspace.disk(workspace.path("features", decision.epic_id, "councils", name))
    else:
        target = workspace.state_dir / name
    if not target.exists():
        write_record(target, decision)
    return (
        target.relative_to(workspace.root) if target.is_relative_to(workspace.root) else target
    ).as_posix()
