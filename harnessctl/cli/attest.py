"""`harnessctl attest`"""

import json
from dataclasses import replace
from pathlib import Path

import click

from harnessctl.ci.planning import plan_for
from harnessctl.cli.arguments import RISK, output_flag, strict_flag, with_content_options
from harnessctl.cli.output import Output
from harnessctl.councils.accept import NoVerdict, Stale
from harnessctl.councils.next_step import next_step
from harnessctl.councils.opening import accepted_case, accepted_run
from harnessctl.councils.projects import labelled, reviewed_shares
from harnessctl.records.councils import RELEASE, council_named
from harnessctl.records.errors import HarnessError, IncompleteError
from harnessctl.records.text import inert_json
from harnessctl.records.verdicts import Verdict
from harnessctl.reports.attestation import statement
from harnessctl.reports.destinations import check_report_paths
from harnessctl.reports.wording import headline
from harnessctl.scope.failing_epics import failing_epics
from harnessctl.scope.model import Scope
from harnessctl.scope.options import Options
from harnessctl.scope.resolve import resolve
from harnessctl.workspace.writing import write_atomic


@click.command()
@click.argument("epic", required=False)
@click.option("--council", metavar="TYPE", help="For EPIC: release, the default, or acceptance.")
@click.option("--risk-level", type=RISK, help="As `review` had it.")
@click.option(
    "--artifact",
    "artifacts",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Also name this file, built from the content, as a subject; repeatable.",
)
@output_flag
@strict_flag
@with_content_options
def attest(
    epic: str | None,
    council: str | None,
    artifacts: tuple[Path, ...],
    path: Path | None,
    strict: bool,
    options: Options,
    output: Output,
) -> None:
    """Write an in-toto statement for EPIC or the commit --head, if it has passed. Exits as `gate` does."""
    chosen = council_named(council or ("release" if epic else "acceptance"))
    if not (epic or options.head):
        raise HarnessError("Nothing is named to attest", "Name an epic, or a commit with `--head REF`.")
    if not chosen.judges_change or not (epic or chosen.type == "acceptance_council"):
        remedy = "Use release or acceptance with an epic, and no --council without one."
        raise HarnessError(f"{chosen.type} does not judge this code", remedy)
    written = [path] if path else []
    check_report_paths(written, inputs=[*artifacts, *options.junit])
    # An older statement must not be left for a later step to sign.
    if path:
        path.unlink(missing_ok=True)
    scope = replace(resolve(options).naming([*artifacts, *written]), is_releasing=True)
    reviewed = [scope] if epic else reviewed_shares(scope)
    enforcing = [share for share in reviewed if share.project == scope.project or not share.report_only]
    *inner, own = enforcing or reviewed[-1:]
    try:
        case, verdict = accepted_run(own, chosen, scope.epic(epic) if epic else None)
    except (NoVerdict, Stale) as missing:
        if epic or scope.bases.range().base != scope.position.head:
            raise
        # The default branch has this commit already, so `review` would find no change here.
        remedy = (
            "If an epic's council judged it, run `harnessctl attest EPIC`. "
            "Otherwise attest in the tag's CI job, after its review."
        )
        raise IncompleteError(missing.cause, remedy) from missing
    _require_pass(verdict, strict)
    if scope.position.on_tag:
        _require_the_tags_councils(scope, [epic] if epic and chosen is RELEASE else [], strict)
    else:
        for share in inner:
            _require_pass(labelled(accepted_run(share, chosen, None)[1], share), strict)
        for share in (*inner, own, scope):
            _require_no_failing_epic(share, case.owed.epic_id)
    document = statement(case, verdict, artifacts)
    if path:
        write_atomic(path, json.dumps(document, indent=2) + "\n")
    output.emit(document, f"Wrote {path}. {headline(verdict)}" if path else inert_json(document))


def _require_pass(verdict: Verdict, strict: bool) -> None:
    if code := verdict.exit_code(strict):
        problem = next(iter(verdict.problems), None)
        remedy = f"{problem.cause}. {problem.remedy}" if problem else next_step(verdict, strict)
        raise HarnessError(f"There is nothing to attest. {headline(verdict)}", remedy).exiting(code)


def _require_the_tags_councils(scope: Scope, releases: list[str], strict: bool) -> None:
    """One verdict says nothing of the rest that the content holds, so a tag owes all that its job would."""
    plan = plan_for(scope, releases)
    for run, result in plan.carry_out(lambda case: accepted_case(case)[1]):
        if plan.scope_of(run.project).report_only:
            continue
        if isinstance(result, HarnessError):
            cause = f"There is nothing to attest, since the tag also owes {run.key}. {result.cause}"
            raise HarnessError(cause, result.remedy).exiting(result.exit_code)
        _require_pass(result, strict)


def _require_no_failing_epic(scope: Scope, attested: str | None) -> None:
    failing = (name for name in failing_epics(scope, scope.bases.last_release()) if name != attested)
    if name := next(failing, None):
        cause = f"There is nothing to attest: this holds {name}, which has not passed acceptance and release"
        raise IncompleteError(cause, f"Run `harnessctl next {name}` on this content.")
