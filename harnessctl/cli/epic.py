"""`harnessctl epic`."""

from pathlib import Path

import click

from harnessctl.cli.arguments import RISK, epic_argument, open_epic
from harnessctl.cli.output import Output, reporting, table
from harnessctl.records.councils import RiskLevel
from harnessctl.records.errors import HarnessError
from harnessctl.records.steps import Step
from harnessctl.records.text import one_line
from harnessctl.workspace.epics import epic_ids, load_epic, spec_path
from harnessctl.workspace.new_epic import create_epic
from harnessctl.workspace.root import find_workspace
from harnessctl.workspace.setup import default_risk, ignore_views

_risk_option = click.option(
    "--risk-level", type=RISK, help="Sets the seats and the interrupt budget. Default: medium."
)


@click.group()
def epic() -> None:
    """Create, link, list and show epics."""


@epic.command()
@click.argument("title")
@_risk_option
@reporting
def create(output: Output, title: str, risk_level: RiskLevel | None) -> None:
    """Create an epic at CLARIFY, with a spec to fill in."""
    workspace = find_workspace()
    created = create_epic(workspace, title, risk_level or default_risk(workspace))
    spec = spec_path(workspace, created.id)
    step = Step(
        "fix", f"write the spec in {spec}, then run `harnessctl next {created.id}`", ("next", created.id)
    )
    output.emit(created, f"Created {created.id} at {created.risk_level} risk.\nNext: {step.text}", step=step)


@epic.command()
@click.argument("source", metavar="DIR", type=click.Path(exists=True, path_type=Path))
@_risk_option
@reporting
def link(output: Output, source: Path, risk_level: RiskLevel | None) -> None:
    """Create an epic that reads a spec folder or file in place."""
    from harnessctl.specs.discovery import link_epic

    workspace, source = find_workspace(required=False), source.resolve()
    if workspace.root not in source.parents:
        remedy = "Give the folder or file of one spec, inside the repository."
        raise HarnessError("This is not below the top of the repository", remedy, str(source))
    path = source.relative_to(workspace.root).as_posix()
    linked = link_epic(workspace, path, risk_level or default_risk(workspace))
    ignore_views(workspace)
    if risk_level and risk_level != linked.risk_level:
        next_step = (
            f"It was linked before. To change its risk: harnessctl state set-risk {linked.id} {risk_level}"
        )
    else:
        next_step = f"Next: harnessctl next {linked.id}"
    output.emit(
        linked,
        f"{linked.id} reads {linked.linked} at {linked.risk_level} risk.\n{next_step}",
        step=Step("run", next_step, ("next", linked.id)),
    )


@epic.command("list")
@reporting
def list_epics(output: Output) -> None:
    """List the epics."""
    workspace = find_workspace()
    epics = [load_epic(workspace, epic_id) for epic_id in epic_ids(workspace)]
    rows = [(each.id, each.state, each.risk_level, each.title) for each in epics]
    output.emit(epics, table(("EPIC", "STAGE", "RISK", "TITLE"), rows) if epics else "No epics.")


@epic.command()
@epic_argument
@reporting
def show(output: Output, name: str) -> None:
    """Show one epic."""
    workspace, epic_id = open_epic(name)
    shown = load_epic(workspace, epic_id)
    lines = [
        f"{shown.id}: {one_line(shown.title)}",
        f"Stage: {shown.state}",
        f"Risk:  {shown.risk_level}",
        f"Spec:  {shown.linked or spec_path(workspace, epic_id)}",
    ]
    if shown.tasks:
        lines.append(f"Tasks: {', '.join(shown.tasks)}")
    output.emit(shown, "\n".join(lines))
