"""Trying a draft out. Nobody grades their own work: speaker, judges and critics are separate requests."""

from dataclasses import dataclass
from datetime import date
from functools import partial

from harnessctl.dossier.fencing import fence
from harnessctl.engines.parallel import attempts, in_background
from harnessctl.personas.distilling.context import DistillContext, answered, prompt
from harnessctl.personas.distilling.drafts import Draft
from harnessctl.personas.distilling.markdown import research_files
from harnessctl.personas.distilling.page import Provenance, render_page
from harnessctl.personas.distilling.replies import Critique, Grade, Spoken, Trials
from harnessctl.personas.distilling.researching import Research
from harnessctl.personas.parsing import parse_persona
from harnessctl.personas.quality import failed_checks

CRITICS = ("critic-structure", "critic-use")


@dataclass(frozen=True)
class Validation:
    """`failures` maps each trial that failed to the judge's reason."""

    failures: dict[str, str]
    edits: list[str]


def validate(context: DistillContext, research: Research, draft: Draft, trials: Trials) -> Validation:
    """The critics work while the trials run, since either outcome is followed by a rewrite."""
    subject = research.subject
    page, notes = fence("persona", render_page(research, draft)), fenced_notes(research)

    def speak(name: str, question: str) -> Spoken:
        task = f"{prompt('speak')}\n\n{fence('question', question)}"
        length = "\n\nUse about 100 words." if name == "voice" else ""
        return context.ask(context.request(subject, page, task + length, Spoken))

    def trial(name: str, question: str) -> Grade:
        exchange = f"{fence('question', question)}\n\n{fence('answer', speak(name, question).answer)}"
        return context.ask(context.request(subject, notes, f"{prompt(f'judge-{name}')}\n\n{exchange}", Grade))

    def criticise(critic: str) -> Critique:
        return context.ask(context.request(subject, f"{notes}\n\n{page}", prompt(critic), Critique))

    critiques = in_background(lambda: attempts([partial(criticise, critic) for critic in CRITICS]))
    grades = attempts([partial(trial, name, question) for name, question in trials])
    edits = [edit for critique in critiques.result() for edit in answered(critique).edits]
    graded = zip(dict(trials), map(answered, grades), strict=True)
    return Validation({name: grade.reason for name, grade in graded if not grade.passed}, edits)


def shortfalls(research: Research, draft: Draft) -> dict[str, str]:
    """What `advisor quality-check` would fail, were the draft saved today."""
    return failed_checks(parse_persona(render_page(research, draft, Provenance(str(date.today()))), "draft"))


def fenced_notes(research: Research) -> str:
    return "\n\n".join(fence("notes", text, name=name) for name, text in research_files(research).items())
