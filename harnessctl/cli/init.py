"""`harnessctl init`."""

import posixpath
import shlex
from pathlib import Path

import click

from harnessctl.agents.hook_state import HookState
from harnessctl.changes.exemptions import exclude_line
from harnessctl.cli.arguments import with_flags
from harnessctl.cli.output import Output, reporting
from harnessctl.forges.services import SERVICES
from harnessctl.installing import survey
from harnessctl.installing.hooks import AGENTS, add_agent, add_pre_push
from harnessctl.reports.wording import counted
from harnessctl.workspace.pending_files import PendingFiles
from harnessctl.workspace.root import workspace_at
from harnessctl.workspace.setup import initialise

_PIPELINES = [service.pipeline for service in SERVICES if service.pipeline]


@click.command()
@click.option(
    "--agent",
    "agents",
    multiple=True,
    type=click.Choice(list(AGENTS), case_sensitive=False),
    help="Add the stop hook to this coding agent's settings, and a skill; repeatable.",
)
@click.option("--pre-push", is_flag=True, help="Install git's pre-push hook in this clone.")
@with_flags(*(click.option(f"--{each.flag}", is_flag=True, help=each.help) for each in _PIPELINES))
@click.option(
    "--source",
    metavar="URL@COMMIT",
    help="Where pipelines get harnessctl. Default: where this copy came from.",
)
@reporting
def init(output: Output, agents: tuple[str, ...], pre_push: bool, source: str | None, **forges: bool) -> None:
    """Create the .harness folder here. What exists already is kept.

    Lists the spec-kit, OpenSpec and Kiro folders that no epic reads yet.
    """
    workspace = workspace_at(Path.cwd())
    pending = PendingFiles(workspace)
    for name in agents:
        add_agent(pending, name)
    if pre_push:
        add_pre_push(pending)
    if pipelines := [each for each in _PIPELINES if forges[each.flag]]:
        from harnessctl.installing.origin import installed_origin, named_origin

        origin = named_origin(source) if source else installed_origin()
        for pipeline in pipelines:
            pipeline.add(pending, origin)
        if pending.project:
            pending.notes.append(
                "A job for one folder does not judge other projects. If there are several, "
                "delete it and run this at the top, where one job judges them all."
            )
    own, written, notes = initialise(workspace), pending.write(), list(dict.fromkeys(pending.notes))
    if (agents or pre_push) and workspace.in_git:
        HookState.load(workspace).save(workspace)
    created, updated = own + written["created"], written["updated"]
    lines = [f"Created {path}" for path in created] + [f"Updated {path}" for path in updated]
    lines = (lines or [f"{workspace.harness} is set up already."]) + notes
    if written["created"] and (agents or pipelines):
        lines.append("Commit these files: a review cannot pass while there are untracked ones.")
    project = pending.project
    found = survey.unlinked_specs(workspace, project)
    if unreadable := survey.unreadable(workspace):
        lines.append(
            f"No reviewer can read {counted(len(unreadable), 'file')}. To let them change, add to policy:"
        )
        lines.append(f"  {exclude_line(unreadable)}")
    if proof := survey.proof_settings(workspace, project):
        lines.append("To have findings proved by running, add to policy and try it with `harnessctl doctor`:")
        lines += [f"  {line}" for line in proof]
    if found:
        lines.append("Found specs that can be gated as they are:")
        lines += [
            f"  harnessctl epic link {shlex.quote(posixpath.relpath(path, project or '.'))}" for path in found
        ]
    elif not (agents or pipelines or pre_push):
        lines.append('Next: harnessctl epic create "TITLE"')
    output.emit(
        {
            "status": "created" if created or updated else "unchanged",
            "harness_dir": workspace.harness,
            "created": created,
            "updated": updated,
            "notes": notes,
            "spec_folders": found,
            "unreadable": unreadable,
            "proof": "\n".join(proof) or None,
        },
        "\n".join(lines),
    )
