"""`harnessctl doctor`"""

from dataclasses import asdict

import click

from harnessctl.cli.arguments import engine_flag, model_flag
from harnessctl.cli.output import Output, problem, reporting
from harnessctl.installing.diagnosis import diagnose
from harnessctl.records.errors import ExitCode
from harnessctl.workspace.root import find_workspace


@click.command()
@engine_flag
@model_flag
@reporting
def doctor(engine: str | None, model: str | None, output: Output) -> ExitCode:
    """Check the policy, git, the credentials and each model.

    Each model gets one real request of a few tokens. With [proof], it runs a trial script and the tests.
    """
    checks = diagnose(find_workspace(required=False), engine, model)
    output.emit(
        {"ok": all(check.ok for check in checks), "checks": [{"ok": c.ok, **asdict(c)} for c in checks]},
        "\n".join(map(str, checks)),
        problems=[problem(check.name, check.detail, check.remedy) for check in checks if not check.ok],
    )
    return next((check.exit_code for check in checks if not check.ok), ExitCode.PASSED)
