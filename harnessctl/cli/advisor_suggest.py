"""`harnessctl advisor suggest`."""

import shlex
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import click

from harnessctl.cli import advisor_distill
from harnessctl.cli.advisor import run_subcommand
from harnessctl.cli.arguments import model_flags
from harnessctl.cli.output import Output, reporting
from harnessctl.personas.access import ModelAccess
from harnessctl.personas.distilling import suggesting
from harnessctl.records.errors import HarnessError
from harnessctl.records.text import one_line
from harnessctl.workspace.root import find_workspace

_QUESTIONS = 2


@click.command()
@click.argument("need")
@model_flags
@reporting
def suggest(output: Output, need: str, **flags: Any) -> None:
    """Suggest up to three advisors for a need."""
    if not need.strip():
        raise HarnessError("The need is empty", "Say what you want help with.")
    access = ModelAccess(find_workspace(required=False), **flags)
    may_ask = advisor_distill.is_attended() and not output.is_json
    candidates, question = suggesting.suggest(access, need)
    for _ in range(_QUESTIONS if may_ask else 0):
        answer = question and click.prompt(one_line(question, 400), "", show_default=False, err=True)
        if not answer:
            break
        need += f"\n\n{question}\n{answer}"
        access.session.restart_clock()
        candidates, question = suggesting.suggest(access, need)
    output.emit(
        {"candidates": list(map(asdict, candidates)), "question": question, "usage": access.session.usage},
        "\n\n".join(_described(number, candidate) for number, candidate in enumerate(candidates, 1)),
    )
    if may_ask:
        _take_up(candidates, flags)


def _take_up(candidates: Sequence[suggesting.Suggestion], flags: dict[str, Any]) -> None:
    numbers = click.IntRange(0, len(candidates))
    if number := click.prompt("\nRun which one (0 for none)", 0, type=numbers, err=True):
        words = shlex.split(candidates[number - 1].command)[2:]
        run_subcommand(words, engine=flags["engine"], model=flags["model"])


def _described(number: int, candidate: suggesting.Suggestion) -> str:
    rows = {
        "Lens": candidate.lens,
        "Fit": candidate.fit,
        "Limits": candidate.limits,
        "Run": candidate.command,
    }
    title = f"{number}. {candidate.name} ({'ready' if candidate.advisor else 'to be distilled'})"
    return "\n".join([title, *(f"   {label}: {one_line(text, 600)}" for label, text in rows.items())])
