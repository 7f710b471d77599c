"""`harnessctl decision`"""

from collections.abc import Callable
from typing import Any

import click

from harnessctl import advice
from harnessctl.cli.arguments import model_flags, with_options
from harnessctl.cli.context_flags import context_flags
from harnessctl.cli.output import Output, reporting, table
from harnessctl.records.decisions import Decision, FollowUpKind
from harnessctl.records.text import one_line
from harnessctl.reports.decisions.pages import decision_html, decision_markdown
from harnessctl.reports.decisions.terminal import print_addition, print_decision
from harnessctl.workspace.files import read_text
from harnessctl.workspace.root import find_workspace

format_flag = click.option(
    "--format",
    "page_format",
    type=click.Choice(["terminal", "markdown", "html"], case_sensitive=False),
    default="terminal",
    help="What to print.",
)
_name = click.argument("name", metavar="DECISION")


def show_decision(output: Output, record: Decision, page_format: str, *, whole: bool) -> None:
    """Without `whole`, the one page. A record that people wrote has nothing more."""
    is_page = record.path and (not record.participants or (page_format == "markdown" and not whole))
    if is_page and page_format != "html":
        output.emit(record, read_text(find_workspace(required=False).files, record.path or "") or "")
        return
    printers: dict[str, Callable[[], None]] = {
        "terminal": lambda: print_decision(record, whole=whole),
        "markdown": lambda: click.echo(decision_markdown(record), nl=False),
        "html": lambda: click.echo(decision_html(record)),
    }
    output.emit(record, printers[page_format])


@click.group()
def decision() -> None:
    """List, accept and follow up decision records. DECISION is a number, or any unique part of a name."""


@decision.command("list")
@click.option("--due", is_flag=True, help="Only those that are due for a look back.")
@reporting
def list_(due: bool, output: Output) -> None:
    """List the records, and which are due for a look back."""
    records = [record for record in advice.decisions() if record.is_due or not due]
    data = [
        record.model_dump(
            mode="json", include={"id", "path", "status", "epic_id", "question", "timestamp", "look_back_on"}
        )
        | {"decision": record.decided, "due": record.is_due}
        | {"outcomes": record.outcomes}
        for record in records
    ]
    rows = [
        (record.id, record.status, _look_back(record), one_line(record.decided, 70)) for record in records
    ]
    empty = "No decision is due." if due else "No decisions yet. Run `harnessctl deliberate QUESTION`."
    output.emit(data, table(["Record", "Status", "Look back", "Decision"], rows) if rows else empty)


@decision.command()
@_name
@format_flag
@reporting
def show(name: str, page_format: str, output: Output) -> None:
    """Show a whole record. DECISION may also be the file that a vote links to."""
    show_decision(output, advice.decision(name), page_format, whole=True)


@decision.command()
@_name
@click.option("--supersedes", multiple=True, metavar="DECISION", help="One that it replaces; repeatable.")
@reporting
def accept(name: str, supersedes: tuple[str, ...], output: Output) -> None:
    """Accept a decision, so that it binds every council."""
    record = advice.accept_decision(name, supersedes)
    output.emit(record, f"Accepted {record.path}. It binds every council; in CI, once it is merged.")


@decision.command()
@_name
@reporting
def reject(name: str, output: Output) -> None:
    """Reject a decision. It binds nothing, and later deliberations are told of it."""
    record = advice.reject_decision(name)
    output.emit(record, f"Rejected {record.path}.")


@decision.command("follow-up")
@_name
@click.argument("text", default="")
@click.option("--ask", metavar="SPEAKER", help="Put TEXT to one who took part.")
@click.option("--add", metavar="SPEAKER", help="Bring in another member or advisor.")
@click.option("--dig", is_flag=True, help="Have everyone go deeper into the dispute in TEXT.")
@click.option("--ruling", is_flag=True, help="Have the chair rank the options and choose.")
@context_flags
@model_flags
@with_options
def follow_up(
    name: str,
    text: str,
    ask: str | None,
    add: str | None,
    dig: bool,
    ruling: bool,
    output: Output,
    **settings: Any,
) -> None:
    """Reopen a deliberation, and add what is said to its record."""
    flags: dict[FollowUpKind, object] = {"ask": ask, "add": add, "dig": dig, "ruling": ruling}
    if len(kinds := [kind for kind, given in flags.items() if given]) != 1:
        raise click.UsageError("Give exactly one of --ask, --add, --dig and --ruling")
    record = output.with_progress(advice.follow_up)(
        name, kinds[0], text, speaker=ask or add or "", **settings
    )
    output.emit(record, lambda: print_addition(record, record.follow_ups[-1]))


@decision.command()
@_name
@click.argument("happened", metavar="TEXT")
@click.option("--lesson", "lessons", multiple=True, metavar="TEXT", help="What to learn from it; repeatable.")
@reporting
def outcome(name: str, happened: str, lessons: tuple[str, ...], output: Output) -> None:
    """Record what really happened. Those who took part are reminded of it in later deliberations."""
    record = advice.record_outcome(name, happened, lessons)
    output.emit(record, lambda: print_addition(record, record.outcomes[-1]))


def _look_back(record: Decision) -> str:
    if record.outcomes:
        return "done"
    return f"due since {record.look_back_on}" if record.is_due else str(record.look_back_on or "-")
