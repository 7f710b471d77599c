"""What every command prints: text for people, or JSON alone under `--json` and `--jq`."""

import functools
import json
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

import click

from harnessctl.records.errors import ExitCode, HarnessError
from harnessctl.records.steps import Step, step_after_error, step_for
from harnessctl.records.text import in_columns, inert, inert_json, one_line

if TYPE_CHECKING:
    from harnessctl.records.verdicts import Verdict

Problem = dict[str, str]
Command = Callable[..., ExitCode | None]
P = ParamSpec("P")
T = TypeVar("T")
# Follows each decision that a person records on this machine.
TELL_CI = "For CI to know of this, run `harnessctl ledger push`."


def problem(kind: str, cause: str, remedy: str = "") -> Problem:
    return {"kind": kind, "cause": cause, "remedy": remedy}


def problems_of(*verdicts: "Verdict") -> list[Problem]:
    found = (each for verdict in verdicts for each in verdict.all_problems)
    return [problem(*each) for each in dict.fromkeys((p.kind, p.cause, p.remedy) for p in found)]


class Output:
    def __init__(self, as_json: bool = False, jq_filter: str | None = None) -> None:
        self.is_json = as_json or jq_filter is not None
        self._filter = None if jq_filter is None else _compile(jq_filter)
        self._result: tuple[object, Sequence[Problem], Step | None] | None = None

    def emit(
        self,
        data: object,
        text: str | Callable[[], object],
        *,
        problems: Sequence[Problem] = (),
        step: Step | None = None,
    ) -> None:
        """Prints `text`, or keeps `data`, a JSON value that may hold pydantic models, for `finish`."""
        if self.is_json:
            self._result = json.loads(json.dumps(data, default=_dump)), problems, step
        elif callable(text):
            text()
        elif text:
            click.echo(inert(text))

    def with_progress(self, work: Callable[P, T]) -> Callable[P, T]:
        """`work`, with its `progress` drawn on the terminal while it runs."""
        from harnessctl.reports.progress import LiveProgress

        def watched(*args: P.args, **kwargs: P.kwargs) -> T:
            with LiveProgress(not self.is_json) as progress:
                kwargs["progress"] = progress
                return work(*args, **kwargs)

        return watched

    def finish(self, code: ExitCode) -> None:
        """Prints the JSON, now that the exit code is known."""
        if self._result is None:
            return
        data, problems, step = self._result
        if isinstance(data, dict):
            data = _with_outcome(data, code, problems, step or step_for(code))
        if self._filter is None:
            click.echo(inert_json(data))
            return
        try:
            results = self._filter.input_text(json.dumps(data)).all()
        except ValueError as error:
            failure = HarnessError(f"The --jq filter failed: {error}", "See the data with --json.")
            # A block must still read as a block, whatever happened to its report.
            raise failure.exiting(code or ExitCode.BAD_INPUT) from error
        for result in results:
            click.echo(inert(result) if isinstance(result, str) else inert_json(result, indent=None))


def _with_outcome(
    data: dict[str, Any], code: ExitCode, problems: Sequence[Problem], step: Step
) -> dict[str, Any]:
    return data | {"exit_code": int(code), "problems": list(problems), "next": step.as_json()}


def reporting(command: Command) -> Command:
    """Adds `--json` and `--jq` to a command, and passes it `output`."""

    @click.option("--json", "as_json", is_flag=True, help="Print JSON alone, errors included.")
    @click.option("--jq", "jq_filter", metavar="FILTER", help="Filter the JSON; strings print bare.")
    @functools.wraps(command)
    def with_output(*args: Any, as_json: bool, jq_filter: str | None, **options: Any) -> ExitCode | None:
        output = Output(as_json, jq_filter)
        code = command(*args, output=output, **options)
        output.finish(code or ExitCode.PASSED)
        return code

    return with_output


def print_error(error: HarnessError, *, as_json: bool) -> None:
    from harnessctl.secrets.masking import Masker

    # An error can quote a file, an argument or another program.
    mask = Masker().mask_known
    message = mask(str(error))
    click.echo(inert(f"Error: {message}"), err=True)
    if as_json:
        cause, remedy = mask(error.cause), mask(error.remedy)
        details = {"error": message, "cause": cause, "remedy": remedy, "path": error.path}
        problems = [problem(error.exit_code.name.lower(), cause, remedy)]
        step = step_after_error(error)._replace(text=remedy)
        click.echo(inert_json(_with_outcome(details, error.exit_code, problems, step)))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Plain aligned columns, for the commands that must start too quickly to import rich."""
    return "\n".join(in_columns([header, *([one_line(str(cell)) for cell in row] for row in rows)]))


def _dump(record: Any) -> Any:
    return record.model_dump(mode="json", by_alias=True)


def _compile(jq_filter: str) -> Any:
    import jq  # type: ignore[import-not-found]

    try:
        return jq.compile(jq_filter)
    except ValueError as error:
        cause = f"The --jq filter is not valid: {one_line(str(error))}"
        raise HarnessError(cause, "Correct it; nothing was run.") from error
