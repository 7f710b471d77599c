"""`harnessctl advisor distill` and `update`."""

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from harnessctl.cli.arguments import DAY, dry_run_flag, model_flags, with_flags
from harnessctl.cli.output import Output, reporting
from harnessctl.engines.endpoints import engine_of
from harnessctl.engines.interface import Request
from harnessctl.personas.distilling import distillation, updating
from harnessctl.personas.distilling.context import DistillContext
from harnessctl.personas.distilling.kept_text import kept_for
from harnessctl.personas.distilling.readers import EXPORTS
from harnessctl.personas.distilling.sources import Material, SourceText, Wanted, gather
from harnessctl.personas.distilling.subject import Kind, Subject
from harnessctl.personas.model import Persona
from harnessctl.personas.store import PersonaFolder, Store
from harnessctl.personas.vocabulary import language_of
from harnessctl.records.errors import HarnessError
from harnessctl.records.text import inert, one_line, slugify
from harnessctl.reports.wording import cost_line, counted
from harnessctl.workspace.root import find_workspace

_DRY_RUN = "\nDry run. Nothing was asked or written."
_EXISTING = click.Path(exists=True, path_type=Path)
_source_flags = with_flags(
    click.option("--source", "paths", multiple=True, type=_EXISTING, help="A file or folder; repeatable."),
    click.option(
        "--author", "authors", multiple=True, metavar="WHO", help="Read their git commits and notes."
    ),
    click.option("--reviews-by", default="", metavar="LOGIN", help="Read their pull request comments."),
    click.option("--since", type=DAY, help="Leave out older commits and comments."),
    click.option("--repo", type=_EXISTING, default=".", help="Where those are; default: this repository."),
    click.option("--web", is_flag=True, help="Search the web for what local sources do not cover."),
    click.option("--yes", "-y", is_flag=True, help="Pass every checkpoint without asking."),
    dry_run_flag,
)


@dataclass
class _Terminal:
    yes: bool
    reviewer: str

    def tell(self, text: str) -> None:
        click.echo(inert(text), err=True)

    def agrees(self, summary: str, question: str) -> bool:
        if summary:
            self.tell(f"\n{summary}")
        return self.yes or click.confirm(question, default=True, err=True)

    def ask_for_more(
        self, context: DistillContext, subject: Subject, weak: Sequence[str]
    ) -> tuple[list[SourceText], bool]:
        if self.yes:
            return [], False
        if paths := _ask_for_path(f"There is little on {', '.join(weak)}. A file or folder to add"):
            wanted = Wanted(paths, reviewer=self.reviewer if paths[0].suffix.lower() in EXPORTS else "")
            return _gathered(context, wanted).sources, False
        may_search = subject.kind != "self" and bool(engine_of(context.choice).web_tools)
        return [], may_search and click.confirm(f"Search the web for {subject.name}?", err=True)


@click.command()
@click.argument("name")
@_source_flags
@click.option("--topic", is_flag=True, help="NAME is a field, not a person.")
@click.option("--self", "oneself", is_flag=True, help="NAME is you; local sources only.")
@click.option("--focus", default="", metavar="TEXT", help="Which person is meant, or what to dwell on.")
@click.option("--language", metavar="NAME", help="Default: the policy's, else that of NAME and --focus.")
@click.option("--as", "slug", metavar="NAME", help="Keep it under this name.")
@click.option("--user", is_flag=True, help="Keep it in your own folder, for use anywhere.")
@click.option("--replace", is_flag=True, help="Overwrite the advisor of the same name.")
@model_flags
@reporting
def distill(output: Output, name: str, topic: bool, oneself: bool, user: bool, **flags: Any) -> None:
    """Distil a person or a topic into an advisor."""
    if topic and oneself:
        raise HarnessError("--topic and --self contradict each other", "Choose one.")
    context = _open_context(flags)
    kind: Kind = "topic" if topic else "self" if oneself else "person"
    language = flags["language"] or context.policy.language or language_of(name + flags["focus"])
    subject = Subject(
        one_line(name, 80), one_line(language, 40), kind, context.masker.mask_known(flags["focus"])
    )
    if not (slug := slugify(wanted := flags["slug"] or name)):
        raise HarnessError(f"{wanted!r} cannot name an advisor", "Use a name with letters or digits.")
    location = PersonaFolder(context.workspace, user=user)
    if not flags["replace"]:
        location.require_unused(slug)
    material, web = _material(context, subject, flags)
    if not web:
        distillation.require_enough(material)
    requests = distillation.expected_requests(context, subject, material)
    plan, summary = _plan(context, subject, material.sources, requests, web)
    if flags["dry_run"]:
        output.emit(plan, summary + _DRY_RUN)
        return
    context.checkpoint(summary, "Start?")
    made = distillation.distil(context, subject, material, location, slug, web=web, replace=flags["replace"])
    persona = made.persona
    models = counted(len(persona.mental_models), "mental model")
    rules = counted(len(persona.heuristics), "heuristic")
    lines = [f"Distilled {persona.name} as {persona.path}: {models}, {rules}."]
    lines += ["The material is thin, and the persona says so."] if made.thin else []
    if made.weak:
        lines.append(
            f"It can be used, but is weak. Edit it, then run `harnessctl advisor quality-check {slug}`."
        )
        lines += [f"  {check}: {one_line(reason)}" for check, reason in made.weak.items()]
    lines.append(f"The source text is kept out of git, in {made.kept}.")
    facts = {"name": persona.name, "thin": made.thin, "missing": made.missing, "weak": made.weak}
    _report(output, context, persona, material, made.caught, facts | {"source_text": str(made.kept)}, lines)


