"""Who may approve, waive, override and retry. The command line and every forge ask here."""

import re
from typing import Literal

from harnessctl.changes.delta import deltas_between
from harnessctl.forges.identity import current_user
from harnessctl.forges.services import SERVICES
from harnessctl.ledger.entries import Approved, Entry, Noted
from harnessctl.records.errors import HarnessError
from harnessctl.records.text import one_line
from harnessctl.records.verdicts import Loosening
from harnessctl.scope.model import Scope
from harnessctl.workspace.waivers import WAIVERS_FILE

Action = Literal["approve", "waive", "override", "retry"]


def refusal(scope: Scope, action: Action, by: str) -> HarnessError | None:
    """Why that person may not. Whether they are who they say, and can write, is the forge's to tell."""
    settings, name, shown = scope.policy.approvers, by.casefold(), one_line(by, 100)
    if any(re.fullmatch(service.bots, name) for service in SERVICES):
        return HarnessError(f"{shown} is a bot, and only a person may {action}", "Ask a person to do it.")
    if action == "retry":
        return None
    named: tuple[str, ...] | None = getattr(settings, action)
    if named is not None and name not in map(str.casefold, named):
        remedy = f"Ask one of: {', '.join(named)}." if named else "It lets nobody."
        return HarnessError(f"Policy does not let {shown} {action}", remedy)
    if not settings.allow_author and name in map(str.casefold, _authors(scope)):
        cause = f"{shown} is an author of this change, and policy does not let an author {action}"
        return HarnessError(cause, "Ask someone else to do it.")
    return None


def forbidden(scope: Scope) -> frozenset[str]:
    """What policy lets nobody do."""
    return frozenset(
        action for action in ("waive", "override") if getattr(scope.policy.approvers, action) == ()
    )


def require_allowed(scope: Scope, action: Action, by: str) -> None:
    if refused := refusal(scope, action, by):
        raise refused


def is_approved(scope: Scope, loosening: Loosening, since: str | None = None) -> bool:
    """Who gave it is checked again, since a laptop went by the change's own list of approvers."""
    home, action = scope.owning(loosening.path), action_for(loosening)
    return any(not refusal(home, action, name) for name in approved_by(scope, loosening, since))


def approved_by(scope: Scope, loosening: Loosening, since: str | None) -> list[str]:
    """An approval is used up if the edit had already landed once by the commit `since`."""
    repository, names = scope.position.repository, []
    entries = scope.ledger.about(loosening.id, Entry)
    # Jobs that keep no ledger still have to learn what people approve.
    if scope.usual_ledger and not scope.policy.ledger.shared:
        entries[:0] = scope.usual_ledger.about(loosening.id, Entry)
    for entry in entries:
        if isinstance(entry, Approved):
            names.append(entry.by)
        elif isinstance(entry, Noted) and since and names:
            if scope.service:
                repository.deepen(since, entry.value)
            names = [] if repository.merge_base(since, entry.value) == entry.value else names
    return names


def action_for(loosening: Loosening) -> Action:
    """To approve an entry in the waivers file is to waive."""
    return "waive" if loosening.path.endswith(f"/{WAIVERS_FILE}") else "approve"


def _authors(scope: Scope) -> set[str]:
    """Of work that is still to be merged. What has landed is the whole team's."""
    if not scope.local.in_git:
        return {current_user(scope.local)}
    position, event, service = scope.position, scope.event, scope.service
    authors = set[str]()
    if event and event.kind == "pull" and event.number and service and service.thread:
        authors.add(event.author or service.thread(event.number).author())
    # Committing a waiver does not make its giver an author, nor does a council's own bookkeeping.
    waivers, features = scope.local.path(WAIVERS_FILE), scope.local.path("features")
    if position.head and (fork := position.place.fork):
        options = ("--no-merges", "--full-history", "--format=%an%n%ae", f"{fork}..{position.head}")
        log = position.repository.run("log", *options, "--", f":(exclude,literal){waivers}")
        names = set(log.decode(errors="replace").splitlines())
        logins = (re.fullmatch(each.user_address, name) for each in SERVICES for name in names)
        authors.update(names, (login[1] for login in logins if login))
    if not position.is_commit:
        edits = deltas_between(position.head or position.repository.empty_tree, position.tree)
        paths = (*(edit.path for edit in edits), *position.untracked)
        if any(path != waivers and not path.startswith(f"{features}/") for path in paths):
            authors.add(current_user(scope.local))
    return authors
