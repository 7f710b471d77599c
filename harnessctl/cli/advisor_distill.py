"""`harnessctl advisor distill`, `update` and `suggest`."""

import os
import shlex
import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import reduce
from pathlib import Path
from typing import Any

import click

from harnessctl.cli.advisor import hand_over
from harnessctl.cli.output import Output, reporting
from harnessctl.personas.distilling import distillation, suggesting, updating
from harnessctl.personas.distilling.kept import kept_for
from harnessctl.personas.distilling.researching import reading_requests
from harnessctl.personas.distilling.sources import Material, SourceText, gather
from harnessctl.personas.distilling.studio import Studio
from harnessctl.personas.distilling.subject import Kind, Subject, language_of
from harnessctl.personas.research import DIMENSIONS
from harnessctl.personas.store import PERSONA_FILE, Store
from harnessctl.records.errors import HarnessError
from harnessctl.records.text import inert, one_line, slugify
from harnessctl.reports.wording import cost_line, counted
from harnessctl.workspace.policy import load_policy
from harnessctl.workspace.root import find_workspace

_EXISTING = click.Path(exists=True, path_type=Path)
_QUESTIONS = 2
_MODEL_FLAGS = (
    click.option("--engine", metavar="NAME", help="anthropic, openai or command."),
    click.option("--model", metavar="NAME", help="The model, in place of the policy's."),
    click.option("--fresh", is_flag=True, help="Ask the model again instead of replaying."),
)
_SOURCE_FLAGS = (
    click.option("--source", "paths", multiple=True, type=_EXISTING, help="A file or folder; repeatable."),
    click.option(
        "--author", "authors", multiple=True, metavar="WHO", help="Read their git commits and notes."
    ),
    click.option(
        "--repo", type=_EXISTING, default=".", help="The repository for --author; default: this one."
    ),
    click.option("--web", is_flag=True, help="Search the web for what local sources do not cover."),
    click.option("--yes", "-y", is_flag=True, help="Pass every checkpoint without asking."),
)


def _flags(*flags: Any) -> Callable[[Any], Any]:
    return lambda command: reduce(lambda wrapped, flag: flag(wrapped), reversed(flags), command)


@dataclass(frozen=True)
class _Terminal:
    yes: bool

    def tell(self, text: str) -> None:
        click.echo(inert(text), err=True)

    def agrees(self, summary: str, question: str) -> bool:
        self.tell(f"\n{summary}")
        return self.yes or click.confirm(question, default=True, err=True)