@click.command()
@click.argument("name")
@_source_flags
@model_flags
@reporting
def update(output: Output, name: str, **flags: Any) -> None:
    """Refresh an advisor from newer material, keeping your edits."""
    context = _open_context(flags)
    persona = Store(context.workspace).find(name)
    subject = updating.subject_of(persona)
    material, web = _material(context, subject, flags)
    sources = updating.unseen(material.sources, kept_for(context.workspace, persona))
    requests = updating.expected_requests(context, persona, sources) if sources or web else []
    plan, summary = _plan(context, subject, sources, requests, web)
    if flags["dry_run"]:
        output.emit(plan, summary + _DRY_RUN)
        return
    if requests:
        context.checkpoint(summary, "Start?")
    done = updating.update(context, persona, sources, web=web)
    lines = [
        f"Updated {persona.path} to version {done.version}." if done.version else "Nothing new was found."
    ]
    if done.version and not done.rechecked:
        lines.append("Only the new quotations were checked: the earlier source text is not on this machine.")
    facts = {"version": done.version, "rechecked": done.rechecked}
    _report(output, context, persona, material, done.caught, facts, lines)


def is_attended() -> bool:
    return sys.stdin.isatty()


def _open_context(flags: dict[str, Any]) -> DistillContext:
    model = {name: flags[name] for name in ("engine", "model", "fresh")}
    return DistillContext(
        _Terminal(flags["yes"], flags["reviews_by"]), find_workspace(required=False), **model
    )


def _material(context: DistillContext, subject: Subject, flags: dict[str, Any]) -> tuple[Material, bool]:
    """The local sources, and whether the user chose the web. --yes never chooses it for them."""
    may_ask = not (flags["yes"] or flags["dry_run"])
    if may_ask and not is_attended():
        raise HarnessError("The checkpoints need an answer, and this is not a terminal", "Pass --yes.")
    web, since = flags["web"], str(flags["since"].date()) if flags["since"] else ""
    wanted = Wanted(flags["paths"], flags["authors"], flags["reviews_by"], since, flags["repo"])
    if may_ask and not (web or wanted):
        wanted = Wanted(_ask_for_path(f"A file or folder of material on {subject.name}"))
    if not (web or wanted):
        offer = f"No sources were given. Search the web for {subject.name}?"
        web = subject.kind != "self" and may_ask and click.confirm(offer, err=True)
        if not web:
            raise HarnessError("There are no sources", "Give --source, --reviews-by, --author or --web.")
    if web and subject.kind == "self":
        raise HarnessError("You are distilled from your own material only", "Give --source, and no --web.")
    if web and not engine_of(context.choice).web_tools:
        raise HarnessError(
            f"The {context.choice.engine} engine cannot search the web", "Supply the sources as files."
        )
    return _gathered(context, wanted), web


def _gathered(context: DistillContext, wanted: Wanted) -> Material:
    material = gather(wanted, context.masker)
    for problem in material.unread:
        context.console.tell(f"Not read: {one_line(problem, 500)}")
    return material


def _ask_for_path(question: str) -> list[Path]:
    def existing(typed: str) -> list[Path]:
        # No shell has seen it, so `~` and the quotes around a dropped file are still there.
        name = os.path.expanduser(typed.strip().strip("'\""))  # noqa: PTH111 (this never raises)
        return [Path(os.fsdecode(_EXISTING.convert(name, None, None)))] if name else []

    paths: list[Path] = click.prompt(
        f"{question} (Enter for none)", "", show_default=False, err=True, value_proc=existing
    )
    return paths


def _plan(
    context: DistillContext,
    subject: Subject,
    sources: Sequence[SourceText],
    requests: Sequence[Request[Any]],
    web: bool,
) -> tuple[dict[str, object], str]:
    """As JSON, and as text."""
    estimate, model = context.session.estimate(requests), context.choice.model
    lines = [
        f"{subject.name} ({subject.kind}), in {subject.language}, by {model}",
        f"Estimate for the whole run on {counted(len(sources), 'local source')}: {cost_line(estimate)}",
        "The web may be searched for this name, which costs more." if web else "The web is not searched.",
    ]
    names = [source.name for source in sources]
    return {"model": model, "sources": names, "web": web, "estimate": estimate}, "\n".join(lines)


def _report(
    output: Output,
    context: DistillContext,
    persona: Persona,
    material: Material,
    caught: Sequence[str],
    facts: Mapping[str, object],
    lines: list[str],
) -> None:
    usage = context.session.usage
    lines += [f"Not in the sources, so removed or marked as a paraphrase: {one_line(q, 100)}" for q in caught]
    read = {"quotations_not_found": caught, "unread": material.unread, "usage": usage}
    output.emit(
        {"slug": persona.slug, "path": persona.path, **facts, **read}, "\n".join([*lines, cost_line(usage)])
    )
