"""A case in the past: today's policy, and otherwise only what existed when the change was made."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from harnessctl.councils.case import Case
from harnessctl.councils.opening import open_case
from harnessctl.evaluation.commits import Commits
from harnessctl.forges.interface import Event
from harnessctl.ledger.ledger import Ledger
from harnessctl.ledger.store import MemoryStore
from harnessctl.records.base import fingerprint
from harnessctl.records.councils import COUNCILS
from harnessctl.reviewers.command.files import own_paths
from harnessctl.scope.model import Scope
from harnessctl.scope.options import Options
from harnessctl.scope.position import Position
from harnessctl.scope.virtual_epics import epic_for, with_records
from harnessctl.secrets.masking import Masker
from harnessctl.workspace.files import Files
from harnessctl.workspace.git.repository import Repository
from harnessctl.workspace.own_files import is_harness_data
from harnessctl.workspace.policy.model import Policy
from harnessctl.workspace.root import Workspace


@dataclass(frozen=True)
class _Standard:
    """The team's briefs, personas and seat programs, over the base. Waivers and records are on no side."""

    team: Workspace
    programs: Collection[str]
    base: Files

    def read(self, path: str) -> bytes | None:
        return None if is_harness_data(path) else self._source(path).read(path)

    def under(self, folder: str) -> list[str]:
        sources = (self.team.files, self.base) if self._may_hold_todays(folder) else (self.base,)
        return sorted(
            path
            for source in sources
            for path in source.under(folder)
            if self._source(path) is source and not is_harness_data(path)
        )

    def _may_hold_todays(self, folder: str) -> bool:
        return f"{folder}/".startswith(f"{self.team.harness}/")

    def _source(self, path: str) -> Files:
        is_setting = self._may_hold_todays(path) and not path.startswith(f"{self.team.path('rules')}/")
        return self.team.files if is_setting or path in self.programs else self.base


def case_at(commits: Commits, run: int, team: Workspace, policy: Policy, options: Options) -> Case:
    scope, epic_id = _scope_at(commits, run, team, policy, options), None
    if commits.spec:
        epic_id, records = epic_for(scope.content, commits.spec)
        scope = replace(scope, content=with_records(scope.content, scope.position.tree, records))
    elif commits.epic:
        epic_id = scope.epic(commits.epic)
    case = open_case(scope, COUNCILS[commits.council], epic_id, base=commits.base if epic_id else None)
    # Whether a person approved the change's edits to its standard is not what is measured.
    return replace(case, owed=replace(case.owed, unapproved=()))


def _scope_at(commits: Commits, run: int, team: Workspace, policy: Policy, options: Options) -> Scope:
    """Each run of each case keeps its replies apart, so a repeat asks afresh and a rerun resumes."""
    state_dir = team.state_dir / "eval" / fingerprint(commits.base, commits.head)[:24] / str(run)
    repository = Repository(commits.clone)
    content = Workspace(commits.clone, team.harness, repository.tree(commits.head), True, state_dir)
    programs = {
        path for seat in policy.seats.values() if seat.command for path in own_paths(seat.command, team)
    }
    trusted = replace(
        team, files=_Standard(team, programs, repository.tree(commits.base)), state_dir=state_dir
    )
    event = Event(kind="pull", head=commits.head, base=commits.base)
    return Scope(
        local=content,
        content=content,
        trusted=trusted,
        policy=policy,
        position=Position(content, Options(policy_ref=commits.base), event, in_ci=False),
        # It starts empty, so every review is a first round.
        ledger=Ledger(MemoryStore()),
        masker=Masker(state_dir),
        risk_level=options.risk_level,
        engine=options.engine,
        model=options.model,
        fresh=options.fresh,
    )
