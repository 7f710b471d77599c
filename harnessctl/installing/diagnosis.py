"""Would a council be able to run here?"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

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
from harnessctl.workspace.policy.loading import load_policy
from harnessctl.workspace.policy.model import Policy
from harnessctl.workspace.policy.parent import POLICY_FILE
from harnessctl.workspace.root import Workspace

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


def diagnose(workspace: Workspace, engine: str | None, model: str | None) -> list[Check]:
    path, git = workspace.path(POLICY_FILE), _tried("git", _git(workspace))
    try:
        policy = load_policy(workspace)
        tables = [None, policy.examiner, *(seat for seat in policy.seats.values() if not seat.command)]
        chosen = [policy.choice(table, engine=engine, model=model) for table in tables]
    except HarnessError as error:
        return [_failed("policy", error), *git]
    choices = dict.fromkeys(
        one.model_copy(update={"fallbacks": ()}) for choice in chosen for one in (choice, *choice.fallbacks)
    )
    found = workspace.files.read(path) is not None
    own_seats = (role for role, settings in policy.seats.items() if settings.kinds)
    return [
        Check("policy", f"{path} is valid" if found else f"There is no {path}, so the defaults apply"),
        *git,
        _ledger(workspace, policy),
        *(check for role in own_seats for check in _tried("seat", _seat(workspace, policy, role))),
        *_tried("proof", _proof(workspace, policy)),
        *_models(workspace, policy, [choice for choice in choices if choice.engine != "rules"]),
    ]


def _tried(name: str, details: Iterable[str]) -> list[Check]:
    try:
        return [Check(name, detail) for detail in details]
    except HarnessError as error:
        return [_failed(name, error)]


def _failed(name: str, error: HarnessError) -> Check:
    return Check(name, error.located_cause, error.remedy, error.exit_code)


def _git(workspace: Workspace) -> Iterator[str]:
    if not workspace.in_git:
        raise HarnessError("This is not a git repository", "Run `git init` to review changes.")
    repository = workspace.repository
    version = repository.run("version").decode(errors="replace").strip()
    base = repository.default_branch()
    against = f"the default branch is {base}" if base else "no default branch yet, so pass --base"
    shallow = "; the clone is shallow, so history will be fetched" if repository.is_shallow else ""
    yield f"{version}; {against}{shallow}"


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


def _seat(workspace: Workspace, policy: Policy, role: str) -> Iterator[str]:
    """Whether one of the team's own seats has its brief, advisor or program. No program is run."""
    settings = policy.seats[role]
    reviewer = reviewer_for(Seat(role, ACCEPTANCE, settings, policy.choice(settings), workspace))
    if isinstance(reviewer, ProgramReviewer):
        reviewer.require_files()
    yield f"{role} has its {settings.kinds[0]}"


def _proof(workspace: Workspace, policy: Policy) -> Iterator[str]:
    if policy.proof and workspace.in_git:
        scope = resolve(Options())
        yield from trial(runner_of(scope), scope.position.tree)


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
