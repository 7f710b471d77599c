"""`harnessctl ledger`"""

from pathlib import Path

import click

from harnessctl.cli.output import Output, reporting, table
from harnessctl.councils.upgrade import import_stored
from harnessctl.ledger import entries as kinds
from harnessctl.ledger.ledger import Ledger, all_lines
from harnessctl.ledger.local import LocalStore
from harnessctl.ledger.passes import PASS_INDEXES
from harnessctl.ledger.shared import shared_store
from harnessctl.records.errors import HarnessError
from harnessctl.records.findings import finding_id
from harnessctl.reports.wording import counted
from harnessctl.scope.model import Scope
from harnessctl.scope.options import Options
from harnessctl.scope.resolve import resolve
from harnessctl.workspace.epics import epic_ids
from harnessctl.workspace.root import find_workspace

# The others are what a run works with, and `--json` has them.
_SHOWN = (
    kinds.Judged,
    kinds.Raised,
    kinds.Fixed,
    kinds.Refuted,
    kinds.Disputed,
    kinds.Waived,
    kinds.Approved,
    kinds.Retried,
)


@click.group()
def ledger() -> None:
    """Show, publish and import the record of runs and decisions."""


@ledger.command()
@click.argument("about", metavar="[EPIC | FINDING]", required=False)
@click.option("--last", default=50, type=click.IntRange(min=1), help="How many entries. Default: 50.")
@reporting
def show(about: str | None, last: int, output: Output) -> None:
    """Show the newest entries, or those about one epic or finding."""
    scope = resolve(Options())
    _import_all(scope)
    if about is None:
        entries = scope.ledger.entries()
    else:
        is_finding = about.upper().startswith("F-")
        topic = finding_id(about) if is_finding else scope.subject(scope.epic(about))
        entries = scope.ledger.about(topic, kinds.Entry)
    rows = [_row(entry) for entry in entries if isinstance(entry, _SHOWN)][-last:]
    output.emit(
        {"entries": entries[-last:]},
        table(("WHEN", "WHAT", "ABOUT", "DETAIL"), rows) if rows else "No entries.",
    )


@ledger.command()
@reporting
def push(output: Output) -> None:
    """Publish this machine's entries, with your own right to push, so that CI knows of them."""
    scope = resolve(Options())
    remote = scope.policy.ledger.remote
    store = scope.local.in_git and shared_store(
        scope.local, remote, "Check that you may push to the repository."
    )
    if not store:
        raise HarnessError(
            f"There is no remote {remote!r}", "Add it, or name another under [ledger] in the policy."
        )
    shared = Ledger(store)
    own = all_lines(LocalStore(scope.local.state_dir))
    # A laptop passes by whatever policy is on its disk, so that spares CI no reading.
    count = shared.merge({shelf: lines for shelf, lines in own.items() if shelf not in PASS_INDEXES})
    shared.save()
    output.emit({"pushed": count}, f"Published {counted(count, 'new record')}.")


@ledger.command("import")
@click.argument("clone", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path))
@reporting
def import_entries(clone: Path | None, output: Output) -> None:
    """Take in every history that version 0.1 stored here, and the local ledger of another CLONE."""
    scope = resolve(Options())
    before = len(scope.ledger.entries())
    if clone:
        scope.ledger.merge(all_lines(LocalStore(find_workspace(clone, required=False).state_dir)))
    _import_all(scope)
    scope.ledger.save()
    count = len(scope.ledger.entries()) - before
    output.emit({"imported": count}, f"Imported {counted(count, 'record')}.")


def _import_all(scope: Scope) -> None:
    for epic_id in (None, *epic_ids(scope.trusted)):
        import_stored(scope, epic_id)


def _row(entry: kinds.Entry) -> tuple[str, ...]:
    about, detail = entry.topic.partition(" ")[2] or entry.topic, ""
    if isinstance(entry, kinds.Judged):
        by = f" by {entry.override.by}: {entry.override.reason}" if entry.override else ""
        detail = f"{entry.council} {entry.verdict}{by}" + (f" at {entry.head[:12]}" if entry.head else "")
    elif isinstance(entry, kinds.Raised):
        detail = f"{entry.finding.location} {entry.finding.title}"
    elif isinstance(entry, kinds.Waived):
        detail = entry.waiver.note
    elif isinstance(entry, kinds.Approved):
        about, detail = entry.loosening.path, f"{entry.loosening.summary} ({entry.by}: {entry.reason})"
    elif isinstance(entry, kinds.Retried):
        detail = f"{entry.council} by {entry.by}: {entry.reason}"
    elif isinstance(entry, kinds.Disputed):
        detail = f"{entry.dispute.result}; {entry.dispute.by}: {entry.dispute.reason}"
    elif isinstance(entry, kinds.Refuted):
        detail = entry.reason
    return f"{entry.at[:19]}Z", type(entry).__name__.lower(), about, detail
