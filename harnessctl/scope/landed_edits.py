"""A branch's tip is the standard only if every loosening since its last settled commit has been approved."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from harnessctl.ledger.entries import Noted, Settled
from harnessctl.ledger.store import LedgerError
from harnessctl.records.errors import HarnessError, IncompleteError
from harnessctl.records.text import one_line
from harnessctl.records.verdicts import Loosening, loosening
from harnessctl.scope.approvers import is_approved
from harnessctl.scope.base import Ancestry
from harnessctl.scope.loosenings import StandardEdits, loosens_an_enforcing_project
from harnessctl.scope.model import Scope, subject_topic
from harnessctl.workspace.policy.loading import load_policy
from harnessctl.workspace.policy.tables import LedgerSettings

# Most jobs start from one of the last few, and need neither the history nor older pages of the ledger.
_RECENT, _REMEMBERED = 10, 2_000


class Landed(NamedTuple):
    """The loosenings between a settled commit and a later one."""

    since: str
    loosenings: list[Loosening]
    waiting: list[Loosening]


def approved_scope(scope: Scope, at_standard: Callable[[str], Scope]) -> Scope:
    """`scope`, or while something waits, the same with the standard from before it."""
    tip = str(scope.position.standard)
    keeper = _with_usual_ledger(scope) or scope
    landed = landed_before(keeper, tip)
    if landed and landed.waiting:
        notice = (
            f"The base branch loosens the gate without approval, so the standard is that of "
            f"{landed.since[:12]}. {one_line(landed.waiting[0].summary)}. "
            "Revert that, or run `harnessctl approve`."
        )
        earlier = at_standard(landed.since)
        scope = replace(earlier, landed_unapproved=tuple(landed.waiting), notices=(*earlier.notices, notice))
    elif landed and _settled(keeper, 1):
        # A queue's base may never land.
        is_tip = tip == scope.position.target and not (scope.event and scope.event.kind == "queue")
        _settle(keeper, tip, landed, on_default=is_tip and _last_on_default(keeper) is not None)
        if keeper is not scope:
            with suppress(LedgerError):
                keeper.ledger.save()
    return scope


def settle_default_branch(scope: Scope) -> None:
    """Its own job settles its commit, so that the next pull request need not. The first such job gates it."""
    position, standard, head = scope.position, str(scope.position.standard), str(scope.position.head)
    if not (scope.service and position.is_landed) or position.on_tag or _is_behind(scope, head):
        return
    # The next job in this folder takes its word for the projects below it too.
    own = _between(replace(scope, left_to=frozenset()), edited_since(scope), head)
    if not own.waiting:
        _settle(scope, head, own, on_default=True)
    elif not _settled(scope, 1):
        _settle(scope, standard, Landed(standard, [], []), on_default=True)


def landed_before(scope: Scope, tip: str) -> Landed | None:
    """None if the tip is settled, or if no job has judged the default branch, so that it is not gated.

    The default branch answers to its own last settled commit, whatever a merge or a forced push has made
    of its history. Any other answers to the nearest. With none, the first standard is believed.
    """
    position = scope.position
    last = _last_on_default(scope) if tip == position.target else None
    if last == tip:
        return None
    is_rerun = last and scope.event and scope.event.before == tip and _is_behind(scope, str(position.head))
    if last and not is_rerun and _has(scope, last):
        return _between(scope, last, tip)
    if _is_recent(scope, tip):
        return None
    settled = {entry.commit for entry in _settled(scope, _REMEMBERED)}
    if not (settled or (position.is_landed and not position.on_tag)):
        return None

    def newest_settled(ancestry: Ancestry) -> str | None:
        return next((commit for commit, _ in ancestry if commit in settled), None)

    found = scope.bases.nearest(tip, newest_settled) if settled else None
    # Where the CI does not say what a push began at, the commit would be judged by its own policy.
    first = position.place.before if tip == position.head and not position.on_tag else None
    return _between(scope, found or first or tip, tip)


def edited_since(scope: Scope) -> str:
    """From where landed content answers for edits to its standard. What a forced push drops is one."""
    position, standard = scope.position, str(scope.position.standard)
    fork = position.repository.merge_base(standard, str(position.head)) or standard
    is_pushed = scope.event is not None and scope.event.before == standard
    return standard if is_pushed or (scope.landed_unapproved and fork != position.head) else fork


def _last_on_default(scope: Scope) -> str | None:
    """None unless the work is on the default branch, or is for it."""
    name = scope.position.target_branch
    entries = (entry for count in (_RECENT, _REMEMBERED) for entry in reversed(_settled(scope, count)))
    last = next((entry for entry in entries if entry.branch), None)
    return last.commit if last and last.branch == name else None


def _is_behind(scope: Scope, commit: str) -> bool:
    """Whether the default branch has been settled at that commit or past it."""
    last, repository = _last_on_default(scope), scope.position.repository
    return last is not None and _has(scope, last) and repository.merge_base(last, commit) == commit


def _has(scope: Scope, commit: str) -> bool:
    """A forced push may have lost it."""
    position = scope.position
    if scope.service:
        position.repository.deepen(position.target or str(position.head), commit)
    return position.repository.commit(commit) is not None


def _between(scope: Scope, since: str, tip: str) -> Landed:
    repository = scope.position.repository
    if since in (tip, repository.empty_tree):
        return Landed(since, [], [])
    trusted = scope.local.viewing(repository.tree(since))
    try:
        scope = scope.trusting(trusted)
        found = StandardEdits(scope, since, tip).loosenings()
    except IncompleteError:
        raise
    except HarnessError as error:
        found = [loosening(error.path or scope.local.harness, error.cause, error.cause)]
    found = scope.masker.mask_record(found)
    waiting = (each for each in found if not (is_approved(scope, each, since) or is_in_shadow(scope, each)))
    return Landed(since, found, list(waiting))


def is_in_shadow(scope: Scope, edit: Loosening) -> bool:
    """A gate that stops nothing cannot be loosened, and its green check would ask nobody to approve."""
    return scope.owning(edit.path).policy.report_only and not loosens_an_enforcing_project(scope, edit)


def _settle(scope: Scope, commit: str, landed: Landed, *, on_default: bool) -> None:
    """The note on each loosening uses its approval up."""
    if on_default and _is_behind(scope, commit):
        return
    repository, branch = scope.position.repository, scope.position.target_branch if on_default else None
    with suppress(HarnessError):
        keeps = load_policy(scope.local.viewing(repository.tree(commit))).ledger == LedgerSettings()
        scope.ledger.add(
            Settled(topic=_topic(scope), commit=commit, branch=branch, keeps_usual_ledger=keeps),
            *(Noted(topic=each.id, value=commit) for each in landed.loosenings),
        )


def _with_usual_ledger(scope: Scope) -> Scope | None:
    """The edit that waits may be the very one that turns jobs away from it."""
    if not scope.usual_ledger:
        return None
    last = _settled(keeper := replace(scope, ledger=scope.usual_ledger), _RECENT)
    return keeper if last and all(entry.keeps_usual_ledger for entry in last) else None


def _is_recent(scope: Scope, commit: str) -> bool:
    return any(entry.commit == commit for entry in _settled(scope, _RECENT))


def _settled(scope: Scope, last: int) -> list[Settled]:
    return scope.ledger.about(_topic(scope), Settled, last=last)


def _topic(scope: Scope) -> str:
    return subject_topic(scope.local, "standard")
