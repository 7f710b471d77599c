"""`harnessctl next`"""

from dataclasses import replace

import click

from harnessctl import api
from harnessctl.agents.advancing import Advance, TestsFailed, WorkToDo
from harnessctl.cli.arguments import (
    engine_flag,
    epic_argument,
    junit_flag,
    model_flag,
    open_epic,
    strict_flag,
    with_options,
)
from harnessctl.cli.output import Output, problem, problems_of
from harnessctl.councils.next_step import Situation, situation_of, step_after
from harnessctl.records.councils import CouncilType
from harnessctl.records.errors import ExitCode
from harnessctl.records.steps import step_after_error
from harnessctl.records.text import inert
from harnessctl.records.verdicts import Verdict
from harnessctl.reports.terminal import print_verdict
from harnessctl.reports.wording import headline
from harnessctl.scope.model import Scope
from harnessctl.scope.options import Options


@click.command("next")
@epic_argument
@click.argument("tests", metavar="[-- TEST COMMAND...]", nargs=-1)
@engine_flag
@model_flag
@junit_flag
@strict_flag
@with_options
def next_(output: Output, name: str, tests: tuple[str, ...], strict: bool, options: Options) -> ExitCode:
    """Run what EPIC's stage needs, and move on for as long as it passes. Exits 0 once it can be released.

    A test command says that the tasks are built. If it passes, each gets a receipt and is marked done.
    """
    _, epic_id = open_epic(name)
    situations: list[Situation] = []

    def run(council: CouncilType, scope: Scope) -> Verdict:
        situations.append(replace(situation_of(scope, epic_id), advancing=True))
        return output.with_progress(api.run_council)(council, epic_id, scope)

    advance = Advance(epic_id, replace(options, work_tree=True), run, tests, output.is_json)
    try:
        advance.run()
    except (WorkToDo, TestsFailed) as stop:
        text = "\n".join([*_progress(advance, advance.verdicts), f"{stop.cause}.", f"Next: {stop.remedy}"])
        problems = [problem("work" if isinstance(stop, WorkToDo) else "tests", stop.cause, stop.remedy)]
        output.emit(_document(advance), text, problems=problems, step=step_after_error(stop))
        return stop.exit_code
    *passed, last = advance.verdicts

    def show() -> None:
        click.echo(inert("\n".join([*_progress(advance, passed), ""])))
        print_verdict(last, strict=strict, situation=situations[-1])

    step = step_after(last, strict, situations[-1])
    output.emit(_document(advance), show, problems=problems_of(last), step=step)
    return last.exit_code(strict)


def _progress(advance: Advance, passed: list[Verdict]) -> list[str]:
    lines = [headline(verdict) for verdict in passed]
    stages = [*(move["from"] for move in advance.moves), advance.stage]
    return [*lines, f"{advance.epic_id} {'moved' if advance.moves else 'is at'} {' → '.join(stages)}."]


def _document(advance: Advance) -> dict[str, object]:
    return {
        "epic_id": advance.epic_id,
        "stage": advance.stage,
        "moves": advance.moves,
        "verdicts": advance.verdicts,
    }
