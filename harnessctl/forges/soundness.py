"""Refusing a change that would leave the gate unable to judge any other, its own repair included."""

from dataclasses import replace

from harnessctl.councils.seating import seat_council
from harnessctl.councils.venue import Venue
from harnessctl.records.errors import HarnessError
from harnessctl.workspace.policy import POLICY_FILE, load_policy
from harnessctl.workspace.root import Workspace
from harnessctl.workspace.validation import find_problems
from harnessctl.workspace.waivers import WAIVERS_FILE


def require_sound_standard(venue: Venue, base: Workspace, changed: list[str]) -> None:
    """Councils read these files at the policy ref, so nothing else opens the change's own copies."""
    head = venue.content
    if not any(path.startswith(f"{head.harness}/") for path in changed):
        return
    marks = (head.path(POLICY_FILE), head.path(WAIVERS_FILE), "/councils/history-")
    problems = [problem for problem in find_problems(head) if any(mark in problem for mark in marks)]
    inherited = find_problems(base) if problems else []
    for problem in problems:
        if problem not in inherited:
            raise HarnessError(f"Once merged, this would stop the gate for later changes: {problem}")
    if head.path(POLICY_FILE) in changed:
        unpaid = replace(venue.options, engine="rules")
        seat_council(replace(venue, options=unpaid, policy=load_policy(head), trusted=head), "high", None)
