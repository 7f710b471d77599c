"""`harnessctl deliberate`"""

import re
from typing import Any, get_args

import click

from harnessctl import advice
from harnessctl.cli.arguments import dry_run_flag, model_flags, with_options
from harnessctl.cli.context_flags import context_flags
from harnessctl.cli.decision import format_flag, show_decision
from harnessctl.cli.output import Output
from harnessctl.deliberation.panel import MOST_PICKED, is_auto
from harnessctl.records.decisions import Decision, Urgency
from harnessctl.records.errors import ExitCode
from harnessctl.reports.wording import cost_line


@click.command()
@click.argument("question")
@context_flags
@click.option("--constraint", "constraints", multiple=True, metavar="TEXT", help="A limit; repeatable.")
@click.option("--success", multiple=True, metavar="TEXT", help="What success looks like; repeatable.")
@click.option(
    "--urgency",
    type=click.Choice(get_args(Urgency), case_sensitive=False),
    default="medium",
    help="high keeps the replies short; low takes them in sequence. Default: medium.",
)
@click.option("--members", multiple=True, metavar="A+B", help="Who sits, or `auto`; default: the nine.")
@click.option("--quick", metavar="TOPIC", help="Seat the pair that suits a topic, such as api-design.")
@click.option("--advisors", multiple=True, metavar="X,Y", help="Two to five advisors, or `auto`.")
@click.option("--epic", metavar="EPIC", help="Hold this epic's councils to the decision.")
@click.option(
    "--look-back",
    "look_back_days",
    type=click.IntRange(0, 3650),
    default=advice.LOOK_BACK_DAYS,
    metavar="DAYS",
    help=f"When to ask how it turned out. Default: {advice.LOOK_BACK_DAYS}.",
)
@dry_run_flag
@format_flag
@model_flags
@with_options
def deliberate(
    question: str,
    members: tuple[str, ...],
    advisors: tuple[str, ...],
    page_format: str,
    output: Output,
    **settings: Any,
) -> ExitCode:
    """Put QUESTION to the council: blind views, anonymous replies, a synthesis and a record."""
    convene = output.with_progress(advice.convene_council)
    decision = convene(question, members=_names(members), advisors=_names(advisors), **settings)
    if settings["dry_run"]:
        _show_estimate(output, decision, picks=is_auto(members) or is_auto(advisors))
        return ExitCode.PASSED
    show_decision(output, decision, page_format, whole=False)
    return ExitCode.PASSED if decision.complete else ExitCode.INCOMPLETE


def _show_estimate(output: Output, decision: Decision, *, picks: bool) -> None:
    speakers = [one.caption for one in decision.participants] + [
        f"up to {MOST_PICKED} chosen by the model"
    ] * picks
    files = [*decision.context_files, *decision.looked_up, *decision.decisions_read]
    lines = [
        "Dry run. Nothing was asked or written.",
        f"Speakers: {', '.join(speakers)}",
        f"Files, before any look-up: {', '.join(files) or 'none'}",
        f"Estimate for the whole deliberation: {cost_line(decision.usage)}",
    ]
    output.emit({"speakers": speakers, "files": files, "estimate": decision.usage}, "\n".join(lines))


def _names(flags: tuple[str, ...]) -> list[str]:
    names = [name.strip() for flag in flags for name in re.split("[+,，、]", flag) if name.strip()]
    if flags and not names:
        raise click.UsageError("--members and --advisors need at least one name")
    return names
