"""`harnessctl advisor ask`."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import click

from harnessctl.cli.advisor import hand_over
from harnessctl.cli.output import Output, reporting
from harnessctl.engines.session import Session
from harnessctl.personas.access import require_model
from harnessctl.personas.consulting import Consultation
from harnessctl.personas.model import Persona
from harnessctl.personas.store import Store, UnknownAdvisor
from harnessctl.records.errors import HarnessError
from harnessctl.records.text import inert, one_line
from harnessctl.secrets.masking import Masker
from harnessctl.workspace.policy import load_policy
from harnessctl.workspace.root import find_workspace

_LEAVING = {"exit", "quit", "/exit", "/quit", "退出", "切回正常"}


@click.command()
@click.argument("name")
@click.argument("question", required=False)
@click.option("--engine", metavar="NAME", help="anthropic, openai or command.")
@click.option("--model", metavar="NAME", help="The model, in place of the policy's.")
@reporting
def ask(output: Output, name: str, question: str | None, engine: str | None, model: str | None) -> None:
    """Ask an advisor one question or, without QUESTION, talk until you type `exit`."""
    if (question is None and output.is_json) or (question is not None and not question.strip()):
        raise HarnessError("There is no question", "Give it after the advisor's name.")
    workspace = find_workspace(Path.cwd(), required=False)
    policy = load_policy(workspace)
    persona = _find_or_distil(Store(workspace), name, output, engine=engine, model=model)
    choice = policy.choice(engine=engine, model=model)
    # Before anyone has typed a question.
    require_model(choice)
    masker = Masker(workspace.state_dir)
    session = Session(policy.limits, policy.prices, state_dir=workspace.state_dir, mask=masker.mask_known)
    session.warm_up([choice])
    consultation = Consultation(persona, session, choice, masker)
    notice = (
        f"This is a simulation of {persona.name}, made by a model from a persona file, not their own view."
    )
    if question and output.is_json:
        answer = consultation.ask(question)
        output.emit({"advisor": persona.slug, "notice": notice, "answer": answer, "usage": session.usage}, "")
        return
    click.echo(inert(notice))
    for asked in [question] if question else _questions():
        click.echo()
        consultation.ask(asked, partial(click.echo, nl=False))


def _find_or_distil(store: Store, name: str, output: Output, **flags: str | None) -> Persona:
    try:
        return store.find_loosely(name)
    except UnknownAdvisor as unknown:
        offer = f"{one_line(unknown.cause)}. Distil one now?"
        if output.is_json or not sys.stdin.isatty() or not click.confirm(offer, err=True):
            raise
    hand_over(["distill", "--", name], **flags)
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
