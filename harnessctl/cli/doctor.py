"""`doctor`: would a council be able to run here?"""

from dataclasses import asdict, dataclass
from functools import partial

import click

from harnessctl.cli.arguments import engine_flag, model_flag
from harnessctl.cli.output import Output, problem, reporting
from harnessctl.engines.interface import Unanswered
from harnessctl.engines.parallel import in_parallel
from harnessctl.engines.session import Session
from harnessctl.forges.services import current_service
from harnessctl.ledger.git_store import BRANCH
from harnessctl.proof.trial import trial
from harnessctl.records.councils import ACCEPTANCE
from harnessctl.records.errors import ExitCode, HarnessError
from harnessctl.records.models import Limits, ModelChoice
from harnessctl.records.text import one_line
from harnessctl.reviewers.kinds import reviewer_for
from harnessctl.reviewers.kinds.command import ProgramReviewer
from harnessctl.reviewers.seat import Seat
from harnessctl.scope.code_execution import runner_of
from harnessctl.scope.options import Options
from harnessctl.scope.resolve import open_ledger, resolve
from harnessctl.workspace.git.repository import Repository
from harnessctl.workspace.policy.loading import load_policy
from harnessctl.workspace.policy.model import Policy
from harnessctl.workspace.policy.parent import POLICY_FILE
from harnessctl.workspace.root import Workspace, find_workspace

_PROBE_SECONDS = 60


@dataclass(frozen=True)
class Check:
    name: str
    detail: str
    remedy: str = ""
    exit_code: ExitCode = ExitCode.PASSED

    @property
    def ok(self) -> bool:
        return self.exit_code is ExitCode.PASSED

    def __str__(self) -> str:
        sentences = one_line(f"{self.detail.rstrip('.')}. {self.remedy}", 1000)
        return f"{'ok' if self.ok else 'FAIL':<5} {self.name:<12} {sentences}"


@click.command()
@engine_flag
@model_flag
@reporting
def doctor(engine: str | None, model: str | None, output: Output) -> ExitCode:
    """Check the policy, git, the credentials and each model.

    Each model gets one real request of a few tokens. With [proof], it runs a trial script and the tests.
    """
    workspace = find_workspace(required=False)
    path = workspace.path(POLICY_FILE)
    try:
        policy = load_policy(workspace)
        tables = [None, policy.examiner, *(seat for seat in policy.seats.values() if not seat.command)]
        chosen = [policy.choice(table, engine=engine, model=model) for table in tables]
        choices = dict.fromkeys(
            one.model_copy(update={"fallbacks": ()})
            for choice in chosen
            for one in (choice, *choice.fallbacks)
        )
    except HarnessError as error:
        checks = [_failed("policy", error), _git(workspace)]
    else:
        found = workspace.files.read(path) is not None
        checks = [
            Check("policy", f"{path} is valid" if found else f"There is no {path}, so the defaults apply"),
            _git(workspace),
            _ledger(workspace, policy),
            *_seats(workspace, policy),
            *_proof(workspace, policy),
            *_models(workspace, policy, [choice for choice in choices if choice.engine != "rules"]),
        ]
    output.emit(
        {"ok": all(check.ok for check in checks), "checks": [{"ok": c.ok, **asdict(c)} for c in checks]},
        "\n".join(map(str, checks)),
        problems=[problem(check.name, check.detail, check.remedy) for check in checks if not check.ok],
    )
    return next((check.exit_code for check in checks if not check.ok), ExitCode.PASSED)


def _failed(name: str, error: HarnessError) -> Check:
    return Check(name, error.located_cause, error.remedy, error.exit_code)


def _git(workspace: Workspace) -> Check:
    if not workspace.in_git:
        return _failed(
            "git", HarnessError("This is not a git repository", "Run `git init` to review changes.")
        )
    repository = Repository(workspace.root)
    try:
        version = repository.run("version").decode(errors="replace").strip()
        base = repository.default_branch()
        shallow = "; the clone is shallow, so history will be fetched" if repository.is_shallow else ""
    except HarnessError as error:
        return _failed("git", error)
    against = f"the default branch is {base}" if base else "no default branch yet, so pass --base"
    return Check("git", f"{version}; {against}{shallow}")


def _ledger(workspace: Workspace, policy: Policy) -> Check:
    """Only a job depends on the shared one, so only there is it tried."""
    protect = f"Protect the branch {BRANCH} from force-pushes and deletion, and let jobs push to it."
    try:
        ledger, notices = open_ledger(workspace, policy, service := current_service())
        ledger.store.require_writable()
    except HarnessError as error:
        return _failed("ledger", error)
    if notices:
        return Check("ledger", notices[0])
    where = "The shared ledger" if service else "This machine's ledger"
    return Check(
        "ledger", f"{where} can be written", protect if service else f"CI jobs share another. {protect}"
    )


def _seats(workspace: Workspace, policy: Policy) -> list[Check]:
    """Whether each of the team's own seats has its brief, advisor or program. No program is run."""
    checks = []
    for role, settings in policy.seats.items():
        if not settings.kinds:
            continue
        seat = Seat(role, ACCEPTANCE, settings, policy.choice(settings), workspace)
        try:
            reviewer = reviewer_for(seat)
            if isinstance(reviewer, ProgramReviewer):
                reviewer.require_files()
        except HarnessError as error:
            checks.append(_failed("seat", error))
        else:
            checks.append(Check("seat", f"{role} has its {settings.kinds[0]}"))
    return checks


def _proof(workspace: Workspace, policy: Policy) -> list[Check]:
    if not (policy.proof and workspace.in_git):
        return []
    try:
        scope = resolve(Options())
        return [Check("proof", found) for found in trial(runner_of(scope), scope.position.tree)]
    except HarnessError as error:
        return [_failed("proof", error)]


def _models(workspace: Workspace, policy: Policy, choices: list[ModelChoice]) -> list[Check]:
    if not choices:
        return [Check("credentials", "None are needed: under the rules engine no model reviews")]
    deadline = min(policy.limits.deadline_seconds, _PROBE_SECONDS)
    # The cost cap stays, so that a model with no price shows up here and not in a pipeline.
    limits = Limits(deadline_seconds=deadline, max_cost_usd=policy.limits.max_cost_usd)
    session = Session(limits, policy.prices, state_dir=workspace.state_dir)
    checks = in_parallel([partial(_probe, session, choice) for choice in choices])
    if all(check.ok for check in checks):
        checks.insert(0, Check("credentials", "Accepted by every model"))
    return checks


def _probe(session: Session, choice: ModelChoice) -> Check:
    try:
        answered = session.probe(choice)
    except Unanswered as error:
        return _failed("credentials" if error.problem.kind == "credentials" else "model", error)
    alias = "" if answered == choice.model else f" as {answered}"
    return Check("model", f"{choice.model} answered{alias} through the {choice.engine} engine")
