"""What a run would do. No model is called."""

from collections.abc import Sequence

from pydantic import Field

from harnessctl.councils.case import Case
from harnessctl.councils.run import chosen_seats
from harnessctl.engines.interface import no_progress
from harnessctl.records.base import Record
from harnessctl.records.councils import CouncilType, RiskLevel, highest_risk
from harnessctl.records.usage import Usage
from harnessctl.records.votes import FileCoverage


class PlannedSeat(Record):
    role: str
    engine: str | None
    model: str | None


class Preview(Record):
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

    def __add__(self, other: "Preview") -> "Preview":
        """With that of another project in the same run."""
        sums = {name: getattr(self, name) + getattr(other, name) for name in ("files", "parts", "estimate")}
        seats = [*self.seats, *(seat for seat in other.seats if seat not in self.seats)]
        documents = list(dict.fromkeys([*self.documents, *other.documents]))
        risk = highest_risk(self.risk_level, other.risk_level)
        return self.model_copy(update={**sums, "seats": seats, "documents": documents, "risk_level": risk})


def preview_of(case: Case, roles: Sequence[str] = ()) -> Preview:
    from harnessctl.councils.asking import CouncilRun

    owed, seats = case.owed, chosen_seats(case, roles) if roles else case.seats
    run = CouncilRun(case, seats, no_progress, warm_up=False)
    return Preview(
        council_type=owed.council.type,
        epic_id=owed.epic_id,
        risk_level=owed.risk,
        digest=owed.digest,
        base=owed.range.base if owed.range else None,
        seats=[
            PlannedSeat(
                role=seat.role,
                engine=seat.choice and seat.choice.engine,
                model=seat.choice and seat.choice.model,
            )
            for seat in seats
        ],
        documents=[document.path for document in case.dossier.documents],
        files=list(owed.files),
        parts=len(run.context.parts),
        estimate=run.estimate(),
    )
