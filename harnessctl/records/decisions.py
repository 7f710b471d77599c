"""A deliberation and what became of it: `decisions/YYYY-MM-DD_topic.json`."""

from datetime import date
from typing import Literal

from pydantic import Field

from harnessctl.records.base import Record, utc_now
from harnessctl.records.findings import Finding
from harnessctl.records.usage import Usage
from harnessctl.records.votes import Problem

Urgency = Literal["low", "medium", "high"]
Confidence = Literal["low", "medium", "high"]
SpeakerKind = Literal["member", "advisor"]
FollowUpKind = Literal["ask", "add", "dig", "ruling"]
CHAIR = "Chair"


class View(Record):
    """Round one: written without sight of anyone else's."""

    position: str = Field(min_length=1, description="The answer, in as few words as possible.")
    assessment: str
    considerations: list[str] = Field(default_factory=list)
    recommendation: str = ""
    concerns: list[str] = Field(default_factory=list)
    mental_models: list[str] = Field(default_factory=list)
    confidence: Confidence | None = None


class Tension(Record):
    peer: str
    point: str
    root: Literal["premise", "reasoning", "values"]


class Response(Record):
    """Round two: a reply to the others."""

    position: str = Field(min_length=1)
    reason: str = Field(description="Why the position stands, or what changed it.")
    same_position_as: list[str] = Field(default_factory=list)
    agreements: list[str] = Field(default_factory=list)
    tensions: list[Tension] = Field(default_factory=list)
    overlooked: list[str] = Field(default_factory=list)
    questions: list[str] = Field(default_factory=list)


class Disagreement(Record):
    issue: str
    one_side: str
    other_side: str
    root: str = Field(description="The premises, values or mental models that it comes from.")


class Option(Record):
    name: str
    trade_off: str
    chosen: bool = False


class Citation(Record):
    claim: str
    path: str
    line: int = Field(description="Where the quote starts.")
    quote: str


class EarlierDecision(Record):
    path: str
    effect: Literal["keeps", "overturns"]
    note: str


class Synthesis(Record):
    """Round three: the neutral chair's account."""

    title: str = ""
    decision: str = Field(min_length=1)
    adopts: str = Field("", description="The peer whose final position the decision takes.")
    dissenters: list[str] = Field(default_factory=list)
    rationale: str = ""
    options: list[Option] = Field(default_factory=list)
    consequences: list[str] = Field(default_factory=list)
    citations: list[Citation] = Field(default_factory=list)
    earlier_decisions: list[EarlierDecision] = Field(default_factory=list)
    implementation_notes: str = ""
    user_impact: str = ""
    evidence_base: str = ""
    risk_and_compliance: str = ""
    operations_impact: str = ""
    supply_chain_and_cost: str = ""
    financial_analysis: str = ""
    consensus: list[str] = Field(default_factory=list)
    disagreements: list[Disagreement] = Field(default_factory=list)
    decision_frame: list[str] = Field(default_factory=list)
    blind_spots: list[str] = Field(default_factory=list)
    actions: list[str] = Field(default_factory=list)
    success_metrics: list[str] = Field(default_factory=list)
    review_trigger: str = ""
    confidence: Confidence | None = None


class Participant(Record):
    key: str
    name: str
    kind: SpeakerKind
    title: str = ""
    chosen_because: str = Field("", description="Why `auto` picked this speaker.")
    peer: str = Field("", description="The label that the others knew it by.")
    view: View | None = None
    response: Response | None = None

    @property
    def caption(self) -> str:
        return f"{self.name} ({self.title})" if self.title else self.name

    @property
    def position(self) -> str:
        """The last one taken."""
        said = self.response or self.view
        return said.position if said else ""


class Absence(Record):
    name: str
    round: int
    problem: Problem


class Remark(Record):
    name: str
    text: str


class FollowUp(Record):
    kind: FollowUpKind
    prompt: str = ""
    by: str
    at: str = Field(default_factory=utc_now)
    files_read: list[str] = Field(default_factory=list, description="Beyond those of the debate.")
    replaced: Synthesis | None = Field(None, description="What stood before this ruling.")
    replaced_text: str = Field("", description="The parts of the page that this ruling replaced.")
    joined: Participant | None = None
    remarks: list[Remark] = Field(default_factory=list)
    usage: Usage = Field(default_factory=Usage)


class Outcome(Record):
    happened: str
    lessons: list[str] = Field(default_factory=list)
    by: str
    at: str = Field(default_factory=utc_now)


class Decision(Record):
    schema_version: Literal[1] = 1
    record_type: Literal["decision"] = "decision"
    id: str = Field("", description="The file's name less its suffix; empty if nothing was recorded.")
    path: str | None = Field(None, description="The Markdown page.")
    transcript: str | None = Field(None, description="The whole debate, if the page links it.")
    status: str = Field("proposed", description="As the page states it.")
    epic_id: str | None = None
    question: str
    timestamp: str = Field(default_factory=utc_now)
    convened_by: str = ""
    urgency: Urgency = "medium"
    context: list[str] = Field(default_factory=list)
    context_files: list[str] = Field(default_factory=list, description="Named, never copied.")
    looked_up: list[str] = Field(
        default_factory=list, description="The other files and lines that were read."
    )
    decisions_read: list[str] = Field(default_factory=list, description="The earlier records that were read.")
    constraints: list[str] = Field(default_factory=list)
    success_criteria: list[str] = Field(default_factory=list)
    participants: list[Participant] = Field(default_factory=list)
    synthesis: Synthesis | None = Field(None, description="Null when someone is missing.")
    dissent: list[str] = Field(default_factory=list, description="Participants' keys, worked out by code.")
    changed: list[str] = Field(default_factory=list, description="Keys of those who changed position.")
    unanimous: bool = False
    missing: list[Absence] = Field(default_factory=list)
    findings: list[Finding] = Field(default_factory=list, description="A gate seat's, before any proof.")
    models: list[str] = Field(default_factory=list, description="The models that really answered.")
    usage: Usage = Field(default_factory=Usage)
    look_back_on: date | None = None
    follow_ups: list[FollowUp] = Field(default_factory=list)
    outcomes: list[Outcome] = Field(default_factory=list)

    @property
    def complete(self) -> bool:
        return self.synthesis is not None

    @property
    def decided(self) -> str:
        """The last word. A ruling that has no `replaced` left the synthesis as it was."""
        rulings = [entry for entry in self.follow_ups if entry.kind == "ruling" and entry.remarks]
        if rulings and not rulings[-1].replaced:
            return rulings[-1].remarks[-1].text
        return self.synthesis.decision if self.synthesis else ""

    @property
    def everyone(self) -> list[Participant]:
        """With those who joined in a follow-up."""
        return [*self.participants, *(entry.joined for entry in self.follow_ups if entry.joined)]

    @property
    def is_due(self) -> bool:
        is_open = not self.outcomes and self.status in ("proposed", "accepted")
        return is_open and self.look_back_on is not None and self.look_back_on <= date.today()