@click.command()
@click.argument("name")
@_flags(*_SOURCE_FLAGS)
@click.option("--topic", is_flag=True, help="NAME is a field, not a person.")
@click.option("--self", "oneself", is_flag=True, help="NAME is you; local sources only.")
@click.option("--focus", default="", metavar="TEXT", help="Which person is meant, or what to dwell on.")
@click.option("--language", metavar="NAME", help="Default: the policy's, else that of NAME and --focus.")
@click.option("--as", "slug", metavar="NAME", help="Keep it under this name.")
@click.option("--user", is_flag=True, help="Keep it in your own folder, for use anywhere.")
@click.option("--replace", is_flag=True, help="Overwrite the advisor of the same name.")
@_flags(*_MODEL_FLAGS)
@reporting
def distill(output: Output, name: str, topic: bool, oneself: bool, user: bool, **flags: Any) -> None:
    """Distil a person or a topic into an advisor."""
    if topic and oneself:
        raise HarnessError("--topic and --self contradict each other", "Choose one.")
    studio = _open_studio(flags)
    kind: Kind = "topic" if topic else "self" if oneself else "person"
    language = flags["language"] or studio.policy.language or language_of(name + flags["focus"])
    subject = Subject(
        one_line(name, 80), one_line(language, 40), kind, studio.masker.mask_known(flags["focus"])
    )
    if not (slug := slugify(wanted := flags["slug"] or name)):
        raise HarnessError(f"{wanted!r} cannot name an advisor", "Use a name with letters or digits.")
    folder = Store(studio.workspace).folder(slug, user=user)
    if (folder / PERSONA_FILE).exists() and not flags["replace"]:
        remedy = f"Refresh it with `harnessctl advisor update {slug}`, or pass --replace."
        raise HarnessError(f"There is already an advisor {slug!r}", remedy, str(folder))
    material, web = _material(studio, subject, flags)
    if not web:
        distillation.require_enough(material)
    _announce(studio, subject, material.sources, DIMENSIONS, web)
    made = distillation.distil(studio, subject, material, slug, web=web, user=user, replace=flags["replace"])
    persona, usage = made.persona, studio.session.usage
    models, rules = (
        counted(len(persona.mental_models), "mental model"),
        counted(len(persona.heuristics), "heuristic"),
    )
    lines = [f"Distilled {persona.name} as {persona.path}: {models}, {rules}."]
    lines += ["The material is thin, and the persona says so."] if made.thin else []
    lines += [f"Did not pass, {check}: {one_line(reason)}" for check, reason in made.weak.items()]
    lines += [*_caught(made.caught), f"The source text is kept out of git, in {made.kept}.", cost_line(usage)]
    facts = {"thin": made.thin, "missing": made.missing, "weak": made.weak, "source_text": str(made.kept)}
    facts |= {"quotations_not_found": made.caught, "unread": material.unread, "usage": usage}
    output.emit({"slug": slug, "name": persona.name, "path": persona.path, **facts}, "\n".join(lines))


@click.command()
@click.argument("name")
@_flags(*_SOURCE_FLAGS, *_MODEL_FLAGS)
@reporting
def update(output: Output, name: str, **flags: Any) -> None:
    """Refresh an advisor from newer material, keeping your edits."""
    studio = _open_studio(flags)
    persona = Store(studio.workspace).find(name)
    subject = updating.subject_of(persona)
    material, web = _material(studio, subject, flags)
    sources = updating.unseen(material.sources, kept_for(studio.workspace, persona))
    if sources or web:
        _announce(studio, subject, sources, updating.REFRESHED, web)
    done = updating.update(studio, persona, sources, web=web)
    lines = [
        f"Updated {persona.path} to version {done.version}." if done.version else "Nothing new was found."
    ]
    if done.version and not done.rechecked:
        lines.append("Only the new quotations were checked: the earlier source text is not on this machine.")
    facts = {"version": done.version, "rechecked": done.rechecked, "quotations_not_found": done.caught}
    output.emit(
        {
            "slug": persona.slug,
            "path": persona.path,
            **facts,
            "unread": material.unread,
            "usage": studio.session.usage,
        },
        "\n".join([*lines, *_caught(done.caught), cost_line(studio.session.usage)]),
    )


@click.command()
@click.argument("need")
@_flags(*_MODEL_FLAGS)
@reporting
def suggest(output: Output, need: str, **flags: Any) -> None:
    """Suggest up to three advisors for a need."""
    if not need.strip():
        raise HarnessError("The need is empty", "Say what you want help with.")
    studio = _open_studio(flags | {"yes": True})
    may_ask = _is_attended() and not output.is_json
    candidates, question = suggesting.suggest(studio, need)
    for _ in range(_QUESTIONS if may_ask else 0):
        answer = question and click.prompt(one_line(question, 400), "", show_default=False, err=True)
        if not answer:
            break
        need += f"\n\n{question}\n{answer}"
        studio.session.restart_clock()
        candidates, question = suggesting.suggest(studio, need)
    output.emit(
        {"candidates": list(map(asdict, candidates)), "question": question, "usage": studio.session.usage},
        "\n\n".join(_described(number, candidate) for number, candidate in enumerate(candidates, 1)),
    )
    if may_ask:
        _take_up(candidates, flags)


