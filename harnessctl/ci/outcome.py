"""What a job's councils said, taken together."""

from dataclasses import dataclass, field

from harnessctl.ci.plan import PlannedRun
from harnessctl.records.councils import COUNCILS
from harnessctl.records.errors import ExitCode, HarnessError
from harnessctl.records.verdicts import Verdict
from harnessctl.reports.unjudged import unjudged

_WORST_FIRST = [ExitCode[name] for name in ("ESCALATED", "BLOCKED", "BAD_INPUT", "INCOMPLETE", "REVISE")]


@dataclass
class Outcome:
    verdicts: list[Verdict] = field(default_factory=list)
    codes: list[ExitCode] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    report_only: bool = False

    @property
    def exit_code(self) -> ExitCode:
        return next(
            (code for code in _WORST_FIRST if code in self.codes), max(self.codes, default=ExitCode.PASSED)
        )

    @property
    def enforced_code(self) -> ExitCode:
        return ExitCode.PASSED if self.report_only else self.exit_code

    def add(self, verdict: Verdict, *, strict: bool) -> None:
        self.verdicts.append(verdict)
        self.codes.append(verdict.exit_code(strict))

    def fail(self, error: HarnessError, run: PlannedRun | None = None) -> None:
        council, epic_id = run or (COUNCILS["acceptance_council"], None)
        verdict = unjudged(council, epic_id, error)
        self.verdicts.append(verdict.model_copy(update={"report_only": self.report_only}))
        self.codes.append(error.exit_code)
