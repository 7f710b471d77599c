"""What a report says when there is no verdict to believe. These are shown, never stored."""

from harnessctl.records.councils import INCOMPLETE, Council
from harnessctl.records.errors import ExitCode, HarnessError
from harnessctl.records.verdicts import Verdict
from harnessctl.records.votes import Problem


def unjudged(council: Council, epic_id: str | None, error: HarnessError) -> Verdict:
    """A run that ended without a verdict."""
    return Verdict(
        council_type=council.type,
        epic_id=epic_id,
        stage=council.stage,
        risk_level="medium",
        verdict=INCOMPLETE,
        engine="none",
        digest="",
        problems=[_problem(error)],
        escalated=error.exit_code is ExitCode.ESCALATED,
    )


def withdrawn(verdict: Verdict, refusal: HarnessError) -> Verdict:
    """A stored verdict that `gate` refuses. It keeps its findings and loses its word."""
    if refusal.exit_code is ExitCode.ESCALATED:
        word = INCOMPLETE if verdict.passed else verdict.verdict
        return verdict.model_copy(update={"verdict": word, "override": None, "escalated": True})
    return verdict.model_copy(
        update={
            "verdict": INCOMPLETE,
            "override": None,
            "problems": [_problem(refusal), *verdict.problems],
            "notices": [f"At {verdict.timestamp} the verdict was {verdict.verdict}.", *verdict.notices],
        }
    )


def _problem(error: HarnessError) -> Problem:
    where = f" ({error.path})" if error.path else ""
    return Problem(kind="no-verdict", cause=error.cause.rstrip(".") + where, remedy=error.remedy)
