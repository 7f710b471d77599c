"""`harnessctl advisor ask`."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import click

from harnessctl.cli.advisor import hand_over
from harnessctl.cli.arguments import engine_flag, model_flag
from harnessctl.cli.context_flags import context_flags
from harnessctl.cli.output import Output, reporting
from harnessctl.deliberation.context_files import read_context
from harnessctl.deliberation.gathering import Gatherer
from harnessctl.deliberation.material import Material
from harnessctl.dossier.fencing import fence
from harnessctl.personas.access import require_model
from harnessctl.personas.consulting import Consultation
from harnessctl.personas.model import Persona
from harnessctl.personas.store import Store, UnknownAdvisor
from harnessctl.records.errors import HarnessError
from harnessctl.records.text import inert, one_line
from harnessctl.workspace.policy.loading import load_policy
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
    workspace = find_workspace(required=False)
    policy = load_policy(workspace)
    persona = _find_or_distil(Store(workspace), name, output, **flags)
    choice = policy.choice(engine=flags["engine"], model=flags["model"])
    # Before anyone has typed a question.
    require_model(choice)
    gatherer = Gatherer(workspace, policy, choice)
    gatherer.session.warm_up([choice])
    files = read_context(workspace, [item for item in context if isinstance(item, Path)], gatherer.masker)
    texts = [fence("context", item) for item in context if isinstance(item, str)]
    conversation = _Conversation(persona, gatherer, Material(files), texts, look_up)
    notice = (
        f"This is a simulation of {persona.name}, made by a model from a persona file, not their own view."
    )
    if question and output.is_json:
        said = {"advisor": persona.slug, "notice": notice, "answer": conversation.ask(question)}
        read = [one.name for one in conversation.material.excerpts]
        output.emit({**said, "files": read, "usage": gatherer.session.usage}, "")
        return
    click.echo(inert(notice))
    for asked in [question] if question else _questions():
        click.echo()
        conversation.ask(asked, partial(click.echo, nl=False))


class _Conversation:
    """Each question is sent with what was found for it and has not been sent before."""

    def __init__(
        self, persona: Persona, gatherer: Gatherer, material: Material, texts: list[str], look_up: bool
    ) -> None:
        self.material = material
        self._consultation = Consultation(persona, gatherer.session, gatherer.choice, gatherer.masker)
        self._gatherer = gatherer
        self._texts = texts
        self._look_up = look_up
        self._sent = 0

    def ask(self, question: str, show: Callable[[str], None] | None = None) -> str:
        gatherer, material = self._gatherer, self.material
        question = gatherer.masker.mask("\n\n".join([question, *self._texts]))
        gatherer.require_room(question, material)
        gatherer.add_named(material, question)
        if self._look_up:
            gatherer.session.restart_clock()
            gatherer.look_up(material, fence("question", question))
        message = gatherer.shared_text(question, Material(material.excerpts[self._sent :]))
        self._texts, self._sent = [], len(material.excerpts)
        return self._consultation.ask(message, material.mark_unchecked, show)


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
