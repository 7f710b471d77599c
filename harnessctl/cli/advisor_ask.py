"""`harnessctl advisor ask`."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import click

from harnessctl.cli.advisor import run_subcommand
from harnessctl.cli.arguments import engine_flag, model_flag
from harnessctl.cli.context_flags import context_flags
from harnessctl.cli.output import Output, reporting
from harnessctl.deliberation.consulting import Consultation
from harnessctl.personas.access import ModelAccess
from harnessctl.personas.model import Persona
from harnessctl.personas.store import Store, UnknownAdvisor
from harnessctl.records.errors import HarnessError
from harnessctl.records.text import inert, one_line
from harnessctl.workspace.root import find_workspace

_LEAVING = {"exit", "quit", "/exit", "/quit", "退出", "切回正常"}


@click.command()
@click.argument("name")
@click.argument("question", required=False)
@context_flags
@engine_flag
@model_flag
@reporting
def ask(
    output: Output,
    name: str,
    question: str | None,
    context: list[str | Path],
    look_up: bool,
    **flags: str | None,
) -> None:
    """Ask an advisor one question or, without QUESTION, talk until you type `exit`."""
    if (question is None and output.is_json) or (question is not None and not question.strip()):
        raise HarnessError("There is no question", "Give it after the advisor's name.")
    access = ModelAccess(find_workspace(required=False), flags["engine"], flags["model"])
    persona = _find_or_distil(Store(access.workspace), name, output, **flags)
    conversation = Consultation(access, persona, context, look_up=look_up)
    notice = (
        f"This is a simulation of {persona.name}, made by a model from a persona file, not their own view."
    )
    if question and output.is_json:
        said = {"advisor": persona.slug, "notice": notice, "answer": conversation.ask(question)}
        read = [one.name for one in conversation.material.excerpts]
        output.emit({**said, "files": read, "usage": access.session.usage}, "")
        return
    click.echo(inert(notice))
    for asked in [question] if question else _questions():
        click.echo()
        conversation.ask(asked, partial(click.echo, nl=False))


def _find_or_distil(store: Store, name: str, output: Output, **flags: str | None) -> Persona:
    try:
        return store.find_loosely(name)
    except UnknownAdvisor as unknown:
        offer = f"{one_line(unknown.cause)}. Distil one now?"
        if output.is_json or not sys.stdin.isatty() or not click.confirm(offer, err=True):
            raise
    run_subcommand(["distill", "--", name], **flags)
    return store.find(name)


def _questions() -> Iterator[str]:
    while True:
        if sys.stdin.isatty():
            click.echo("\nYou (or exit)> ", nl=False, err=True)
        line = sys.stdin.readline()
        if not line or line.strip().lower() in _LEAVING:
            return
        if line.strip():
            yield line.strip()
