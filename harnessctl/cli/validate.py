"""`harnessctl validate`."""

import click

from harnessctl.cli.output import Output, problem, reporting
from harnessctl.records.errors import ExitCode
from harnessctl.workspace.root import find_workspace
from harnessctl.workspace.validation import find_problems


@click.command()
@reporting
def validate(output: Output) -> ExitCode:
    """List every problem in the .harness folder. Exits 2 if there is any."""
    workspace = find_workspace()
    issues = find_problems(workspace)
    summary = f"Problems in {workspace.harness}: {len(issues) or 'none'}."
    output.emit(
        {"valid": not issues, "issues": issues},
        "\n".join([*issues, summary]),
        problems=[problem("invalid", issue) for issue in issues],
    )
    return ExitCode.BAD_INPUT if issues else ExitCode.PASSED
