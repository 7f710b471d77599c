"""`harnessctl deliberate`"""

import os
import re
from pathlib import Path
from typing import Any, get_args

import click

from harnessctl import api
from harnessctl.advice import LOOK_BACK_DAYS
from harnessctl.cli.decision import format_flag, model_flags, show_decision
from harnessctl.cli.output import Output, reporting
from harnessctl.records.decisions import Urgency
from harnessctl.records.errors import ExitCode
from harnessctl.reports.progress import LiveProgress

# One word with a folder or a suffix. If there is no such file it is a typo, not a sentence of context.
_FILE_NAME = re.compile(
    r"(?!\w+://)(?:[.~]*/[!-~]+|[!-~]*/[\w./-]*/|[\w./\\~-]*\.[A-Za-z]\w{0,7}|(?u:[\w./\\-]+)\.(?:md|txt))",
    re.ASCII,
)


@click.command()
@click.argument("question")
@click.option("--context", multiple=True, metavar="TEXT|FILE", help="Background; repeatable.")
@click.option("--constraint", "constraints", multiple=True, metavar="TEXT", help="A limit; repeatable.")
@click.option("--success", multiple=True, metavar="TEXT", help="What success looks like; repeatable.")
@click.option(
    "--urgency",
    type=click.Choice(get_args(Urgency), case_sensitive=False),
    default="medium",
    help="high keeps the replies short; low takes them in sequence. Default: medium.",
)
@click.option("--members", multiple=True, metavar="A+B", help="Who sits; default: the nine.")
@click.option("--quick", metavar="TOPIC", help="Seat the pair that suits a topic, such as api-design.")
@click.option("--advisors", multiple=True, metavar="X,Y", help="Two to five advisors, or `auto`.")
@click.option("--epic", metavar="EPIC", help="Hold this epic's councils to the decision.")
@click.option(
    "--look-back",
    "look_back_days",
    type=click.IntRange(0, 3650),
    default=LOOK_BACK_DAYS,
    metavar="DAYS",
    help=f"When to ask how it turned out. Default: {LOOK_BACK_DAYS}.",
)
@format_flag
@model_flags
@reporting
def deliberate(
    question: str,
    context: tuple[str, ...],
    members: tuple[str, ...],
    advisors: tuple[str, ...],
    page_format: str,
    output: Output,
    **settings: Any,
) -> ExitCode:
    """Put QUESTION to the council: blind views, anonymous replies, a synthesis and a record."""
    with LiveProgress(not output.is_json) as progress:
        decision = api.convene_council(
            question,
            [_text_or_file(item) for item in context],
            members=_names(members),
            advisors=_names(advisors),
            progress=progress,
            **settings,
        )
    show_decision(output, decision, page_format, whole=False)
    return ExitCode.PASSED if decision.complete else ExitCode.INCOMPLETE


def _text_or_file(item: str) -> str | Path:
    # Unlike Path's, these do not raise on a paragraph that is too long to be a name, or on an unknown user.
    name = os.path.expanduser(item)  # noqa: PTH111
    return Path(name) if os.path.exists(name) or _FILE_NAME.fullmatch(item) else item  # noqa: PTH110


def _names(flags: tuple[str, ...]) -> list[str]:
    names = [name.strip() for flag in flags for name in re.split("[+,，、]", flag) if name.strip()]
    if flags and not names:
        raise click.UsageError("--members and --advisors need at least one name")
    return names
