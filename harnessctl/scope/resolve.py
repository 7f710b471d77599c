"""From flags, variables and the CI event to a scope. Nothing after this looks at any of them."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from harnessctl.forges.interface import Event, Service
from harnessctl.forges.other_ci import ANY_CI
from harnessctl.forges.services import current_service
from harnessctl.ledger.ledger import Ledger
from harnessctl.ledger.local import LocalStore, fetched_copy
from harnessctl.records.councils import RISK_LEVELS
from harnessctl.records.errors import HarnessError, one_of
from harnessctl.scope.model import Scope, in_repository
from harnessctl.scope.options import Options
from harnessctl.scope.position import Position
from harnessctl.secrets.masking import Masker
from harnessctl.workspace.git.repository import TreeFiles
from harnessctl.workspace.links import refuse_links
from harnessctl.workspace.policy.loading import load_policy
from harnessctl.workspace.policy.model import Policy
from harnessctl.workspace.policy.parent import POLICY_FILE
from harnessctl.workspace.policy.tables import LedgerSettings
from harnessctl.workspace.root import Workspace, find_workspace, workspace_at


def resolve(options: Options, event: Event | None = None, service: Service | None = None) -> Scope:
    """`event` stands in for the job's own, as when a comment asks about a pull request."""
    scope = _resolve(options, event, service)
    if not (scope.service and scope.guarded and scope.position.head):
        return scope
    from harnessctl.scope.landed_edits import approved_scope

    return approved_scope(scope, lambda commit: _resolve(replace(options, policy_ref=commit), event, service))


def _resolve(options: Options, event: Event | None, service: Service | None) -> Scope:
    local = find_workspace(Path(options.directory), required=False)
    # `CI=true` is also how people keep a test runner from watching. It must not hide what their ledger holds.
    is_laptop = not service and current_service() is ANY_CI and LocalStore(local.state_dir).is_a_persons
    service = service or current_service()
    job = None if is_laptop else service
    event = event or (service.event(local) if service and local.in_git else None)
    if options.work_tree and event and event.kind in ("landed", "tag", "queue"):
        event = None  # What an agent writes there has not landed, and its pass must not say so.
    position = Position(local, options, event, in_ci=service is not None)
    content = trusted = local
    if standard := position.standard:
        files = position.repository.tree(standard)
        local = _trusted_home(local, Path(options.directory).resolve(), files)
        content, trusted = local, local.viewing(files)
    if position.is_commit:
        content = local.viewing(position.tree)
    for side in (trusted, content) if standard else ():
        refuse_links(side, side.harness)
    if not standard:
        _require_policy_on_disk(local)
    policy = load_policy(trusted)
    ledger, notices = open_ledger(local, policy, job)
    return Scope(
        local=local,
        content=content,
        trusted=trusted,
        policy=policy,
        position=position,
        ledger=ledger,
        usual_ledger=_usual_ledger(local)
        if service and standard and policy.ledger != LedgerSettings()
        else None,
        masker=Masker(local.state_dir),
        service=service,
        event=event,
        pipeline=f"{job.name} {os.environ.get(job.run_variable, '')}".strip() if job else None,
        notices=notices,
        risk_level=options.risk_level and one_of(RISK_LEVELS, options.risk_level, "risk level"),
        engine=options.engine,
        model=options.model,
        fresh=options.fresh,
        report_only_flag=options.report_only,
        junit=tuple(map(Path, options.junit)),
        named_paths=in_repository(options.exempt, local.root),
        is_releasing=position.on_tag,
        run_programs=options.run_programs and not (event and event.outside and event.privileged),
    )


def open_ledger(local: Workspace, policy: Policy, service: Service | None) -> tuple[Ledger, tuple[str, ...]]:
    """CI believes only the shared one. A laptop writes its own, and reads both."""
    own, settings = LocalStore(local.state_dir, by_a_person=service is None), policy.ledger
    if not local.in_git:
        return Ledger(own), ()
    if service is None:
        return Ledger(own, [fetched_copy(local, settings.remote)]), ()
    if not settings.shared:
        return Ledger(own), ("Policy turns the shared ledger off, so jobs remember nothing of each other.",)
    from harnessctl.ledger.shared import shared_store

    shared = shared_store(local, settings.remote, service.ledger_access)
    return (
        (Ledger(shared), ())
        if shared
        else (Ledger(own), ("With no remote, the ledger is this clone's alone.",))
    )


def _usual_ledger(local: Workspace) -> Ledger | None:
    from harnessctl.ledger.shared import NoAccess, shared_store

    # A team may have left it because jobs cannot reach it.
    with suppress(NoAccess):
        if (store := shared_store(local, LedgerSettings().remote, "")) and store.size():
            return Ledger(store)
    return None


def _trusted_home(local: Workspace, start: Path, trusted: TreeFiles) -> Workspace:
    """Adding or deleting a nested `.harness/` must not choose which policy applies."""
    homes = (workspace_at(folder) for folder in (start, *start.parents) if folder.is_relative_to(local.root))
    return next((home for home in homes if trusted.under(home.harness)), local)


def _require_policy_on_disk(local: Workspace) -> None:
    path = local.path(POLICY_FILE)
    if local.is_sparse and not local.disk(path).exists() and local.repository.resolve(f"HEAD:{path}"):
        remedy = f"Run `git sparse-checkout add {local.harness}`."
        raise HarnessError("This sparse checkout leaves out the policy", remedy, path)
