"""`harnessctl ci`"""

import json
from pathlib import Path

import click

from harnessctl.ci import github_runner, judging, presentation
from harnessctl.ci.github_commands import obey_on_github
from harnessctl.ci.job import Job, Settings
from harnessctl.ci.outcome import Outcome
from harnessctl.cli.arguments import (
    engine_flag,
    model_flag,
    report_only_flag,
    strict_flag,
    with_content_options,
)
from harnessctl.cli.output import Output, problems_of
from harnessctl.forges import github, other_ci
from harnessctl.forges.services import current_service
from harnessctl.records.errors import ExitCode, HarnessError
from harnessctl.records.text import inert, slugify
from harnessctl.reports.terminal import print_verdict
from harnessctl.scope.options import Options
from harnessctl.workspace.root import find_workspace


@click.command()
@engine_flag
@model_flag
@click.option("--name", default="gate", help="Keeps this job's comment apart from another's.")
@click.option("--report-dir", type=Path, metavar="DIR", help="Default: `reports` in the state folder.")
@click.option("--workflow", metavar="FILE", help="The workflow that a comment command runs again.")
@click.option(
    "--release", "releases", multiple=True, metavar="EPIC", help="On a tag, always judge this epic."
)
@click.option("--target", metavar="BRANCH", help="The branch of `origin` that the change is for.")
@click.option("--pull-request", type=click.IntRange(min=1), metavar="N", help="The pull request's number.")
@click.option("--tag", is_flag=True, help="The commit is a release.")
@click.option("--list", "listing", is_flag=True, help="Only list the seats and epics, for a job matrix.")
@click.option("--only", multiple=True, metavar="ROLE", help="Only write this seat's votes.")
@click.option("--only-epic", "epics", multiple=True, metavar="ID", help="Only write the votes on this epic.")
@click.option("--votes", type=Path, metavar="DIR", help="Aggregate the votes that other jobs wrote.")
@strict_flag
@report_only_flag
@with_content_options
def ci(
    name: str,
    report_dir: Path | None,
    workflow: str | None,
    releases: tuple[str, ...],
    target: str | None,
    pull_request: int | None,
    tag: bool,
    listing: bool,
    only: tuple[str, ...],
    epics: tuple[str, ...],
    votes: Path | None,
    strict: bool,
    options: Options,
    output: Output,
) -> ExitCode | None:
    """Run the councils that a CI event calls for, and publish the results."""
    workspace = find_workspace(options.directory, required=False)
    reports = (report_dir or workspace.state_dir / "reports").resolve()
    settings = Settings(
        options=options, name=slugify(name), reports=reports, strict=strict, votes=votes, releases=releases
    )
    event_name, payload = github.delivery(workspace)
    if event_name in github.COMMENT_EVENTS:
        new = github.new_comment(event_name, payload)
        done = (new and obey_on_github(*new, settings, workflow)) or "The comment is not a command."
        output.emit({"done": done}, done)
        return None
    service = current_service()
    event = service.event(workspace) if service and workspace.in_git else None
    event = other_ci.with_flags(event, target, pull_request, tag=tag)
    if not (service or event or options.base):
        remedy = (
            "Run `harnessctl review` or `council`. In a CI that is not recognised, pass `--target BRANCH`."
        )
        raise HarnessError("This is not a CI job", remedy)
    job = Job(service or other_ci.ANY_CI, event, settings)
    if listing:
        matrix = judging.matrix(job.plan)
        github_runner.set_outputs({key: json.dumps(names) for key, names in matrix.items()})
        output.emit(matrix, "\n".join(f"{key}: {', '.join(names)}" for key, names in matrix.items()))
        return None
    if only or epics:
        with job.scope.ledger.batch():
            paths = [str(path) for path in judging.vote(job.plan, reports, only, epics)]
        github_runner.set_outputs({"report-path": str(reports)})
        output.emit({"paths": paths}, "\n".join(["Votes only, no verdict.", *paths]))
        return None
    outcome = job.judge()
    job.publish(outcome)
    document = {"verdicts": outcome.verdicts, "notices": outcome.notices, "report_path": str(reports)}
    output.emit(
        presentation.outputs(outcome) | document,
        lambda: _print(outcome, strict, presentation.next_step(service, event, outcome)),
        problems=problems_of(*outcome.verdicts),
    )
    return outcome.enforced_code


def _print(outcome: Outcome, strict: bool, step: str) -> None:
    for verdict in outcome.verdicts:
        print_verdict(verdict, strict=strict, steps=not step)
        click.echo()
    if not outcome.verdicts:
        click.echo(f"{presentation.NOT_REVIEWED}: {presentation.BOOKKEEPING}")
    for notice in outcome.notices:
        click.echo(inert(notice))
    if step:
        click.echo(f"Next: {step}")
