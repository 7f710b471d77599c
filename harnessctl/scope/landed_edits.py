"""A loosening that reaches the default branch unapproved does not become the standard."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from harnessctl.ledger.entries import Judged, Unapproved
from harnessctl.ledger.ledger import Ledger
from harnessctl.ledger.store import LedgerError
from harnessctl.records.text import one_line
from harnessctl.records.verdicts import Loosening
from harnessctl.scope.approvers import is_approved
from harnessctl.scope.loosenings import StandardEdits
from harnessctl.scope.model import Scope
from harnessctl.workspace.policy.tables import LedgerSettings


def last_unapproved(scope: Scope) -> Unapproved | None:
    return next(iter(scope.ledger.about(Unapproved.TOPIC, Unapproved, last=1)[-1:]), None)


def edited_since(scope: Scope) -> str | None:
    """From where the default branch answers for edits to its standard. Its first standard edits nothing."""
    if (required := scope.bases.range().required) != scope.position.repository.empty_tree:
        return required
    runs = scope.ledger.about(scope.subject(None), Judged)
    return next((run.head for run in runs if run.head and scope.bases.has(run.head)), None)


def record_unapproved(scope: Scope) -> None:
    """Each job on the default branch says what still waits, so that other jobs need not look."""
    position = scope.position
    if not (scope.guarded and position.place.is_landed) or position.on_tag or position.place.fork:
        return
    if not (since := edited_since(scope)):
        return
    last = last_unapproved(scope)
    waiting = [each for each in last.loosenings if not scope.covers(each.path)] if last else []
    waiting += _waiting(scope, scope.masker.mask_record(StandardEdits(scope, since).loosenings()))
    if {each.id for each in waiting} != {each.id for each in (last.loosenings if last else ())}:
        standard = last.standard if last and last.loosenings else since
        scope.ledger.add(Unapproved(topic=Unapproved.TOPIC, standard=standard, loosenings=waiting))


def approved_scope(scope: Scope, at_standard: Callable[[str], Scope]) -> Scope:
    """`scope`, or while something waits, the same with the standard from before it."""
    # Where the CI does not say what a push began at, the commit would be judged by its own policy.
    if scope.position.standard == scope.position.head:
        record_unapproved(scope)
    last = last_unapproved(scope)
    if not (last and last.loosenings):
        last = _in_the_usual_ledger(scope)
    if not (last and last.loosenings and scope.bases.has(last.standard)):
        return scope
    earlier = at_standard(last.standard)
    if not (waiting := _waiting(earlier, last.loosenings)):
        return scope
    notice = (
        f"The default branch loosens the gate without approval, so the standard is that of "
        f"{last.standard[:12]}. {one_line(waiting[0].summary)}. Revert that, or run `harnessctl approve`."
    )
    return replace(earlier, landed_unapproved=tuple(waiting), notices=(*earlier.notices, notice))


def _in_the_usual_ledger(scope: Scope) -> Unapproved | None:
    """The edit that waits may be the very one that turns jobs away from it."""
    usual = LedgerSettings()
    if not scope.service or scope.policy.ledger == usual:
        return None
    from harnessctl.ledger.shared import shared_store

    # A team may have left it because jobs cannot reach it.
    with suppress(LedgerError):
        if store := shared_store(scope.local, usual.remote, ""):
            return last_unapproved(replace(scope, ledger=Ledger(store)))
    return None


def _waiting(scope: Scope, loosenings: Sequence[Loosening]) -> list[Loosening]:
    return [each for each in loosenings if not is_approved(scope, each)]
