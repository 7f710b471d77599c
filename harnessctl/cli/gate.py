"""`harnessctl gate`"""

from functools import partial

import click

from harnessctl import api
from harnessctl.cli.arguments import council_argument, strict_flag
from harnessctl.cli.verdict_command import VerdictCommand, reaching_a_verdict
from harnessctl.records.errors import ExitCode


@click.command()
@council_argument
@click.argument("epic")
@strict_flag
@reaching_a_verdict
def gate(command: VerdictCommand, council_type: str, epic: str) -> ExitCode:
    """Exit 0 only if EPIC has a passing verdict on its present content. Needs no model and no key."""
    return command.run(council_type, epic, partial(api.gate, council_type, epic))
