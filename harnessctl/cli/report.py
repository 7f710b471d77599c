"""`harnessctl report`"""

from pathlib import Path

import click

from harnessctl.cli.arguments import output_flag, strict_flag, with_content_options
from harnessctl.cli.output import Output
from harnessctl.reports.destinations import check_report_paths
from harnessctl.reports.epic_view import view_epic
from harnessctl.reports.formats import FORMATS, render
from harnessctl.scope.options import Options
from harnessctl.scope.resolve import resolve
from harnessctl.workspace.writing import write_atomic


@click.command()
@click.argument("epic")
@click.option("--format", required=True, type=click.Choice(FORMATS, case_sensitive=False))
@output_flag
@strict_flag
@with_content_options
def report(epic: str, format: str, path: Path | None, strict: bool, options: Options, output: Output) -> None:
    """Write EPIC's recorded verdicts as a report. Calls no model, and exits 0 whatever they say."""
    paths = [path] if path else []
    check_report_paths(paths, inputs=options.junit)
    scope = resolve(options).naming(paths)
    view = view_epic(scope, scope.epic(epic))
    content = render(format, view.verdicts, [view], strict=strict, situation=view.situation)
    about = {"epic_id": view.id, "format": format}
    if path:
        write_atomic(path, content)
        output.emit(about | {"path": str(path)}, f"Wrote {path}")
    else:
        output.emit(about | {"content": content}, content.removesuffix("\n"))
