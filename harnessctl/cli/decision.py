"""`harnessctl decision`"""

import functools
from collections.abc import Callable
from typing import Any

import click

from harnessctl import api
from harnessctl.cli.output import Output, reporting, table
from harnessctl.records.decisions import Decision, FollowUpKind
from harnessctl.records.errors import ExitCode
from harnessctl.records.text import one_line
from harnessctl.reports.decision_pages import decision_html, decision_markdown
from harnessctl.reports.decision_terminal import print_addition, print_decision
from harnessctl.reports.progress import LiveProgress

Command = Callable[..., ExitCode | None]

format_flag = click.option(
    "--format",
    "page_format",
    type=click.Choice(["terminal", "markdown", "html"], case_sensitive=False),
    default="terminal",
    help="What to print.",
)
_name = click.argument("name", metavar="DECISION")


def model_flags(command: Command) -> Command:
    """Adds the flags that choose the model, and passes them as `options`."""

    @click.option("--engine", metavar="NAME", help="anthropic, openai or command.")
    @click.option("--model", metavar="NAME", help="The model for every speaker.")
    @click.option("--fresh", is_flag=True, help="Ask the model again instead of replaying.")
    @functools.wraps(command)
    def gathering(engine: str | None, model: str | None, fresh: bool, **flags: Any) -> ExitCode | None:
        return command(options=api.Options(engine=engine, model=model, fresh=fresh), **flags)

    return gathering


def show_decision(output: Output, record: Decision, page_format: str, *, whole: bool) -> None:
    printers: dict[str, Callable[[], None]] = {
        "terminal": lambda: print_decision(record, whole=whole),
        "markdown": lambda: click.echo(decision_markdown(record), nl=False),
        "html": lambda: click.echo(decision_html(record)),
    }
    output.emit(record, printers[page_format])


@click.group()
def decision() -> None:
    """List, show and follow up decision records. DECISION is any unique part of a record's name."""


@decision.command("list")
@click.option("--due", is_flag=True, help="Only those that are due for a look back.")
@reporting
def list_(due: bool, output: Output) -> None:
    """List the records, and which are due for a look back."""
    records = [record for record in api.decisions() if record.is_due or not due]
    data = [
        record.model_dump(
            mode="json", include={"id", "path", "epic_id", "question", "timestamp", "look_back_on"}
        )
        | {"decision": record.synthesis and record.synthesis.decision, "due": record.is_due}
        | {"outcomes": record.outcomes}
        for record in records
    ]
    rows = [(record.id, _look_back(record), one_line(_decided(record), 70)) for record in records]
    empty = "No decision is due." if due else "No decisions yet. Run `harnessctl deliberate QUESTION`."
    output.emit(data, table(["Record", "Look back", "Decision"], rows) if rows else empty)


@decision.command()
@_name
@format_flag
@reporting
def show(name: str, page_format: str, output: Output) -> None:
    """Show a whole record. DECISION may also be the file that a vote links to."""
    show_decision(output, api.decision(name), page_format, whole=True)


@decision.command("follow-up")
@_name
@click.argument("text", default="")
@click.option("--ask", metavar="SPEAKER", help="Put TEXT to one who took part.")
@click.option("--add", metavar="SPEAKER", help="Bring in another member or advisor.")
@click.option("--dig", is_flag=True, help="Have everyone go deeper into the dispute in TEXT.")
@click.option("--ruling", is_flag=True, help="Have the chair rank the options and choose.")
@model_flags
@reporting
def follow_up(
    name: str,
    text: str,
    ask: str | None,
    add: str | None,
    dig: bool,
    ruling: bool,
    options: api.Options,
    output: Output,
) -> None:
    """Reopen a deliberation, and add what is said to its record."""
    flags: dict[FollowUpKind, object] = {"ask": ask, "add": add, "dig": dig, "ruling": ruling}
    if len(kinds := [kind for kind, given in flags.items() if given]) != 1:
        raise click.UsageError("Give exactly one of --ask, --add, --dig and --ruling")
    with LiveProgress(not output.is_json) as progress:
        record = api.follow_up(name, kinds[0], text, options, speaker=ask or add or "", progress=progress)
    output.emit(record, lambda: print_addition(record, record.follow_ups[-1]))


@decision.command()
@_name
@click.argument("happened", metavar="TEXT")
@click.option("--lesson", "lessons", multiple=True, metavar="TEXT", help="What to learn from it; repeatable.")
@reporting
def outcome(name: str, happened: str, lessons: tuple[str, ...], output: Output) -> None:
    """Record what really happened. Those who took part are reminded of it in later deliberations."""
    record = api.record_outcome(name, happened, lessons)
    output.emit(record, lambda: print_addition(record, record.outcomes[-1]))


def _decided(record: Decision) -> str:
    return record.synthesis.decision if record.synthesis else ""


def _look_back(record: Decision) -> str:
    if record.outcomes:
        return "done"
    return f"due since {record.look_back_on}" if record.is_due else str(record.look_back_on or "-")
