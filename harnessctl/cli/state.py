"""`harnessctl state`."""

from typing import Any

import click

from harnessctl.cli.arguments import RISK, epic_argument, open_epic
from harnessctl.cli.output import Output, reporting
from harnessctl.records.councils import RiskLevel
from harnessctl.records.errors import HarnessError
from harnessctl.records.text import inert_json
from harnessctl.workspace.state import NEXT_STAGES, State, load_state, set_risk


@click.group()
def state() -> None:
    """Read or change an epic's stage and risk."""


@state.command()
@epic_argument
@click.option("--field", metavar="A.B", help="Print one value, such as interrupt_budget.remaining.")
@reporting
def get(output: Output, name: str, field: str | None) -> None:
    """Show an epic's stage, risk and interrupt budget."""
    current = load_state(*open_epic(name))
    if field is None:
        output.emit(current, _summary(current))
    else:
        value = _field(current.model_dump(mode="json"), field)
        output.emit({field: value}, value if isinstance(value, str) else inert_json(value))


@state.command()
@epic_argument
@click.argument("stage")
@reporting
def transition(output: Output, name: str, stage: str) -> None:
    """Move an epic to STAGE. Going on from SPEC, PLAN or VERIFY needs a fresh, passing verdict."""
    from harnessctl import api

    move = api.transition(name, stage)
    output.emit(move, f"{move['epic_id']} moved from {move['from']} to {move['to']}.")


@state.command("set-risk")
@epic_argument
@click.argument("risk", type=RISK)
@reporting
def change_risk(output: Output, name: str, risk: RiskLevel) -> None:
    """Change an epic's risk, and with it the seats and the interrupt budget."""
    changed = set_risk(*open_epic(name), risk)
    output.emit(changed, _summary(changed))


def _summary(current: State) -> str:
    following = ", ".join(NEXT_STAGES[current.current_stage])
    return "\n".join(
        [
            current.epic_id,
            f"Stage:      {current.current_stage}" + (f" (next: {following})" if following else ""),
            f"Risk:       {current.risk_level}",
            f"Interrupts: {current.interrupt_budget.remaining} of {current.interrupt_budget.total} left",
        ]
    )


def _field(value: Any, field: str) -> Any:
    for key in field.split("."):
        if isinstance(value, list):
            value = {str(index): item for index, item in enumerate(value)}
        if not isinstance(value, dict) or key not in value:
            keys = ", ".join(value) if isinstance(value, dict) else ""
            remedy = f"In place of {key!r}, use one of: {keys}." if keys else "See the fields with --json."
            raise HarnessError(f"The state has no field {field!r}", remedy)
        value = value[key]
    return value
