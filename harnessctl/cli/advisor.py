"""`harnessctl advisor`: the group, and the commands that keep the collection."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from harnessctl.cli.lazy_group import LazyGroup
from harnessctl.cli.output import Output, reporting, table
from harnessctl.personas.importing import import_persona
from harnessctl.personas.model import Persona
from harnessctl.personas.store import PersonaFolder, Store
from harnessctl.records.text import inert, one_line
from harnessctl.workspace.root import find_workspace

# Kept apart, so that `list` imports no engine.
_ELSEWHERE = {
    "ask": ("advisor_ask", "Ask an advisor one question, or hold a conversation."),
    "suggest": ("advisor_suggest", "Suggest advisors for a need."),
    "distill": ("advisor_distill", "Distil a person or a topic into an advisor."),
    "update": ("advisor_distill", "Refresh an advisor from newer material."),
    "download-subtitles": ("advisor_tools", "Download a video's captions."),
    "clean-transcript": ("advisor_tools", "Turn SRT or WebVTT captions into a transcript."),
    "merge-research": ("advisor_tools", "Summarise what an advisor's research covers."),
    "quality-check": ("advisor_tools", "Check a persona; exits 1 if it falls short."),
}


@click.group(cls=LazyGroup, table=_ELSEWHERE)
def advisor() -> None:
    """Distil, import and consult persona advisors."""


def open_store() -> Store:
    return Store(find_workspace(required=False))


def run_subcommand(words: list[str], **flags: str | None) -> None:
    """Runs another `advisor` command from this one, with those of `flags` that are set."""
    group = click.get_current_context().parent
    assert group
    name, command, arguments = advisor.resolve_command(group, words)
    assert command
    given = [f"--{flag}={value}" for flag, value in flags.items() if value]
    with command.make_context(name, given + arguments, group) as context:
        command.invoke(context)


@advisor.command("list")
@reporting
def list_advisors(output: Output) -> None:
    """List the project's advisors and your own."""
    personas, problems = open_store().refresh()
    for problem in problems:
        click.echo(inert(f"Warning: {problem}"), err=True)
    rows = [(p.slug, _place(p), len(p.mental_models), p.name, one_line(p.summary, 60)) for p in personas]
    output.emit(
        [_described(persona) for persona in personas],
        table(["Advisor", "Kept", "Models", "Name", "Summary"], rows)
        if rows
        else "No advisors yet. Add one with `harnessctl advisor import` or `harnessctl advisor distill`.",
    )


@advisor.command()
@click.argument("name")
@reporting
def show(output: Output, name: str) -> None:
    """Show an advisor, by name or alias."""
    persona = open_store().find_loosely(name)
    output.emit(
        asdict(persona), f"{persona.name} ({persona.path}): {_contents(persona)}\n\n{persona.voice()}"
    )


@advisor.command("import")
@click.argument("source", metavar="PATH", type=click.Path(exists=True, path_type=Path))
@click.option("--as", "slug", metavar="NAME", help="Keep it under this name.")
@click.option("--user", is_flag=True, help="Keep it in your own folder, for use anywhere.")
@click.option("--replace", is_flag=True, help="Overwrite the advisor of the same name.")
@reporting
def import_advisor(output: Output, source: Path, slug: str | None, user: bool, replace: bool) -> None:
    """Import a persona file, or a folder with its research."""
    persona = import_persona(
        PersonaFolder(find_workspace(required=False), user=user), source, slug, replace=replace
    )
    output.emit(_described(persona), f"Imported {persona.name} as {persona.path}: {_contents(persona)}.")


@advisor.command()
@click.argument("name")
@click.option("--user", is_flag=True, help="Remove it from your own folder.")
@reporting
def remove(output: Output, name: str, user: bool) -> None:
    """Delete an advisor with its research and kept source text."""
    folder = open_store().remove(name, user=user)
    output.emit({"removed": folder.name, "path": str(folder)}, f"Removed {folder}.")


def _described(persona: Persona) -> dict[str, Any]:
    keys = ("slug", "name", "aliases", "domains", "summary", "topics", "updated", "path", "per_user")
    lenses = [model.name for model in persona.mental_models]
    return {**{key: getattr(persona, key) for key in keys}, "lenses": lenses}


def _place(persona: Persona) -> str:
    return "user" if persona.per_user else "project"


def _contents(persona: Persona) -> str:
    return (
        f"mental models {len(persona.mental_models)}, heuristics {len(persona.heuristics)}, "
        f"boundaries {len(persona.boundaries)}"
    )