def _take_up(candidates: Sequence[suggesting.Suggestion], flags: dict[str, Any]) -> None:
    numbers = click.IntRange(0, len(candidates))
    if number := click.prompt("\nRun which one (0 for none)", 0, type=numbers, err=True):
        words = shlex.split(candidates[number - 1].command)[2:]
        hand_over(words, engine=flags["engine"], model=flags["model"])


def _described(number: int, candidate: suggesting.Suggestion) -> str:
    rows = {
        "Lens": candidate.lens,
        "Fit": candidate.fit,
        "Limits": candidate.limits,
        "Run": candidate.command,
    }
    title = f"{number}. {candidate.name} ({'ready' if candidate.advisor else 'to be distilled'})"
    return "\n".join([title, *(f"   {label}: {one_line(text, 600)}" for label, text in rows.items())])


def _is_attended() -> bool:
    return sys.stdin.isatty()


def _open_studio(flags: dict[str, Any]) -> Studio:
    workspace = find_workspace(Path.cwd(), required=False)
    policy = load_policy(workspace)
    choice = policy.choice(engine=flags["engine"], model=flags["model"])
    if choice.engine == "rules":
        raise HarnessError("This needs a model, and the engine is `rules`", "Choose another with --engine.")
    return Studio(workspace, policy, choice, _Terminal(flags["yes"]), flags["fresh"])


def _material(studio: Studio, subject: Subject, flags: dict[str, Any]) -> tuple[Material, bool]:
    """The local sources, and whether the user chose the web. --yes never chooses it for them."""
    if not (flags["yes"] or _is_attended()):
        raise HarnessError("The checkpoints need an answer, and this is not a terminal", "Pass --yes.")
    web, paths = flags["web"], flags["paths"]
    if not (web or paths or flags["authors"] or flags["yes"]):
        paths = _ask_for_sources(subject)
    if not (web or paths or flags["authors"]):
        offer = f"No sources were given. Search the web for {subject.name}?"
        web = subject.kind != "self" and not flags["yes"] and click.confirm(offer, err=True)
        if not web:
            raise HarnessError("There are no sources", "Give --source PATH, --author WHO, or --web.")
    if web and subject.kind == "self":
        raise HarnessError("You are distilled from your own material only", "Give --source, and no --web.")
    if web and studio.choice.engine != "anthropic":
        raise HarnessError("Only the anthropic engine can search the web", "Supply the sources as files.")
    material = gather(paths, flags["authors"], flags["repo"], studio.masker)
    for problem in material.unread:
        studio.watcher.tell(f"Not read: {one_line(problem, 500)}")
    return material, web


def _ask_for_sources(subject: Subject) -> list[Path]:
    def existing(typed: str) -> list[Path]:
        # No shell has seen it, so `~` and the quotes around a dropped file are still there.
        name = os.path.expanduser(typed.strip().strip("'\""))  # noqa: PTH111 (this never raises)
        return [Path(os.fsdecode(_EXISTING.convert(name, None, None)))] if name else []

    question = f"A file or folder of material on {subject.name} (Enter for none)"
    paths: list[Path] = click.prompt(question, "", show_default=False, err=True, value_proc=existing)
    return paths


def _announce(
    studio: Studio, subject: Subject, sources: Sequence[SourceText], dimensions: Sequence[str], web: bool
) -> None:
    lines = [f"{subject.name} ({subject.kind}), in {subject.language}, by {studio.choice.model}"]
    if sources:
        requests = [request for _, request in reading_requests(studio, subject, sources, dimensions)]
        estimate = cost_line(studio.session.estimate(requests))
        lines.append(f"Estimate for reading {counted(len(sources), 'local source')}: {estimate}")
    lines.append("The web may be searched for this name." if web else "The web is not searched.")
    distillation.checkpoint(studio, "\n".join(lines), "Start?")


def _caught(quotations: Sequence[str]) -> list[str]:
    return [
        f"Not in the sources, so removed or marked as a paraphrase: {one_line(q, 100)}" for q in quotations
    ]
