"""`harnessctl stats`"""

from datetime import datetime
from pathlib import Path

import click

from harnessctl.cli.arguments import DAY
from harnessctl.cli.output import Output, reporting, table
from harnessctl.reports.destinations import check_report_paths
from harnessctl.reports.stats import stats_of
from harnessctl.reports.stats_sections import headlines, sections
from harnessctl.scope.options import Options
from harnessctl.scope.resolve import resolve
from harnessctl.workspace.waivers import load_waivers
from harnessctl.workspace.writing import write_atomic

_NOTHING = "The ledger has no runs in this period. To count those of CI, run `git fetch` first."


@click.command()
@click.option("--since", type=DAY, metavar="YYYY-MM-DD", help="The first day, in UTC.")
@click.option("--html", type=Path, metavar="PATH", help="Also write a page with charts.")
@reporting
def stats(since: datetime | None, html: Path | None, output: Output) -> None:
    """Count what the gate has stopped, what became of its blockers, and what it has cost."""
    check_report_paths([html] if html else [])
    scope = resolve(Options())
    waived = {waiver.finding.id for waiver in load_waivers(scope.trusted)}
    figures = stats_of(scope.ledger.stream(), waived, since.date() if since else None)
    shown = sections(figures)
    if html:
        from harnessctl.reports.pages import render_page

        period = f"since {figures.since}" if since else "since its first entry"
        context = {"sections": shown, "headlines": headlines(figures), "period": period, "nothing": _NOTHING}
        write_atomic(html, render_page("stats.html", **context))
    tables = (
        f"{each.title}. {each.note}\n{table(each.header, (row.cells for row in each.rows))}" for each in shown
    )
    output.emit(figures, "\n\n".join(tables) or _NOTHING)
