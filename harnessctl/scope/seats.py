"""How risky the work is, and who therefore sits."""

from collections.abc import Sequence
from dataclasses import replace

from harnessctl.changes.change import Change
from harnessctl.changes.exemptions import matching
from harnessctl.records.councils import ACCEPTANCE, COUNCILS, Council, RiskLevel, highest_risk
from harnessctl.records.errors import HarnessError
from harnessctl.reviewers.interface import Reviewer
from harnessctl.reviewers.kinds import reviewer_for
from harnessctl.reviewers.seat import Seat
from harnessctl.scope.model import Scope
from harnessctl.workspace.policy.loading import load_policy, with_inherited
from harnessctl.workspace.policy.model import Policy
from harnessctl.workspace.policy.tables import CouncilSettings, RiskRule, SeatSettings
from harnessctl.workspace.root import HARNESS_FOLDER, Workspace
from harnessctl.workspace.state import State, load_state, new_state, state_path

# These go through the spec item by item. If no model fills that seat, the first seat that has one does.
_PLAN_SEAT, _CRITERIA_SEAT = "plan-reviewer", "runtime-auditor"
_PROSE = (".md", ".markdown", ".rst", ".adoc")


def trusted_state(scope: Scope, epic_id: str) -> State:
    """An epic that the trusted side does not have yet starts with the usual budget for its risk."""
    if scope.trusted.files.read(state_path(scope.trusted, epic_id)) is None:
        return new_state(epic_id, load_state(scope.content, epic_id).risk_level)
    return load_state(scope.trusted, epic_id)


def stated_risk(scope: Scope, epic_id: str | None) -> RiskLevel:
    if not epic_id:
        return scope.risk_level or "medium"
    return highest_risk(
        load_state(scope.content, epic_id).risk_level, trusted_state(scope, epic_id).risk_level
    )


def risk_of(scope: Scope, epic_id: str | None, change: Change | None) -> RiskLevel:
    raised = (rule.level for rule in scope.policy.risk if change and _applies(rule, change, scope.local))
    return highest_risk(stated_risk(scope, epic_id), *raised)


def seat_council(
    scope: Scope,
    council: Council,
    risk: RiskLevel,
    change: Change | None,
    *,
    with_criteria: bool = False,
    is_review: bool = False,
    has_later_edits: bool = False,
) -> tuple[Reviewer, ...]:
    """Edits since acceptance must not reach a release past the seats that policy adds to that council."""
    policy, trusted = scope.policy, scope.trusted
    _require_seats_are_used(policy, trusted)
    seats = []
    added = policy.councils.get(ACCEPTANCE.type, CouncilSettings()).add if has_later_edits else []
    for role in _roles(council, risk, policy, added):
        settings = policy.seats.get(role, SeatSettings())
        # Globs can spare a team's extra seats, never the council's own.
        if (
            role in council.seats
            or not (settings.paths and change)
            or _touches(change, settings.paths, trusted)
        ):
            choice, source = scope.choice(settings), _source(role, settings, scope)
            seats.append(
                Seat(role, council, settings, choice, source, scope.run_programs, scope.position.staged)
            )
    able = [seat.role for seat in seats if seat.choice.engine != "rules" and not seat.settings.command]
    usual = _CRITERIA_SEAT if council.judges_change else _PLAN_SEAT
    reporter = usual if usual in able else next(iter(able), None)
    is_joint = policy.councils.get(council.type, CouncilSettings()).joint
    if is_joint is None:
        is_joint = is_review and change is not None and _is_documentation(change)
    dividing = [seat.role for seat in seats if seat.role in able and not (seat.settings.kinds or is_joint)]
    return tuple(
        reviewer_for(
            replace(
                seat,
                reports_criteria=with_criteria and seat.role == reporter,
                is_joint=is_joint,
                others=tuple(role for role in dividing if role != seat.role and seat.role in dividing),
            )
        )
        for seat in seats
    )


def _is_documentation(change: Change) -> bool:
    """By name, which opens no file. `.txt` is left out, since builds and requirements use it."""
    return all(path.lower().endswith(_PROSE) for path in change.edits())


def _source(role: str, settings: SeatSettings, scope: Scope) -> Workspace:
    """Where a seat's files are. Programs are not inherited."""
    if not scope.policy.extends or settings.command or not settings.kinds:
        return scope.trusted
    parent = with_inherited(scope.trusted, own=False)
    there = load_policy(parent).seats.get(role, SeatSettings())
    # Advisors answer to several names, so one of the child's could take the place of the parent's.
    is_inherited = all(getattr(there, kind) == getattr(settings, kind) for kind in settings.kinds)
    return parent if is_inherited else with_inherited(scope.trusted)


def _roles(council: Council, risk: RiskLevel, policy: Policy, added: Sequence[str] = ()) -> list[str]:
    settings = policy.councils.get(council.type, CouncilSettings())
    extras = council.high_risk_seats if settings.high_risk is None else settings.high_risk
    roles = dict.fromkeys([*council.seats, *(extras if risk == "high" else ()), *settings.add, *added])
    return [role for role in roles if role not in settings.remove]


def _require_seats_are_used(policy: Policy, trusted: Workspace) -> None:
    """A seat that is defined and never sits would leave a team trusting a review that does not happen."""
    used = {role for council in COUNCILS.values() for role in _roles(council, "high", policy)}
    for role in policy.seats.keys() - used:
        raise HarnessError(
            f"The seat {role!r} sits on no council",
            f'Check its name, or seat it: add = ["{role}"] under [councils.acceptance_council] or another.',
            trusted.path("policy.toml"),
        )


def _applies(rule: RiskRule, change: Change, workspace: Workspace) -> bool:
    # Globs first, since counting lines parses every patch.
    if _touches(change, rule.paths, workspace):
        return True
    return rule.lines is not None and change.changed_lines >= rule.lines


def _touches(change: Change, globs: Sequence[str], workspace: Workspace) -> bool:
    paths = [path for file in change.files for path in (file.path, file.old_path) if path]
    return bool(matching(globs, paths, also_from=workspace.harness.removesuffix(HARNESS_FOLDER)))
