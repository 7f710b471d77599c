"""What every command prints: text for people, or JSON alone under `--json` and `--jq`."""

import functools
import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import click

from harnessctl.records.errors import ExitCode, HarnessError
from harnessctl.records.text import inert, inert_json, one_line


class Output:
    def __init__(self, as_json: bool = False, jq_filter: str | None = None) -> None:
        self.is_json = as_json or jq_filter is not None
        self.filter_error: HarnessError | None = None
        self._filter = None if jq_filter is None else _compile(jq_filter)

    def emit(self, data: object, text: str | Callable[[], object]) -> None:
        """Prints `data`, a JSON value that may hold pydantic models, or else `text`."""
        if self.is_json:
            self._emit_json(json.dumps(data, default=_dump))
        elif callable(text):
            text()
        elif text:
            click.echo(inert(text))

    def _emit_json(self, document: str) -> None:
        if self._filter is None:
            click.echo(inert_json(json.loads(document)))
            return
        try:
            results = self._filter.input_text(document).all()
        except ValueError as error:
            self.filter_error = HarnessError(f"The --jq filter failed: {error}", "See the data with --json.")
            return
        for result in results:
            click.echo(inert(result) if isinstance(result, str) else inert_json(result, indent=None))


def reporting(command: Callable[..., ExitCode | None]) -> Callable[..., ExitCode | None]:
    """Adds `--json` and `--jq` to a command, and passes it `output`."""

    @click.option("--json", "as_json", is_flag=True, help="Print JSON alone, errors included.")
    @click.option("--jq", "jq_filter", metavar="FILTER", help="Filter the JSON; strings print bare.")
    @functools.wraps(command)
    def with_output(*args: Any, as_json: bool, jq_filter: str | None, **options: Any) -> ExitCode | None:
        output = Output(as_json, jq_filter)
        code = command(*args, output=output, **options)
        if output.filter_error:
            # A block must still read as a block, whatever happened to its report.
            output.filter_error.exit_code = code or ExitCode.BAD_INPUT
            raise output.filter_error
        return code

    return with_output


def print_error(error: HarnessError, *, as_json: bool) -> None:
    from harnessctl.secrets.masking import Masker

    # An error can quote a file, an argument or another program.
    mask = Masker().mask_known
    message = mask(str(error))
    click.echo(inert(f"Error: {message}"), err=True)
    if as_json:
        details = {"cause": mask(error.cause), "remedy": mask(error.remedy), "path": error.path}
        click.echo(inert_json({"error": message, **details, "exit_code": int(error.exit_code)}))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Plain aligned columns, for the commands that must start too quickly to import rich."""
    lines = [list(header), *([one_line(str(cell)) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def _dump(record: Any) -> Any:
    return record.model_dump(mode="json", by_alias=True)


def _compile(jq_filter: str) -> Any:
    import jq  # type: ignore[import-not-found]

    try:
        return jq.compile(jq_filter)
    except ValueError as error:
        cause = f"The --jq filter is not valid: {one_line(str(error))}"
        raise HarnessError(cause, "Correct it; nothing was run.") from error
