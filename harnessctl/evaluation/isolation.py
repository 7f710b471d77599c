"""A venue in the past: today's policy, and otherwise only what existed when the change was made."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from harnessctl.councils.options import Options
from harnessctl.councils.venue import Venue
from harnessctl.evaluation.commits import Commits
from harnessctl.records.base import fingerprint
from harnessctl.records.councils import council_named
from harnessctl.reviewers.program_files import own_paths
from harnessctl.workspace.files import Files
from harnessctl.workspace.git import Repository
from harnessctl.workspace.own_files import is_harness_data
from harnessctl.workspace.policy import Policy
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


def venue_at(commits: Commits, run: int, team: Workspace, policy: Policy, options: Options) -> Venue:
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
    options = replace(options, base=commits.base, head=commits.head, policy_ref=commits.base)
    # Nothing is ever written to this memory, so every review is a first round.
    memory = state_dir / "memory"
    return Venue(council_named("acceptance"), None, options, content, content, trusted, policy, memory)
