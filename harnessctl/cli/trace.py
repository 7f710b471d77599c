"""`harnessctl trace`."""

from collections.abc import Sequence

import click

from harnessctl.cli.arguments import with_content_options
from harnessctl.cli.output import Output, table
from harnessctl.records.text import one_line
from harnessctl.reports import trace as tracing
from harnessctl.reports.wording import counted
from harnessctl.scope.options import Options
from harnessctl.scope.resolve import resolve

_LINKS_SHOWN = 3
_GAP = "GAP"


@click.command()
@click.argument("epic")
@with_content_options
def trace(epic: str, options: Options, output: Output) -> None:
    """Follow each requirement to its tasks, changed files, tests and result. Calls no model."""
    scope = resolve(options)
    traced = tracing.trace(scope, scope.epic(epic))
    output.emit(traced, _text(traced))


def _text(traced: tracing.Trace) -> str:
    header = ("REQUIREMENT", "TASKS", "CHANGED FILES", "TESTS", "RESULT")
    done = sum(task.status == "done" for task in traced.tasks)
    totals = (
        f"{counted(len(traced.requirements), 'requirement')}, "
        f"{counted(len(traced.tasks), 'task')} ({done} done), {counted(len(traced.gaps), 'gap')}."
    )
    legend = f"{_GAP}: nothing links here. ~: inferred by a model; every other link is stated in the text."
    proofs = [
        one_line(f"{row.id}: {link.target} {link.proof}", 400)
        for row in traced.requirements
        for link in row.tests
        if link.proof
    ]
    return "\n".join(
        [table(header, map(_row, traced.requirements)), "", *proofs, totals, legend, *traced.notices]
    )


def _row(row: tracing.TracedRequirement) -> tuple[str, ...]:
    return (
        one_line(f"{row.id}: {row.text}" if " " in row.id else f"{row.id} {row.text}", 48),
        _cell(row.tasks, "no task" in row.gaps),
        _cell(row.files, "no changed file" in row.gaps),
        _cell(row.tests, "no test" in row.gaps),
        f"{row.result} (stale)" if row.stale else row.result,
    )


def _cell(links: Sequence[tracing.TraceLink], is_gap: bool) -> str:
    names = [("~" if link.origin == "inferred" else "") + link.target for link in links[:_LINKS_SHOWN]]
    more = f" +{len(links) - _LINKS_SHOWN}" if len(links) > _LINKS_SHOWN else ""
    return _GAP if is_gap else ", ".join(names) + more or "-"
