"""`harnessctl reproduce`"""

from pathlib import Path

import click

from harnessctl.cli.output import Output, reporting
from harnessctl.councils.actions import findings_named
from harnessctl.proof.scripts import runs_on
from harnessctl.records.errors import ExitCode, HarnessError
from harnessctl.scope.code_execution import runner_of
from harnessctl.scope.options import Options
from harnessctl.scope.resolve import resolve


@click.command()
@click.argument("finding")
@click.option("--head", metavar="REF", help="Run it on this commit instead of the work tree.")
@click.option("--save", type=Path, metavar="PATH", help="Write the script to a new file; runs nothing.")
@reporting
def reproduce(finding: str, head: str | None, save: Path | None, output: Output) -> ExitCode:
    """Run the script that shows FINDING, an id such as F-3fa91c20, in the sandbox.

    Exits 1 while it shows the defect, 0 if it passes, and 4 if it proves nothing.
    """
    scope = resolve(Options(head=head))
    found = next((each for each in findings_named(scope, finding) if each.proof), None)
    if not (found and found.proof):
        remedy = "Use the id of one that a report calls reproduced. For a finding from CI, `git fetch` first."
        raise HarnessError(f"No finding {finding!r} has a script", remedy)
    about = {"id": found.id, "title": found.title, "script": found.proof.script}
    if save:
        with save.open("x", encoding="utf-8", errors="replace") as file:
            file.write(found.proof.script)
        output.emit(
            about | {"saved": str(save)}, f"Saved {save}. A model wrote it: read it before you run it."
        )
        return ExitCode.PASSED
    runner = runner_of(scope)
    if not runner.settings.run:
        raise HarnessError("Policy's [proof] has no `run`", "Add it.")
    runs = runs_on(runner, found.proof.script, scope.position.tree, until_sure=True)
    if runs.shows_defect:
        result, code, said = "reproduced", ExitCode.BLOCKED, "The defect shows."
    elif runs.passes:
        result, code, said = "passes", ExitCode.PASSED, "The script passes."
    else:
        result, code, said = "inconclusive", ExitCode.INCOMPLETE, "The script failed for another reason."
    text = "\n".join(filter(None, [f"{found.id}  {found.title}", runs.output, said]))
    output.emit(about | {"result": result, **runs.model_dump()}, text)
    return code
