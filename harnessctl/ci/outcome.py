"""What a job's councils said, taken together."""

from dataclasses import dataclass, field

from harnessctl.ci.plan import PlannedRun
from harnessctl.records.councils import ACCEPTANCE
from harnessctl.records.errors import ExitCode, HarnessError
from harnessctl.records.verdicts import Verdict, worst_code
from harnessctl.reports.unjudged import unjudged


@dataclass
class Outcome:
    verdicts: list[Verdict] = field(default_factory=list)
    codes: list[ExitCode] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    # Whether a `/harness` comment would be read.
    takes_commands: bool = False
    # What policy lets nobody do, such as `override`.
    forbidden: frozenset[str] = frozenset()

    @property
    def exit_code(self) -> ExitCode:
        return worst_code(self.codes)

    @property
    def enforced_code(self) -> ExitCode:
        pairs = zip(self.verdicts, self.codes, strict=True)
        return worst_code([code for verdict, code in pairs if not verdict.report_only])

    def add(self, verdict: Verdict, *, strict: bool) -> None:
        self.verdicts.append(verdict)
        self.codes.append(verdict.exit_code(strict))

    def fail(self, error: HarnessError, run: PlannedRun | None = None, *, report_only: bool) -> None:
        council, epic_id, project = run or PlannedRun(ACCEPTANCE, None)
        about = {"project": project, "report_only": report_only}
        self.verdicts.append(unjudged(council, epic_id, error).model_copy(update=about))
        self.codes.append(error.exit_code)
