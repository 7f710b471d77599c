"""`harnessctl override`"""

from functools import partial

import click

from harnessctl import api
from harnessctl.cli.arguments import reason_flag
from harnessctl.cli.output import TELL_CI
from harnessctl.cli.verdict_command import VerdictCommand, reaching_a_verdict
from harnessctl.records.errors import ExitCode, HarnessError


@click.command()
@click.argument("council_type", metavar="[TYPE]", required=False)
@click.argument("epic", required=False)
@reason_flag
@reaching_a_verdict
def override(command: VerdictCommand, council_type: str | None, epic: str | None, reason: str) -> ExitCode:
    """Pass the present content on your own authority. Any later change needs a new verdict.

    With TYPE and EPIC it overrides that council, and with neither it overrides `review`.
    """
    if council_type is not None and epic is None:
        remedy = "Give both TYPE and EPIC, or neither to override `review`."
        raise HarnessError("Only one of TYPE and EPIC is given", remedy)
    council = "acceptance" if council_type is None else council_type
    code = command.run(council, epic, partial(api.override, council, epic, reason))
    if not command.output.is_json:
        click.echo(TELL_CI)
    return code
